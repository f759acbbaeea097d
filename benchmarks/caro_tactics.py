"""Test a Caro agent on generated positions whose answers an exhaustive search knows.

python benchmarks/caro_tactics.py AGENT [--positions N]
"""

import argparse
from collections.abc import Iterator

import numpy as np

from zero.games.catalog import make_game
from zero.games.positions import Position
from zero.players.analysis import analyze
from zero.players.build import build_player
from zero.players.parse import parse_player
from zero.players.spec import PlayerDefaults
from zero.registry import Registry
from zero.runtime.devices import use_devices

GAME = make_game("caro")
LINES = GAME.lines.astype(np.float32)  # [cells, lines]
SIMS = {"wins in one": 0, "blocks of a lone four": 0, "forced wins in two or three": 64}


def completing(board: np.ndarray, side: int, stones: int = 4) -> np.ndarray:
    """The empty cells of the lines that hold so many of that side's stones, and none of the other's."""
    lines = ((board == side) @ LINES == stones) & ((board == -side) @ LINES == 0)
    return np.flatnonzero((LINES @ lines > 0) & (board == 0))


def placed(board: np.ndarray, cell: int, side: int) -> np.ndarray:
    return np.where(np.arange(len(board)) == cell, side, board)


def forcing(board: np.ndarray, moves: int) -> Iterator[int]:
    """The moves with which side 1 has five in a row within so many moves of its own, whatever the other does."""
    yield from (wins := completing(board, 1))
    if moves == 1 or len(wins):
        return
    for cell in np.unique(np.concatenate([completing(board, 1, stones) for stones in range(5 - moves, 4)])):
        after = placed(board, cell, 1)
        if len(completing(after, -1)) or not can_force(after, moves - 1):  # not even if the other passed
            continue
        # A reply that stands in no line of three or four of ours rarely saves them, so the others are tried first.
        replies = dict.fromkeys([*completing(after, 1), *completing(after, 1, 3), *np.flatnonzero(after == 0)])
        if all(can_force(placed(after, reply, -1), moves - 1) for reply in replies):
            yield cell


def can_force(board: np.ndarray, moves: int) -> bool:
    return next(forcing(board, moves), None) is not None


def generate(count: int, rng: np.random.Generator) -> dict[str, list[tuple[list[int], set[int]]]]:
    """Positions of each kind with their right moves, at most one a game. The games are random, near earlier stones."""
    found: dict[str, list[tuple[list[int], set[int]]]] = {kind: [] for kind in SIMS}
    one, block, deep = SIMS
    places = np.stack(np.divmod(np.arange(81), 9), axis=1)
    distance = np.abs(places[:, None] - places[None]).max(axis=2)
    while wanted := {kind for kind in found if len(found[kind]) < count}:
        moves = [40, int(rng.choice(np.flatnonzero(distance[40] == 1)))]
        moves.append(int(rng.choice(np.flatnonzero(distance[40] == 3))))  # the Pro opening
        while len(moves) < 70:
            board = np.zeros(81, int)  # 1 is the mover
            board[moves[-1::-2]], board[moves[-2::-2]] = -1, 1
            wins, dangers = completing(board, 1), completing(board, -1)
            kind = one if len(wins) else block if len(dangers) == 1 else deep
            if kind in wanted and (right := set(dangers if kind == block else forcing(board, 3))):
                found[kind].append((moves.copy(), right))
                wanted.remove(kind)
            if len(wins):
                break
            weights = (board == 0) * (0.05 + (distance[moves] == 1).sum(axis=0))
            moves.append(int(rng.choice(81, p=weights / weights.sum())))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent")
    parser.add_argument("--positions", type=int, default=1000, help="of each kind")
    arguments = parser.parse_args()
    registry, devices = Registry(), use_devices()
    for kind, cases in generate(arguments.positions, np.random.default_rng(0)).items():
        spec = parse_player(registry, arguments.agent, GAME.name, PlayerDefaults(SIMS[kind]))
        player = build_player(registry, GAME, devices, spec)
        views = analyze(GAME, player, [Position("", moves) for moves, _ in cases])
        solved = sum(GAME.move_numbers[view.move] in right for view, (_, right) in zip(views, cases, strict=True))
        print(f"{kind}, at {SIMS[kind]} simulations: {solved} of {len(cases)}", flush=True)
