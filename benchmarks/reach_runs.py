"""Train and rate the runs that forecasts are tested on, and add their curves to `reach_runs.csv`.

    python benchmarks/reach_runs.py FOLDER GROUP...

The group `lr` is the sweep of docs/study.md.

Each checkpoint has the rating that training left it with. The later ones also get a closer one.
"""

import csv
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import zero

TABLE = Path(__file__).with_suffix(".csv")
GROUPS = {  # game, learner, seconds, seeds
    "go7": ("go7", "alphazero", 120, 8),
    "go9": ("go9", "alphazero", 180, 2),
    "caro": ("caro", "alphazero", 120, 2),
    "ppo": ("connect4", "ppo", 90, 8),
    "dqn": ("connect4", "dqn", 90, 3),
    "a2c": ("connect4", "a2c", 90, 2),
    "lr": ("connect4", "alphazero", 45, 3),
}
COLUMNS = ("run", "game", "iteration", "seconds", "elo", "margin", "close_elo", "close_margin")


def rounded(rating: zero.Rating) -> tuple[int | str, int | str]:
    return ("", "") if rating.value is None else (round(rating.value), round(rating.margin))


def measure(home: Path, run: str) -> Iterator[tuple]:
    curve = zero.show_run(run, home=home).checkpoints
    first = max(n for n, row in enumerate(curve) if n == 0 or 4 * row.train_seconds <= curve[-1].train_seconds)
    zero.run_arena(curve[0].game, [row.agent for row in curve[first:]], precision=60, seed=0, home=home)
    for n, (row, again) in enumerate(zip(curve, zero.show_run(run, home=home).checkpoints, strict=True)):
        close = rounded(again.rating) if n >= first else ("", "")
        yield run, row.game, row.iteration, round(row.train_seconds, 2), *rounded(row.rating), *close


def record(home: Path, runs: Iterable[str]) -> None:
    with TABLE.open("a+", newline="") as file:
        file.seek(0)
        known, writer = {row["run"] for row in csv.DictReader(file)}, csv.writer(file, lineterminator="\n")
        if not known:
            writer.writerow(COLUMNS)
        for run in sorted(set(runs) - known):
            writer.writerows(list(measure(home, run)))
            file.flush()


if __name__ == "__main__":
    for group in sys.argv[2:]:
        game, learner, seconds, seeds = GROUPS[group]
        vary = {"learning_rate": [0.001, 0.008, 0.06]} if group == "lr" else {}
        home = Path(sys.argv[1], group)
        sweep = zero.sweep(game, group, vary, seeds=seeds, duration=seconds, algo=learner, home=home)
        record(home, (run for variant in sweep.variants for run in variant.runs))
