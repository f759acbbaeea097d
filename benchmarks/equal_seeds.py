"""How often a verdict names a winner among real runs that differ only in their seed.

    python benchmarks/equal_seeds.py

It splits the eight seeds of a group in `reach_tuning.csv` into two made-up variants, in every way that there is.
"""

import csv
import itertools
import statistics
from pathlib import Path

from zero.studies.verdict import Seeds, judge


def variant(rows: tuple[dict[str, str], ...]) -> Seeds:
    noise = statistics.fmean((float(row["close_margin"]) / 1.96) ** 2 for row in rows)
    return Seeds([float(row["close_elo"]) for row in rows], noise)


if __name__ == "__main__":
    with Path(__file__).with_name("reach_tuning.csv").open() as file:
        last = {row["run"]: row for row in csv.DictReader(file)}
    for group, seeds in itertools.product(("go7", "ppo"), (2, 3, 4)):
        runs = [row for name, row in last.items() if name.startswith(group)]
        splits = itertools.combinations(itertools.combinations(runs, seeds), 2)
        named = [judge([variant(a), variant(b)]).is_decided for a, b in splits if not any(row in a for row in b)]
        print(f"{group}, {seeds} seeds each: a winner in {sum(named)} of {len(named)} splits")
