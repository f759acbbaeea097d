"""Chess moves in UCI's notation, such as `e7e8q`, for games that number them as AlphaZero does.

A move's number is its square, and then its *plane*: one of nine underpromotions, a queen's step or a knight's.
Squares are counted a file at a time, and Black's ranks are mirrored. pgx castles by the king's step. OpenSpiel has
two more numbers for that.
"""

import re
from collections.abc import Sequence
from functools import cache

from zero.games.game import Game

STARTS = {
    "chess": "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
    "gardner": "rnbqk/ppppp/5/PPPPP/RNBQK w - - 0 1",
}
_SIZES = {"chess": 8, "gardner": 5}
_FILES = "abcdefgh"
_KNIGHT_STEPS = ((-2, -1), (-2, 1), (-1, -2), (-1, 2), (2, -1), (2, 1), (1, -2), (1, 2))  # in files and ranks
_CASTLING = (("e1c1", "e1g1"), ("e8c8", "e8g8"))  # by seat


class UciLine:
    """A game's moves so far in that notation. It follows the pawns, since no number says that one becomes a queen."""

    def __init__(self, game: Game, moves: Sequence[int] = (), fen: str = "") -> None:
        assert game.chess_variant
        self._size = _SIZES[game.chess_variant]
        placement, side = (fen or STARTS[game.chess_variant]).split()[:2]
        ranks = re.sub(r"\d", lambda gap: "." * int(gap[0]), placement).lower().split("/")[::-1]
        self._pawns = {_square(x, y) for y, rank in enumerate(ranks) for x, piece in enumerate(rank) if piece == "p"}
        self._seat, self.names = int(side == "b"), list[str]()
        for move in moves:
            self._play(move)

    def name_of(self, move: int) -> str:
        """Of a move that is legal now."""
        plain = _names(self._size, self._seat)
        name = plain[move] if move < len(plain) else _CASTLING[self._seat][move - len(plain)]
        return name + "q" * (len(name) == 4 and name[:2] in self._pawns and int(name[3]) in (1, self._size))

    def _play(self, move: int) -> None:
        self.names.append(name := self.name_of(move))
        stays_a_pawn = name[:2] in self._pawns and len(name) == 4
        self._pawns -= {name[:2], name[2:4]}
        self._pawns |= {name[2:4]} if stays_a_pawn else set()
        self._seat = 1 - self._seat


def number_of(game: Game, name: str, seat: int, castles: bool) -> int:
    """Of a move that is legal for that seat."""
    assert game.chess_variant
    size = _SIZES[game.chess_variant]
    if castles and game.num_moves > (plain := len(_names(size, seat))):
        return plain + _CASTLING[seat].index(name)
    return _numbers(size, seat)[name.removesuffix("q")]


@cache
def _numbers(size: int, seat: int) -> dict[str, int]:
    return {name: number for number, name in enumerate(_names(size, seat))}


@cache
def _names(size: int, seat: int) -> tuple[str, ...]:
    """Empty for a number that would leave the board."""
    reach = [*range(1 - size, 0), *range(1, size)]
    planes = [(right, 1, piece) for piece in "rbn" for right in (0, 1, -1)]
    planes += [(n * right, n * up, "") for right, up in ((0, 1), (1, 0), (1, 1), (1, -1)) for n in reach]
    planes += [(right, up, "") for right, up in _KNIGHT_STEPS]
    ranks = range(size)[:: -1 if seat else 1]
    return tuple(
        _square(x, ranks[y]) + _square(x + right, ranks[y + up]) + piece
        if 0 <= x + right < size and 0 <= y + up < size
        else ""
        for x in range(size)
        for y in range(size)
        for right, up, piece in planes
    )


def _square(file: int, rank: int) -> str:
    return f"{_FILES[file]}{rank + 1}"
