"""The boards, texts and usual move names of pgx's games. Each reads pgx's state, and can be traced for a page."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from zero.games.display import numpy_for, pick
from zero.games.game import BoardStyle
from zero.games.grid import GO_LETTERS
from zero.games.standards import CHESS_PIECES

_ANIMALS = {"C": "chick", "E": "elephant", "G": "giraffe", "L": "lion", "H": "hen"}
_SHOGI = {"P": "pawn", "L": "lance", "N": "knight", "S": "silver", "B": "bishop", "R": "rook", "G": "gold", "K": "king"}
_SHOGI |= {f"+{letter}": f"promoted {_SHOGI[letter]}" for letter in "PLNSBR"}
_CARDS = ("jack", "queen", "king")


class Display(NamedTuple):
    note: str
    style: BoardStyle = BoardStyle()
    pieces: Callable[[Any], tuple[Any, Any]] | None = None  # the picture, and the kinds
    caption: Callable[[Any], str] | None = None
    describe: Callable[[Any, Any], str] | None = None  # for one of pgx's players
    names: Sequence[str] = ()  # of each move. An empty one is named by its cells.


def _by_sign(board: Any, positive_seat: Any = 0) -> tuple[Any, Any]:
    xp = numpy_for(board)
    return xp.where(board == 0, -1, xp.where(board > 0, positive_seat, 1 - positive_seat)), xp.maximum(
        abs(board) - 1, 0
    )


def _chess(board: Any, colour: Any, size: int) -> tuple[Any, Any]:
    """pgx lists a file at a time, as the mover sees it."""
    ranks = board.reshape(size, size).T
    return _by_sign(numpy_for(board).where(colour == 0, ranks, ranks[::-1]), colour)


def _shogi(board: Any, colour: Any, files: int, kinds: int) -> tuple[Any, Any]:
    """pgx lists a file at a time, from the mover's far right corner, and numbers the opponent's kinds last."""
    xp = numpy_for(board)
    board = xp.where(colour == 0, board[::-1], board).reshape(files, -1).T
    return xp.where(board < 0, -1, (board // kinds + colour) % 2), xp.maximum(board, 0) % kinds


def _hands(hands: Any, colour: Any, letters: Sequence[str]) -> str:
    by_seat = numpy_for(hands).where(colour == 0, hands, hands[::-1])
    held = ("".join(pick(("", f" {n} {a}"), n > 0) for a, n in zip(letters, each, strict=False)) for each in by_seat)
    lines = (pick((" nothing", words), each.any()) for words, each in zip(held, by_seat, strict=True))
    return "\n".join(f"{name} has in hand:{line}" for name, line in zip(("Black", "White"), lines, strict=True))


def _discs(state: Any) -> str:
    seats, _ = _by_sign(state._x.board, state._x.turn)
    return f"Black has {(seats == 0).sum()} discs, and White {(seats == 1).sum()}."


def _tiles(state: Any, _: Any) -> str:
    tiles = [f"{2**power if power else '.':>6}" for power in range(18)]
    return "\n\n".join("".join(pick(tiles, each) for each in row) for row in state._board.reshape(4, 4))


def _backgammon(state: Any, player: Any) -> str:
    """pgx's board is the mover's: its 24-point first, then both bars, and then what both have borne off."""
    xp, board = numpy_for(state._board), state._board
    theirs = -xp.concatenate([board[23::-1], board[25:23:-1], board[:25:-1]])
    board = xp.where(state.current_player == player, board, theirs)
    cells = [f"{'.' if not n else f'X{n}' if n > 0 else f'O{-n}':>4}" for n in range(-15, 16)]
    top, bottom = range(13, 25), range(12, 0, -1)
    numbers, held = ([], [])
    for points in (top, bottom):
        numbers.append("".join(f"{point:>4}" for point in points))
        held.append("".join(pick(cells, board[24 - point] + 15) for point in points))
    dice = "".join(pick(("", f" {die + 1}"), die >= 0) for die in state._playable_dice)
    rest = f"You are X. On the bar: X {board[24]}, O {-board[25]}. Borne off: X {board[26]}, O {-board[27]}."
    return "\n".join([numbers[0], held[0], "", held[1], numbers[1], rest, f"Dice to play:{dice}"])


def _backgammon_move(point: int, die: int) -> str:
    return f"{'bar' if point == 25 else point}/{point - die if point > die else f'off-{die}'}"


def _kuhn(state: Any, player: Any) -> str:
    return f"You hold the {pick(_CARDS, state._cards[player])}."


def _leduc(state: Any, player: Any) -> str:
    shared = pick(("", f" The {pick(_CARDS, state._cards[2])} is face up."), state._round > 0)
    return (
        f"{_kuhn(state, player)}{shared} You have put in {state._chips[player]}, and they {state._chips[1 - player]}."
    )


def _go(size: int) -> Display:
    style = BoardStyle("points", columns=tuple(GO_LETTERS[:size]), rows=tuple(str(n + 1) for n in range(size)))
    note = "Go with area scoring, and a komi of 7.5. Capture dead stones before you pass. Repeating a position loses."
    return Display(note, style, lambda s: _by_sign(s._x.board.reshape(size, size)), names=[""] * size**2 + ["pass"])


_CHESS_STYLE = BoardStyle("chequered", CHESS_PIECES, ("White", "Black"))
DISPLAYS = {
    "2048": Display(
        "Slide all tiles one way. Two equal tiles that meet become one, and pay its value.",
        describe=_tiles,
        names=("left", "up", "right", "down"),
    ),
    "animal_shogi": Display(
        "Capture the lion, or bring yours safely to the far row. A captured piece can be dropped back as your own.",
        BoardStyle("squares", _ANIMALS),
        lambda s: _shogi(s._board, s._turn, 3, 5),
        lambda s: _hands(s._hand, s._turn, [*_ANIMALS.values()]),
    ),
    "backgammon": Display(
        "Backgammon without the doubling cube. Play one die at a time, from your 24-point down.",
        describe=_backgammon,
        names=["pass"] * 6 + [_backgammon_move(point, die) for point in range(25, 0, -1) for die in range(1, 7)],
    ),
    "chess": Display("Chess. To castle, move the king.", _CHESS_STYLE, lambda s: _chess(s._x.board, s._x.color, 8)),
    "connect_four": Display(
        "Four stones in a line win.", BoardStyle("falling"), lambda s: (s._x.board.reshape(6, 7)[::-1], None)
    ),
    "gardner_chess": Display(
        "Chess on five by five squares, with no castling and no double step of a pawn.",
        _CHESS_STYLE,
        lambda s: _chess(s._board, s._turn, 5),
    ),
    "go_9x9": _go(9),
    "go_19x19": _go(19),
    "hex": Display(
        "Black joins the top and the bottom, and White the left and the right. White's first move may be to swap.",
        BoardStyle("hexagons_right"),
        lambda s: _by_sign(s._x.board.reshape(11, 11), s._x.step_count % 2),
        names=[""] * 121 + ["swap"],
    ),
    "kuhn_poker": Display(
        "Each has put in 1 and holds one of three cards. Bet 1, or pass. The higher card wins, unless it folds.",
        describe=_kuhn,
        names=("bet", "pass"),
    ),
    "leduc_holdem": Display(
        "Two rounds of betting, with raises of 2 and then 4. A pair with the shared card wins, or else the high card.",
        describe=_leduc,
        names=("call", "raise", "fold"),
    ),
    "othello": Display(
        "A disc must enclose a line of the other side's, which then turn over. The most discs win.",
        BoardStyle("squares"),
        lambda s: _by_sign(s._x.board.reshape(8, 8), s._x.turn),
        _discs,
        names=[""] * 64 + ["pass"],
    ),
    "shogi": Display(
        "Shogi. To drop a piece, click its square.",
        BoardStyle("squares", _SHOGI, columns=tuple("987654321"), rows=tuple("ihgfedcba")),
        lambda s: _shogi(s._x.board, s._x.color, 9, 14),
        lambda s: _hands(s._x.hand, s._x.color, [*_SHOGI.values()]),
    ),
    "tic_tac_toe": Display("Three in a line win.", BoardStyle("squares"), lambda s: (s._x.board.reshape(3, 3), None)),
}
