"""`zero analyze`: an agent's view of the positions in a file, and of where a recorded game turned."""

from pathlib import Path

from msgspec.structs import asdict, replace

from zero.games.positions import parse_position, read_positions
from zero.players.analysis import Analysis, analyze
from zero.playing.agent import ReadyAgent
from zero.playing.sgf import read_sgf

TURNING_LOSS = 0.3  # of value, which is 15 points of the chance to win
_MOST_TURNS = 3


class Reviewed(Analysis, frozen=True):
    """A position of a recorded game."""

    played: str | None = None
    loss: float | None = None  # how far the mover's value fell with that move
    turned: bool = False  # it is one of the largest losses


def analyze_file(agent: ReadyAgent, path: Path) -> list[Analysis]:
    return analyze(agent.rules, agent.player, read_positions(agent.rules, path))


def review_record(agent: ReadyAgent, path: Path) -> list[Reviewed]:
    """The position before each move, and the last."""
    game, steps = agent.rules, read_sgf(agent.rules, path)
    views = analyze(game, agent.player, [parse_position(game, node.position) for node, _ in steps])
    reviewed = [
        Reviewed(**asdict(view), played=game.move_names[move], loss=_loss(view, after))
        for (_, move), view, after in zip(steps, views, views[1:], strict=False)
        if move is not None
    ]
    for number in range(len(reviewed))[::-1]:  # people pass with dead stones on the board, which our rules would count
        if reviewed[number].played != "pass":
            break
        reviewed[number] = replace(reviewed[number], loss=None)
    turns = {each.position for each in worst_first(reviewed)[:_MOST_TURNS] if (each.loss or 0) >= TURNING_LOSS}
    return [*(replace(each, turned=each.position in turns) for each in reviewed), Reviewed(**asdict(views[-1]))]


def worst_first(reviewed: list[Reviewed]) -> list[Reviewed]:
    return sorted(reviewed, key=lambda each: -(each.loss or 0))


def first_seats_value(view: Analysis) -> float | None:
    if view.result is not None:
        return view.result[0]
    return view.value if view.value is None or view.seat == 0 else -view.value


def _loss(before: Analysis, after: Analysis) -> float | None:
    if (was := first_seats_value(before)) is None or (now := first_seats_value(after)) is None:
        return None
    return was - now if before.seat == 0 else now - was
