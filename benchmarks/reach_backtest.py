"""How often forecasts hold, on real runs that `reach_runs.py` has recorded.

    python benchmarks/reach_backtest.py [TABLE.csv]

The default is `reach_held_out.csv`, by which nothing is tuned. The prior was tuned on `reach_tuning.csv`. Each run is
cut at an eighth, a quarter and a half of its time. The forecast sees the ratings that training had left by then.
"""

import csv
import itertools
import math
import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from zero.registry.standings import Standing
from zero.reports.forecasts import Forecaster

HELD_OUT = Path(__file__).with_name("reach_held_out.csv")
SHARES, SLACK = (1 / 8, 1 / 4, 1 / 2), 1.05  # a stage ends a little late

Cut = tuple[Forecaster, list[Standing]]  # with the later checkpoints, each as closely as it was rated


def standing(row: dict[str, str], prefix: str = "") -> Standing:
    fields = {"iteration": int(row["iteration"]), "train_seconds": float(row["seconds"]), "ladder": "v1"}
    if row[prefix + "elo"]:
        elo, margin = float(row[prefix + "elo"]), float(row[prefix + "margin"])
        fields |= {"elo": elo, "elo_low": elo - margin, "elo_high": elo + margin, "rated_games": 1}
    return Standing(row["run"], **fields)


def cuts(table: Path, share: float) -> Iterator[Cut]:
    with table.open() as file:
        runs = [list(rows) for _, rows in itertools.groupby(csv.DictReader(file), lambda row: row["run"])]
    for rows in runs:
        known = [row for row in rows if float(row["seconds"]) <= SLACK * share * float(rows[-1]["seconds"])]
        later = [standing(row, "close_" * bool(row["close_elo"])) for row in rows[max(0, len(known) - 1) :]]
        yield Forecaster([*map(standing, known)]), [row for row in later if row.elo is not None]


def at_the_end(cut: Cut) -> str:
    """Whether the last checkpoint's rating is in the range for its time. That is never left open."""
    forecaster, (*_, last) = cut
    if (expected := forecaster.expected(last.train_seconds)) is None:
        return "no forecast"
    return "above" if last.elo > expected.elo_high else "below" if last.elo < expected.elo_low else "held"


def arrival(later: list[Standing], target: float) -> float:
    """When the line through the ratings first gets there."""
    for a, b in itertools.pairwise(later):
        if b.elo >= target:
            share = (target - a.elo) / (b.elo - a.elo) if a.elo < target else 0
            return a.train_seconds * (b.train_seconds / a.train_seconds) ** share
    return math.inf


def backtest(table: Path) -> None:
    every = {share: list(cuts(table, share)) for share in SHARES}
    for share, own in every.items():
        print(f"Cut at {share:.1%}, the last rating: {dict(Counter(map(at_the_end, own)))}")
    ends, outlooks, spans = Counter[str](), Counter[tuple[str, bool]](), []
    for forecaster, later in itertools.chain(*every.values()):
        if (forecast := forecaster.next_forecast()) is None:
            continue
        truth, last = arrival(later, forecast.target), later[-1].train_seconds
        outlooks[forecast.outlook, math.isfinite(truth)] += 1
        for end, seconds in (("low", forecast.seconds_low), ("high", forecast.seconds_high)):
            if seconds and seconds <= last:  # or the run has ended before it could tell
                ends[end] += 1
                ends[f"past {end}"] += truth < seconds if end == "low" else truth > seconds
        spans += [forecast.seconds_high / forecast.seconds_low] if forecast.seconds else []
    print(f"The next round rating came before the range in {ends['past low']} of {ends['low']},", end=" ")
    print(f"and after it in {ends['past high']} of {ends['high']}. The median span is {statistics.median(spans):.1f}.")
    print(f"By outlook, and whether it came before the run ended: {dict(outlooks)}")


if __name__ == "__main__":
    backtest(Path(sys.argv[1]) if sys.argv[1:] else HELD_OUT)
