"""From an SGF file to the positions of its main line."""

import itertools
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sgfmill import sgf, sgf_grammar

from zero.errors import UsageError
from zero.games.game import Game
from zero.games.go import Go
from zero.games.k_in_a_row import KInARow
from zero.playing.table import Table
from zero.textfiles import read_bytes

MAX_BYTES = 2**21
_log = logging.getLogger("zero")


def read_sgf(game: Game, path: Path) -> list[tuple[Table, int | None]]:
    """Each of the file's moves with the table before it, and then the last table with None.

    Our games start from an empty board and alternate, so in Go the other side passes between stones of one colour.
    """
    if not (isinstance(game, Go) or (isinstance(game, KInARow) and not game.gravity)):
        raise UsageError(f"SGF cannot hold games of {game.name}. Give a file with a position a line.")
    try:
        record = _first_game(game, path)
        stones = list(_stones(game, record, path))
    except (ValueError, LookupError) as error:
        cause = str(error) or "a property has a value that it cannot have"
        raise UsageError(f"{path} is not valid SGF: {cause}.") from None
    table, steps = Table.start(game), list[tuple[Table, int | None]]()
    for seat, move, is_move in stones:
        if isinstance(game, Go) and seat != table.state.seat and not table.state.done:
            table = table.after(game.points)
        if table.state.done:
            _log.warning(f"{path} goes on after move {len(steps)}, but by the rules of {game.name} it ends there.")
            break
        if seat != table.state.seat or not table.state.legal[move]:
            what = f"move {len(steps) + 1}" if is_move else "a stone that it sets up"
            raise UsageError(f"{path}: {what}, {'BW'[seat]} {game.move_names[move]}, is illegal in {game.name}.")
        steps += [(table, move)] * is_move
        table = table.after(move)
    return [*steps, (_last(table, record, path), None)]


def _last(table: Table, record: Any, path: Path) -> Table:
    game, root = table.game, record.get_root()
    if not isinstance(game, Go):
        return table
    if table.state.done:
        if (winner := record.get_winner()) and table.returns["bw".index(winner)] < 0:
            _log.warning(
                f"{path} has {winner.upper()} win. As it stands, with no stone dead: {game.score(table.state)}."
            )
        return table
    waiting = (b"W", b"B")[table.state.seat]
    if len(record.get_main_sequence()) == 1 and root.has_property("PL") and root.get_raw("PL").upper() == waiting:
        return table.after(game.points)
    return table


def _first_game(game: Game, path: Path) -> Any:
    # The second byte of a Japanese or Chinese character can be that of a bracket, so decoding must come first.
    data = read_bytes(path, MAX_BYTES)
    declared = re.search(rb"\bCA\s*\[([\w-]+)\]", data)
    trees = sgf_grammar.parse_sgf_collection(
        data.decode(declared[1].decode() if declared else "latin-1", "replace").encode()
    )
    if len(trees) > 1:
        _log.warning(f"{path} holds {len(trees):,} games. This is the first.")
    record = sgf.Sgf_game.from_coarse_game_tree(trees[0], override_encoding="UTF-8")
    root, size = record.get_root(), game.observation_spec.shape[0]
    if root.has_property("GM") and root.get("GM") != (1 if isinstance(game, Go) else 4):
        raise UsageError(f"{path} is a record of another game than {game.name}: it has GM[{root.get('GM')}].")
    if record.get_size() != size:
        raise UsageError(f"{path} has a board of size {record.get_size()}, and {game.name} has {size}.")
    with suppress(ValueError):  # a komi that cannot be read is no reason to refuse the game
        if isinstance(game, Go) and root.has_property("KM") and record.get_komi() != game.komi:
            _log.warning(f"{path} has komi {record.get_komi():g}. These values are for {game.komi:g}.")
    return record


def _stones(game: Game, record: Any, path: Path) -> Iterator[tuple[int, int, bool]]:
    """Seats, move numbers, and whether each was played or only set up."""
    size = record.get_size()
    for node in record.get_main_sequence():
        *sides, cleared = node.get_setup_stones()
        if cleared:
            raise UsageError(f"{path} takes stones off the board with AE, which zero cannot follow.")
        for pair in itertools.zip_longest(*map(sorted, sides)):
            yield from ((seat, point[0] * size + point[1], False) for seat, point in enumerate(pair) if point)
        colour, point = node.get_move()
        if colour and (point or isinstance(game, Go)):
            yield "bw".index(colour), point[0] * size + point[1] if point else size * size, True
