"""Mistakes in Connect Four positions where few moves hold the result. Never tune a preset by them.

    python benchmarks/hard_connect4.py

Run by itself, it makes the positions anew. That needs `pip install bitbully`, which is Markus Thill's solver.
"""

import random
from pathlib import Path
from typing import Any

from commands import zero

FILE = Path(__file__).parent / "data/hard_connect4.tsv"  # a position's moves, and then the moves that hold its result
POSITIONS, PLIES = 1000, range(12, 29)
MOST_GOOD, FEWEST_SAFE = 2, 5


def build() -> None:
    """From random games of safe moves. So no position is decided by a win at once, or by a forced block."""
    from bitbully import BitBully, Board

    solver, rng, found = BitBully(), random.Random(0), dict[str, str]()
    while len(found) < POSITIONS:
        board, moves, plies = Board(), "", rng.choice(PLIES)
        while (safe := safe_moves(board)) and len(moves) < plies:
            board.play(column := rng.choice(safe))
            moves += str(column + 1)
        if len(safe) >= FEWEST_SAFE:
            results = {column: (score > 0) - (score < 0) for column, score in solver.score_all_moves(board).items()}
            good = [str(column + 1) for column in sorted(results) if results[column] == max(results.values())]
            if len(good) <= MOST_GOOD:
                found[moves] = "".join(good)
    FILE.write_text("".join(f"{moves}\t{good}\n" for moves, good in found.items()))


def safe_moves(board: Any) -> list[int]:
    """Those after which the other side cannot win with its next stone."""
    return [each for each in sorted(board.legal_moves()) if not board.play_on_copy(each).can_win_next()]


def mistakes(folder: Path, agent: str) -> float:
    holding = dict(line.split() for line in FILE.read_text().splitlines())
    (folder / "positions.txt").write_text("\n".join(holding))
    views = zero(folder, "analyze", agent, "--positions", "positions.txt").result
    return sum(view["move"] not in good for view, good in zip(views, holding.values(), strict=True)) / len(views)


if __name__ == "__main__":
    build()
