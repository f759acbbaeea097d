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
from zero.games.game_node import GameNode
from zero.games.standards import board_size, is_go, sgf_game_type
from zero.storage.textfiles import read_bytes

MAX_BYTES = 2**21
_log = logging.getLogger("zero")


def read_sgf(game: Game, path: Path) -> list[tuple[GameNode, int | None]]:
    """Each of the file's moves with the node before it, and then the last node with None.

    Our games start from an empty board and alternate, so in Go the other side passes between stones of one colour.
    """
    if sgf_game_type(game) is None:
        raise UsageError(f"SGF cannot hold games of {game.name}. Give a file with a position a line.")
    try:
        record = _first_game(game, path)
        stones = list(_stones(game, record, path))
    except (ValueError, LookupError) as error:
        cause = str(error) or "a property has a value that it cannot have"
        raise UsageError(f"{path} is not valid SGF: {cause}.") from None
    node, steps = GameNode.start(game), list[tuple[GameNode, int | None]]()
    for seat, move, is_move in stones:
        if is_go(game) and seat != node.state.seat and not node.state.done:
            node = node.after(game.num_moves - 1)
        if node.state.done:
            _log.warning(f"{path} goes on after move {len(steps)}, but by the rules of {game.name} it ends there.")
            break
        if seat != node.state.seat or not node.state.legal[move]:
            what = f"move {len(steps) + 1}" if is_move else "a stone that it sets up"
            raise UsageError(f"{path}: {what}, {'BW'[seat]} {game.move_names[move]}, is illegal in {game.name}.")
        steps += [(node, move)] * is_move
        node = node.after(move)
    return [*steps, (_last(node, record, path), None)]


def _last(node: GameNode, record: Any, path: Path) -> GameNode:
    game, root = node.game, record.get_root()
    if not is_go(game):
        return node
    if node.state.done:
        if (winner := record.get_winner()) and node.returns["bw".index(winner)] < 0:
            _log.warning(
                f"{path} has {winner.upper()} win. As it stands, with no stone dead: {game.summary(node.state)}."
            )
        return node
    waiting = (b"W", b"B")[node.state.seat]
    if len(record.get_main_sequence()) == 1 and root.has_property("PL") and root.get_raw("PL").upper() == waiting:
        return node.after(game.num_moves - 1)
    return node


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
    root, size = record.get_root(), board_size(game)
    if root.has_property("GM") and root.get("GM") != sgf_game_type(game):
        raise UsageError(f"{path} is a record of another game than {game.name}: it has GM[{root.get('GM')}].")
    if record.get_size() != size:
        raise UsageError(f"{path} has a board of size {record.get_size()}, and {game.name} has {size}.")
    with suppress(ValueError):  # a komi that cannot be read is no reason to refuse the game
        if is_go(game) and root.has_property("KM") and record.get_komi() != game.go_komi:
            _log.warning(f"{path} has komi {record.get_komi():g}. These values are for {game.go_komi:g}.")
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
        if colour and (point or is_go(game)):
            yield "bw".index(colour), point[0] * size + point[1] if point else size * size, True
