"""`zero analyze`: an agent's view of the positions in a file, and of where a recorded game turned."""

import io
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from zero.boards.moves import in_own_names
from zero.errors import UsageError
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.games.positions import MAX_BYTES, read_positions
from zero.games.standards import is_go
from zero.players.analysis import Analysis, analyze, analyze_nodes
from zero.playing.agent import ReadyAgent
from zero.playing.game_record import GameRecord, follow
from zero.playing.go_referee import counted_returns
from zero.playing.pgn import pgn_record, split_pgn
from zero.playing.psq import read_psq
from zero.playing.sgf import read_sgf, sgf_record
from zero.registry.selectors import whole_number
from zero.storage.textfiles import not_empty, read_text

TURNING_LOSS = 0.3  # of value, which is 15 points of the chance to win
_MOST_TURNS = 3
RECORD_SUFFIXES = (".sgf", ".psq", ".pgn")
_log = logging.getLogger("zero")


class Reviewed(Analysis, frozen=True):
    """A position of a recorded game."""

    played: str | None = None
    loss: float | None = None  # how far the mover's value fell with that move
    turned: bool = False  # the move has one of the game's largest losses
    record: int = 1  # which game of the file it is from


class Review(NamedTuple):
    where: str
    nodes: list[GameNode]  # the position before each move, and the last
    rows: list[Reviewed]  # one for each node


def analyze_file(agent: ReadyAgent, path: Path, encoding: str | None = None) -> list[Analysis]:
    """Analyse each position of a file. A finished game of Go gets its result as people count it."""
    game = agent.rules
    views = analyze(game, agent.player, read_positions(game, path, encoding, in_own_names))
    return [agent.view(GameNode.at(game, each.position)) if each.result and is_go(game) else each for each in views]


def review_file(agent: ReadyAgent, path: Path, encoding: str | None = None, which: str | None = None) -> list[Review]:
    """Review a file's games. `which` is a number from 1, or `all`, which skips unreadable games with a warning."""
    game, which = agent.rules, which and which.strip().lower()
    if path.suffix.lower() == ".psq":
        records: list[Callable[[], GameRecord]] = [partial(read_psq, game, path, encoding)]
    elif path.suffix.lower() == ".pgn":
        text = not_empty(path, read_text(path, MAX_BYTES, encoding, errors="replace"))  # names are of no use here
        games = enumerate(split_pgn(io.StringIO(text, newline=None)), 1)
        records = [partial(pgn_record, game, f"{path}, game {number}", each) for number, each in games]
    else:
        records = [partial(sgf_record, game, *each) for each in read_sgf(game, path, encoding)]
    if which is None and len(records) > 1:
        _log.warning(f"{path} holds {len(records):,} games. This is the first; --record chooses another, or all.")
    if which != "all":
        if not 1 <= (number := whole_number(which or "1") or 0) <= len(records):
            raise UsageError(f"--record must be all, or a number from 1 to {len(records):,}, not {which!r}.")
        return [_review(agent, records[number - 1](), number)]
    reviews = []
    for number, record in enumerate(records, 1):
        try:
            reviews.append(_review(agent, record(), number))
        except UsageError as error:
            _log.warning(str(error))
    if not reviews:
        raise UsageError(f"No game of {path} can be read.")
    return reviews


def _review(agent: ReadyAgent, record: GameRecord, number: int) -> Review:
    nodes, moves = zip(*follow(agent.rules, record), strict=True)
    views = analyze_nodes(agent.rules, agent.player, nodes)
    if views[-1].result and is_go(agent.rules):
        views[-1] = replace(views[-1], result=_go_result(nodes[-1], record))
    rows = [
        Reviewed(**asdict(view), played=agent.rules.move_names[move], loss=_loss(view, after), record=number)
        for move, view, after in zip(moves, views, views[1:], strict=False)
    ]
    last = Reviewed(**asdict(views[-1]), record=number)
    return Review(record.where, list(nodes), [*_with_turns(agent.rules, rows), last])


def _go_result(last: GameNode, record: GameRecord) -> list[float]:
    """The recorded result, since the players agreed on the dead stones. Without one, the referee counts."""
    if record.score is None:
        return counted_returns(last).tolist()
    return [last.game.return_unit * (2 * points - 1) for points in (record.score, 1 - record.score)]


def _with_turns(game: Game, reviewed: list[Reviewed]) -> list[Reviewed]:
    for number in range(len(reviewed))[::-1]:  # people pass with dead stones on the board, which our rules would count
        if reviewed[number].played != "pass":
            break
        reviewed[number] = replace(reviewed[number], loss=None)
    worst = worst_first(reviewed)[:_MOST_TURNS]
    turns = {each.position for each in worst if (each.loss or 0) >= TURNING_LOSS * game.return_unit}
    return [replace(each, turned=each.position in turns) for each in reviewed]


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
