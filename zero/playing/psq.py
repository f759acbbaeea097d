"""Reading the `.psq` files of Piskvork, which runs the Gomocup tournament.

After a header, each line is `x,y,milliseconds`, counted from 1 at the top left. Players' names and a code follow.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from zero.errors import UsageError
from zero.games.game import Game
from zero.games.standards import SGF_GOMOKU, board_size, sgf_game_type
from zero.playing.game_record import GameRecord, Stone
from zero.storage.textfiles import not_empty, read_text

MAX_BYTES = 2**20
_HEADER = re.compile(r"Piskvorky\s+(\d{1,4})x(\d{1,4})\b.*", re.IGNORECASE)
_MOVE = re.compile(r"(\d{1,4})\s*,\s*(\d{1,4})(?:\s*,\s*-?\d+)?")


def read_psq(game: Game, path: Path, encoding: str | None = None) -> GameRecord:
    if sgf_game_type(game) != SGF_GOMOKU:
        raise UsageError(f"{path} is a record of five in a row, so it cannot be one of {game.name}.")
    text = not_empty(path, read_text(path, MAX_BYTES, encoding, errors="replace"))  # the names are of no use here
    header, *lines = filter(None, map(str.strip, text.splitlines()))
    if not (sides := _HEADER.fullmatch(header)):
        raise UsageError(f"{path} is no .psq file: its first line must be like `Piskvorky 15x15, 11:11, 0`.")
    if set(map(int, sides.groups())) != {size := board_size(game)}:
        raise UsageError(f"{path} has a board of {sides[1]}x{sides[2]}, and {game.name} has {size}x{size}.")
    return GameRecord(str(path), _stones(lines, size))


def _stones(lines: Sequence[str], size: int) -> Iterator[Stone]:
    moves = list(itertools.takewhile(_MOVE.fullmatch, lines))
    for ply, line in enumerate(moves):
        x, y = map(int, line.split(",")[:2])
        if not (1 <= x <= size and 1 <= y <= size):
            raise ValueError(f"{x},{y} is off the board")
        yield Stone(ply % 2, (size - y) * size + x - 1)
    if any(re.match(r"\d+[,;\s]+\d", line) for line in lines[len(moves) : len(moves) + 2]):  # where the names should be
        raise ValueError(f"The line {lines[len(moves)][:40]!r} is not x,y,time")
