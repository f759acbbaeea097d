"""Board games that zero has no recipe of its own for: this code against another checkout.

    python benchmarks/board_games.py FOLDER CHECKOUT [GAME...] [--for 3m] [--other-for 12m] [--seeds 2] [--cores 0,1]

Runs train one after another, each from an empty compilation cache. Each seed of this code then plays the other
checkout's one run, which FOLDER keeps for the next time. It needs Linux, and the extras `pgx` and `openspiel`. Never
tune a preset on the HELD_OUT games.
"""

import argparse
import re
import shutil
from pathlib import Path

from commands import print_table, zero

TUNED = ("pgx:hex", "pgx:othello", "openspiel:breakthrough")
HELD_OUT = ("pgx:gardner_chess", "openspiel:checkers")


def compare(game: str, given: argparse.Namespace) -> list[object]:
    folder = given.folder / re.sub(r"\W", "_", game)
    other = folder / f"other-{given.other_time}"
    if not (other / "trained").exists():
        shutil.rmtree(other, ignore_errors=True)
        words = ("train", game, "--for", given.other_time, "--name", "other", "--no-rate")
        zero(other, *words, cores=given.cores, code=given.checkout)
        (other / "trained").touch()
    scores = []
    for seed in range(given.seeds):
        this = folder / f"this-{given.time}-{seed}"
        shutil.rmtree(this, ignore_errors=True)
        zero(this, "train", game, "--for", given.time, "--seed", seed, "--name", "this", "--no-rate", cores=given.cores)
        zero(this, "import", (other / "home").absolute(), cores=given.cores)
        match = zero(this, "match", "this", "other", "--games", 100, "--seed", 0, cores=given.cores).result
        scores.append(f"{(match['wins'] + match['draws'] / 2) / match['games']:.0%}")
    return [f"`{game}`", *scores]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("games", nargs="*", default=TUNED + HELD_OUT)
    parser.add_argument("--for", dest="time", default="3m")
    parser.add_argument("--other-for", dest="other_time", default="12m")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--cores")
    given = parser.parse_args()
    titles = ["game", *(f"score of seed {seed} in 100 games" for seed in range(given.seeds))]
    print_table(titles, *(compare(game, given) for game in given.games))
