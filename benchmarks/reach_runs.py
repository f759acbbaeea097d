"""Train and rate the runs that forecasts are tested on, and add their curves to a table.

    python benchmarks/reach_runs.py FOLDER TABLE.csv SEED...

A run with an even seed has its whole budget from the start. One with an odd seed ends at a quarter of it, and is then
extended twice, as by a user who follows a forecast. Each checkpoint has the rating that it had when its stage ended.
The later ones also get a closer one.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import zero

GROUPS = {  # game, learner, seconds, settings
    "go7": ("go7", "alphazero", 80, {}),
    "go9": ("go9", "alphazero", 120, {}),
    "caro": ("caro", "alphazero", 80, {}),
    "connect4": ("connect4", "alphazero", 80, {}),
    "ppo": ("connect4", "ppo", 60, {}),
    "dqn": ("connect4", "dqn", 60, {}),
    "slow": ("connect4", "alphazero", 60, {"learning_rate": 0.001}),
    "fast": ("caro", "ppo", 60, {"learning_rate": 0.01}),
}
COLUMNS = ("run", "game", "iteration", "seconds", "elo", "margin", "close_elo", "close_margin")


def rounded(rating: zero.Rating) -> tuple[int | str, int | str]:
    return ("", "") if rating.value is None else (round(rating.value), round(rating.margin))


def measure(home: Path, group: str, seed: int) -> Iterator[tuple]:
    (game, learner, seconds, settings), run, seen = GROUPS[group], f"{group}-s{seed}", {}
    for share in (0.25, 0.5, 1) if seed % 2 else (1,):
        zero.train(
            game, name=run, algo=learner, settings=settings, seed=seed, duration=share * seconds, quiet=True, home=home
        )
        seen = {row.agent: row for row in zero.show_run(run, home=home).checkpoints} | seen
    curve = sorted(seen.values(), key=lambda row: row.iteration)
    first = max(n for n, row in enumerate(curve) if n == 0 or 4 * row.train_seconds <= curve[-1].train_seconds)
    zero.run_arena(game, [row.agent for row in curve[first:]], precision=60, seed=0, home=home)
    for n, (row, again) in enumerate(zip(curve, zero.show_run(run, home=home).checkpoints, strict=True)):
        close = rounded(again.rating) if n >= first else ("", "")
        yield run, game, row.iteration, round(row.train_seconds, 2), *rounded(row.rating), *close


def main(folder: str, table: str, *seeds: str) -> None:
    with Path(table).open("a+", newline="") as file:
        file.seek(0)
        known, writer = {row["run"] for row in csv.DictReader(file)}, csv.writer(file, lineterminator="\n")
        if not known:
            writer.writerow(COLUMNS)
        for seed in seeds:
            for group in (group for group in GROUPS if f"{group}-s{seed}" not in known):
                writer.writerows(list(measure(Path(folder, group), group, int(seed))))
                file.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
