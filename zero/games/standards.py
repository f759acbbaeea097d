"""Games that other programs know. In Go and k in a row, moves are a square board's cells, and then any pass."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `zero ls` imports this, and must not wait for NumPy
    from zero.games.traits import Traits

SGF_GO, SGF_GOMOKU = 1, 4  # values of the property GM
GOMOCUP_EXACT, GOMOCUP_RENJU, GOMOCUP_BLOCKABLE = 1, 4, 8  # bits of the protocol's `INFO rule`
CHESS_PIECES = {"P": "pawn", "N": "knight", "B": "bishop", "R": "rook", "Q": "queen", "K": "king"}
_LARGEST = 25  # GTP has no letters for more


def board_size(game: "Traits") -> int:
    return math.isqrt(game.num_moves)


def is_go(game: "Traits") -> bool:
    return game.go_komi is not None and _has_square_board(game, passes=1)


def is_five_in_a_row(game: "Traits") -> bool:
    return game.k_in_a_row == 5 and _has_square_board(game, passes=0)


def sgf_game_type(game: "Traits") -> int | None:
    """The value of SGF's property GM, or None if SGF cannot hold this game."""
    if is_go(game):
        return SGF_GO
    return SGF_GOMOKU if game.k_in_a_row and _has_square_board(game, passes=0) else None


def go_score(lead: float) -> str:
    """Black's lead in points, as GTP and SGF write it."""
    return f"{'B' if lead > 0 else 'W'}+{abs(lead):g}" if lead else "0"


def _has_square_board(game: "Traits", passes: int) -> bool:
    size = board_size(game)
    if not (game.seats == 2 and game.moves_are_cells and size <= _LARGEST and game.num_moves == size**2 + passes):
        return False
    return game.cells == 1 or game.observation_spec.shape[:2] == (size, size)  # 4 by 9 has a square number of cells
