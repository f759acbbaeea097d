"""Seconds until the first iteration ends, with this code and with another checkout, in turns on all cores.

    python benchmarks/start_up.py CHECKOUT GAME...

Each game starts first with an empty compilation cache, and then again with the cache that this has left.
"""

import sys
import tempfile
from pathlib import Path

from commands import print_table, zero


def seconds(game: str, code: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        runs = [zero(Path(folder), "train", game, "--iterations", 1, "--no-rate", code=code) for _ in range(2)]
    return [f"{each.result['train_seconds']:.1f}" for each in runs]


if __name__ == "__main__":
    this, other = Path(__file__).parents[1], Path(sys.argv[1])
    rows = [[game, *seconds(game, this), *seconds(game, other)] for game in sys.argv[2:]]
    print_table(["game", "this, empty cache", "this, again", "other, empty cache", "other, again"], *rows)
