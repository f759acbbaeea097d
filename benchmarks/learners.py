"""Each learner with its preset, at Connect Four and at CartPole.

    python benchmarks/learners.py FOLDER

Two runs train at a time, each pinned to a core. It takes about 10 minutes, and needs Linux and the extras `gym` and
`plots`. It leaves FOLDER/learners.svg.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import print_table, rating, zero

TASKS = {
    "connect4": ("alphazero", "muzero", "ppo", "dqn", "a2c"),
    "gym:CartPole-v1": ("muzero", "ppo", "dqn", "a2c"),
}
RUNS = {algo + "-cart" * (game != "connect4"): (game, algo) for game, algos in TASKS.items() for algo in algos}


def train(folder: Path, core: int) -> None:
    for name, (game, algo) in list(RUNS.items())[core::2]:
        zero(folder, "train", game, "--algo", algo, "--for", "100s", "--name", name, "--no-rate", cores=str(core))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir()
    with ThreadPoolExecutor() as threads:
        list(threads.map(train, [folder] * 2, (0, 1)))
    board, carts = ([name for name, (each, _) in RUNS.items() if each == game] for game in TASKS)
    zero(folder, "arena", "connect4", *(f"--pool={name}@*" for name in board), "--precision", 150, "--seed", 0)
    rows = zero(
        folder, "arena", "connect4", *(f"--pool={name}" for name in board), "--precision", 40, "--seed", 0
    ).result
    rows += zero(
        folder, "arena", "gym:CartPole-v1", *(f"--pool={name}" for name in carts), "--games", 250, "--seed", 0
    ).result
    zero(folder, "compare", *board, "-o", "learners.svg")
    by_run = {row["run"]: row for row in rows}
    print_table(
        ["learner", "Elo at Connect Four", "mean return at CartPole"],
        *(
            [
                name,
                rating(by_run[name]),
                rating(by_run[f"{name}-cart"], "mean_return") if f"{name}-cart" in by_run else "",
            ]
            for name in board
        ),
    )
