"""What each first move is worth. The agent's own games try only its favourites, so each move is also forced."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from zero.arena.matches import ScheduledGame
from zero.boards.layout import board_view
from zero.boards.moves import last_move
from zero.games.batch import observe_states, start_states, take
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.players.player import Player
from zero.storage.studies import Cell, FirstMove
from zero.studies.balance.games import Allowance, Played, SelfPlay, mean_return

_DEALS = 256  # starts of a game of chance, whose legal moves may differ


def first_moves(
    table: SelfPlay, view: Game, player: Player, free: Sequence[Played], allowance: Allowance
) -> list[FirstMove]:
    """The best first. `view` is the game as the agent sees it, and `free` are the agent's own games."""
    game, seeds = table.game, np.array(table.seeds(_DEALS if table.game.chance else 1), np.uint32)
    starts = start_states(game, seeds)
    alike = _mirror_images(view) if not game.chance else np.arange(game.num_moves)
    legal = np.flatnonzero(starts.legal.any(axis=0))
    returns: dict[int, list[float]] = {move: [] for move in np.unique(alike[legal]).tolist()}
    free = [each for each in free if each.moves]  # an engine may resign at once
    for each in [] if game.chance else free:  # with chance, an agent picks a move for the hands that suit it
        returns[alike[each.moves[0]]].append(each.returns[starts.seat[0]])
    for count in allowance.rounds():
        moves = _most_needed(returns, count, game.return_unit)
        rows = [table.rng.choice(np.flatnonzero(starts.legal[:, move])) for move in moves]
        scheduled = [
            ScheduledGame((0,) * game.seats, (m,), int(seeds[row])) for m, row in zip(moves, rows, strict=True)
        ]
        for move, row, each in zip(moves, rows, table.play([player], scheduled), strict=True):
            returns[move].append(each.returns[starts.seat[row]])
    chosen, start = Counter(each.moves[0] for each in free), GameNode.start(game)

    def row_of(move: int) -> FirstMove:
        own = np.array(returns[alike[move]])
        mean = mean_return(game, own) if len(own) else None
        figures = (mean.value, mean.low, mean.high) if mean else (None, None, None)
        share, same_as = chosen[move] / max(1, len(free)), None if alike[move] == move else game.move_names[alike[move]]
        return FirstMove(game.move_names[move], share, *figures, len(own), same_as, *_cells(start, move))

    rows_by_move = map(row_of, legal.tolist())
    return sorted(
        rows_by_move, key=lambda each: (math.inf if each.mean_return is None else -each.mean_return, -each.share)
    )


def _most_needed(returns: dict[int, list[float]], count: int, unit: float) -> list[int]:
    """The next games' first moves. All moves get some, and those that may be the best or the worst get more."""
    moves, games = list(returns), np.array([len(each) for each in returns.values()], float)
    means = np.array([sum(each) for each in returns.values()]) / (games + 1)
    spread = max(float(np.std(list(itertools.chain(*returns.values())) or [0])), unit / 4)
    distance, chosen = np.minimum(means.max() - means, means - means.min()), []
    for _ in range(count):
        chosen.append(number := int(np.argmax(4 * spread / np.sqrt(games + 0.1) - distance)))
        games[number] += 1
    return [moves[number] for number in chosen]


def _mirror_images(view: Game) -> np.ndarray:
    """For each move, the lowest of those that a symmetry of the start turns it into."""
    states = start_states(view, np.zeros(1, np.uint32))
    seen, legal = observe_states(view, states)[0].reshape(view.cells, -1), take(states, 0).legal
    pairs = zip(*view.symmetries, strict=True)
    kept = [moves for cells, moves in pairs if (seen[cells] == seen).all() and (legal[moves] == legal).all()]
    return np.min(kept, axis=0)


def _cells(start: GameNode, move: int) -> tuple[Cell | None, Cell | None]:
    """The cell that the mover's piece leaves, and the one where it arrives, as far as there are such."""
    if start.game.chance or (view := board_view(start.game)) is None:
        return None, None
    origin, target = (divmod(cell, view.shape[1]) if cell >= 0 else None for cell in last_move(start.after(move))[1:])
    return origin, target
