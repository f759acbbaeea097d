"""Board games that zero has no recipe of its own for: this code against another checkout, at equal time.

    python benchmarks/board_games.py FOLDER CHECKOUT [GAME...] [--for 150s] [--seed 0]

The two train at once from empty compilation caches, each pinned to a core, and then play a match. It needs Linux, and
the extras `pgx` and `openspiel`. Never tune a preset on the HELD_OUT games.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import print_table, zero

TUNED = ("pgx:hex", "pgx:othello", "openspiel:breakthrough")
HELD_OUT = ("pgx:gardner_chess", "openspiel:checkers")


def compare(folder: Path, other: Path, game: str, time: str, seed: int) -> list[object]:
    def train(side: int) -> dict:
        name, code = (("this", None), ("other", other))[side]
        words = ("train", game, "--for", time, "--seed", seed, "--name", name, "--no-rate")
        return zero(folder / name, *words, cores=str(side), code=code).result

    with ThreadPoolExecutor() as threads:
        ours, theirs = threads.map(train, (0, 1))
    zero(folder / "this", "import", (folder / "other/home").absolute())
    match = zero(folder / "this", "match", "this", "other", "--games", 100, "--seed", 0).result
    score = (match["wins"] + match["draws"] / 2) / match["games"]
    return [f"`{game}`", f"{score:.0%}", f"{ours['train_games']:,}", f"{theirs['train_games']:,}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("games", nargs="*", default=TUNED + HELD_OUT)
    parser.add_argument("--for", dest="time", default="150s")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    titles = ["game", "this code's score in 100 games", "its training games", "the other's"]
    games = enumerate(given.games)
    print_table(
        titles, *(compare(given.folder / str(n), given.checkout, each, given.time, given.seed) for n, each in games)
    )
