"""Five minutes of this code against ten of another checkout, and a run's middle against a run that ends there.

python benchmarks/strength.py FOLDER CHECKOUT GAME... [--seconds 300] [--seeds 2] [--cores 0]
"""

import argparse
from functools import partial
from pathlib import Path

from commands import print_table, rating, zero

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("games", nargs="+")
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--cores")
    given = parser.parse_args()
    run, rows = partial(zero, given.folder, cores=given.cores), []

    def lead(one: str, other: str) -> str:
        return rating(run("match", one, other, "--games", 400, "--seed", 0).result)

    for game in given.games:
        theirs = partial(zero, given.folder / "theirs", cores=given.cores, code=given.checkout)
        theirs("train", game, "--for", f"{2 * given.seconds}s", "--no-rate", "--name", f"theirs-{game}")
        theirs("export", f"theirs-{game}", "-o", f"{game}.zero")
        run("import", f"theirs/{game}.zero")
        for seed in range(given.seeds):
            train = partial(run, "train", game, "--no-rate", "--seed", seed)
            name = train("--for", f"{given.seconds}s").result["run"]
            checkpoints = run("show", name).result["checkpoints"]
            middle = min(checkpoints, key=lambda each: abs(each["train_seconds"] - given.seconds / 2))
            planned = train("--iterations", middle["iteration"]).result["agent"]
            rows.append([f"`{game}`", seed, lead(name, f"theirs-{game}"), lead(middle["agent"], planned)])
    print_table(["game", "seed", "against twice the time", "the middle against a run that ends there"], *rows)
