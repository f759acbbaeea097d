"""How often forecasts hold, on the real runs in `reach_runs.csv`.

    python benchmarks/reach_backtest.py [PATTERN...]

Each run is cut at its last checkpoint before a quarter of its time, and before a half. The forecast sees the ratings
that training left up to there, with a closer one for the last checkpoint, as a run that ends there would have.
"""

import csv
import itertools
import math
import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from zero.registry.standings import Standing
from zero.reports.forecasts import Forecast, Forecaster

AHEAD = 250


def standing(row: dict[str, str], prefix: str = "") -> Standing:
    fields = {"iteration": int(row["iteration"]), "train_seconds": float(row["seconds"]), "ladder": "v1"}
    if row[prefix + "elo"]:
        elo, margin = float(row[prefix + "elo"]), float(row[prefix + "margin"])
        fields |= {"elo": elo, "elo_low": elo - margin, "elo_high": elo + margin, "rated_games": 1}
    return Standing(row["run"], **fields)


def cuts(share: float, *patterns: str) -> Iterator[tuple[list[Standing], list[Standing]]]:
    """For each run, what is known at the cut, and the closely rated checkpoints from there on."""
    with Path(__file__).with_name("reach_runs.csv").open() as file:
        runs = [list(rows) for run, rows in itertools.groupby(csv.DictReader(file), lambda row: row["run"])]
    for rows in (each for each in runs if any(fnmatch(each[0]["run"], pattern) for pattern in patterns)):
        cut = max(n for n, row in enumerate(rows) if float(row["seconds"]) <= share * float(rows[-1]["seconds"]))
        later = [standing(row, "close_") for row in rows[cut:]]
        yield [*map(standing, rows[:cut]), later[0]], later


def crossing(later: list[Standing], target: float) -> float:
    """When the line through the ratings first gets there."""
    for a, b in itertools.pairwise(later):
        if b.elo >= target:
            return a.train_seconds * (b.train_seconds / a.train_seconds) ** ((target - a.elo) / (b.elo - a.elo))
    return math.inf


def outcome(forecast: Forecast, later: list[Standing], truth: float) -> str:
    low, high = forecast.seconds_low, forecast.seconds_high or math.inf
    if low is None:
        return "reached" if math.isfinite(truth) else "not reached"
    if math.isinf(truth):
        return "late" if high <= later[-1].train_seconds else "open"
    return "early" if truth < low else "late" if truth > high else "held"


def backtest(share: float, patterns: list[str]) -> None:
    runs = [(Forecaster(known), later) for known, later in cuts(share, *patterns)]
    print(f"\n{len(runs)} runs, cut at {share:.0%}")

    # A run ends at the strength that it ends at, so this target never leaves the answer open.
    ends = Counter()
    for forecaster, (*_, last) in runs:
        if expected := forecaster.expected(last.train_seconds):
            ends["early" if last.elo > expected.elo_high else "late" if last.elo < expected.elo_low else "held"] += 1
    print(f"  the last checkpoint's strength: {dict(ends)}")

    ahead = [(each.forecast(target := later[0].elo + AHEAD), later, crossing(later, target)) for each, later in runs]
    for (outlook, result), count in sorted(Counter((each[0].outlook, outcome(*each)) for each in ahead).items()):
        print(f"  {AHEAD} Elo ahead, {outlook}: {count} {result}")
    if spans := [each.seconds_high / each.seconds_low for each, _, _ in ahead if each.seconds]:
        print(f"  spans: median {statistics.median(spans):.1f}, widest {max(spans):.1f}")


if __name__ == "__main__":
    for share in (0.25, 0.5):
        backtest(share, sys.argv[1:] or ["*"])
