"""Games with hidden information: exploitability, the trained best response, and this code against another checkout.

    python benchmarks/card_games.py FOLDER exploitability|response [--seeds 3] [--cores 0,1]
    python benchmarks/card_games.py FOLDER against CHECKOUT GAME... [--seeds 3] [--cores 0,1]

Runs train one after another with default settings, each from an empty compilation cache. FOLDER keeps them for the next
time. It needs Linux, and the extra `openspiel`.
"""

import argparse
import re
import shutil
from pathlib import Path

import numpy as np

from commands import print_table, rating, zero

ROSHAMBO = f"{Path(__file__).absolute().parents[1]}/tests/fixtures/cards.py:Roshambo"
PAYOFFS = np.array([[0, -1, 3], [1, 0, -2], [-3, 2, 0]])  # of that game, for the move of the row
LEDUC = "openspiel:leduc_poker"


def trained(given: argparse.Namespace, game: str, time: str, seed: int, code: Path | None = None) -> Path:
    name, learner = ("other", ["--algo", "ppo"]) if code else ("this", [])
    folder = given.folder / re.sub(r"\W", "_", game.rpartition("/")[2]) / f"{name}-{time}-{seed}"
    if not (folder / "trained").exists():
        shutil.rmtree(folder, ignore_errors=True)
        words = ("train", game, "--for", time, "--seed", seed, "--name", name, "--no-rate", *learner)
        zero(folder, *words, cores=given.cores, code=code)
        (folder / "trained").touch()
    return folder


def exploitability(given: argparse.Namespace, game: str, time: str, seed: int) -> float:
    folder = trained(given, game, time, seed)
    if game != ROSHAMBO:
        return zero(folder, "exploit", "this", cores=given.cores).result["exploitability"]
    (folder / "seats.txt").write_text("-\nrock\n")
    views = zero(folder, "analyze", "this", "--positions", "seats.txt", cores=given.cores).result
    return max((PAYOFFS @ list(view["policy"].values())).max() for view in views)  # the best fixed move, in either seat


def response(given: argparse.Namespace, seed: int) -> str:
    words = ("exploit", "this", "--trained", "--for", "3m", "--seed", seed)
    found = zero(trained(given, LEDUC, "5m", seed), *words, cores=given.cores).result
    exact = exploitability(given, LEDUC, "5m", seed)
    return f"{found['exploitability']:.3f} ({found['low']:.3f} to {found['high']:.3f}) of {exact:.3f}"


def against(given: argparse.Namespace, game: str, seed: int) -> str:
    other, this = trained(given, game, "20m", 0, Path(given.more[0])), trained(given, game, "5m", seed)
    zero(this, "import", (other / "home").absolute(), cores=given.cores)
    return rating(zero(this, "match", "this", "other", "--games", 3000, "--seed", 0, cores=given.cores).result)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=["exploitability", "response", "against"])
    parser.add_argument("more", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cores")
    given = parser.parse_args()
    seeds = range(given.seeds)
    if given.part == "exploitability":
        runs = [("openspiel:kuhn_poker", "1m"), (ROSHAMBO, "1m"), (LEDUC, "5m")]
        rows = [[*run, *(f"{exploitability(given, *run, seed):.3f}" for seed in seeds)] for run in runs]
    elif given.part == "response":
        rows = [[LEDUC, "5m", *(response(given, seed) for seed in seeds)]]
    else:
        rows = [[game, "5m", *(against(given, game, seed) for seed in seeds)] for game in given.more[1:]]
    print_table(["game", "training", *(f"seed {seed}" for seed in seeds)], *rows)
