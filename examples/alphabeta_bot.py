"""A Connect Four bot: alpha-beta search to a fixed depth, with a liking for the centre.

zero match examples/alphabeta_bot.py:AlphaBeta,depth=6 best --game connect4
"""

from typing import Any

# A side's stones are the bits of one number: 7 for each column from the bottom up, of which the top one stays empty.
BOTTOM = [1 << 7 * column for column in range(7)]
COLUMN = [0b111111 * bit for bit in BOTTOM]
CENTRE_FIRST, WORTH = (3, 2, 4, 1, 5, 0, 6), (0, 1, 2, 4, 2, 1, 0)
WIN = 1000


class AlphaBeta:
    stochastic = True  # it breaks ties at random

    def __init__(self, depth: int = 4) -> None:
        self.depth = depth

    def move(self, position: Any) -> str:
        own = other = 0
        for move in position.moves:
            own, other = other, own | landing(own | other, int(move) - 1)
        scores = {
            move: -negamax(other, own | landing(own | other, int(move) - 1), self.depth - 1, -2 * WIN, 2 * WIN)
            for move in position.legal
        }
        return position.rng.choice([move for move in scores if scores[move] == max(scores.values())])


def landing(stones: int, column: int) -> int:
    """The cell where a stone would land, or 0 if the column is full."""
    return (stones + BOTTOM[column]) & COLUMN[column]


def has_four(stones: int) -> bool:
    return any((pairs := stones & stones >> step) & pairs >> 2 * step for step in (1, 6, 7, 8))


def negamax(own: int, other: int, depth: int, alpha: int, beta: int) -> int:
    """The score for `own`, who is to move."""
    if has_four(other):
        return -WIN - depth  # sooner is worse
    cells = [cell for column in CENTRE_FIRST if (cell := landing(own | other, column))]
    if not cells:
        return 0
    if depth <= 0:
        return sum(
            n * ((own & mask).bit_count() - (other & mask).bit_count()) for n, mask in zip(WORTH, COLUMN, strict=True)
        )
    for cell in cells:
        alpha = max(alpha, -negamax(other, own | cell, depth - 1, -beta, -alpha))
        if alpha >= beta:
            break
    return alpha
