"""Whether the statistics hold: ratings and verdicts on made-up games whose truth is known, and forecasts on real runs.

    PYTHONPATH=tests python benchmarks/simulations.py

Nothing is timed, and every draw is seeded. It takes about five minutes of one core.
"""

import csv
import itertools
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from commands import print_table
from simulation import (
    CONDITIONS,
    SimulatedArena,
    coverage,
    false_stops,
    finds_a_winner_by_looking_again,
    simulated_sweep,
    verdicts,
)
from zero.arena.schedule.goal import Goal
from zero.registry import Registry
from zero.registry.standings import Standing
from zero.reports.forecasts import Forecaster
from zero.runtime.devices import use_devices

RUNS = Path(__file__).parent / "data/rated_runs.csv"  # no forecast is tuned on these
SHARES, SLACK = (1 / 8, 1 / 4, 1 / 2), 1.05  # a stage ends a little late

Cut = tuple[Forecaster, list[Standing]]  # with the later checkpoints, each as closely as it was rated


def standing(row: dict[str, str], prefix: str = "") -> Standing:
    fields = {"iteration": int(row["iteration"]), "train_seconds": float(row["seconds"]), "ladder": "v1"}
    if row[prefix + "elo"]:
        elo, margin = float(row[prefix + "elo"]), float(row[prefix + "margin"])
        fields |= {"elo": elo, "elo_low": elo - margin, "elo_high": elo + margin, "rated_games": 1}
    return Standing(row["run"], **fields)


def cuts(share: float) -> Iterator[Cut]:
    with RUNS.open() as file:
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


def ratings() -> None:
    rows = (
        [each or "plain", f"{coverage(2000, **each):.1%}", f"{1 - verdicts(0, 3000, **each)['close']:.1%}"]
        for each in CONDITIONS
    )
    print_table(["conditions", "95% intervals that hold the truth", "equal players called different"], *rows)
    print(f"A true lead of 50 Elo is found in {verdicts(50, 2000)['stronger']:.1%} of tests.")
    print(f"--until stops {false_stops(2000):.1%} of the runs that only equal their target.")


def placement(players: int = 200) -> None:
    """Each player is rated by itself, on 21 rungs that are 200 Elo apart."""
    rng, found = np.random.default_rng(0), []
    for seed, elo in enumerate(rng.uniform(0, 4000, players)):
        with tempfile.TemporaryDirectory() as folder:
            arena = SimulatedArena(Registry(folder), use_devices("cpu"), [elo], seed, rungs=range(0, 4001, 200))
            games, rating = arena.rate(arena.run, Goal(precision=60)), arena.ratings[arena.run[0]]
            found.append((games, rating.low <= elo <= rating.high))
    print(
        "Placing a player within 60 Elo takes {:.0f} games, and holds the truth for {:.1%}.".format(
            *np.mean(found, axis=0)
        )
    )


def sweeps() -> None:
    """Each variant's seeds differ with a deviation of 50 Elo."""
    rows = []
    for truths, seeds in (([0, 0], 3), ([0, 0], 10), ([0] * 10, 3), ([100, 0], 3), ([100, 0], 10), ([200, 0, 0], 3)):
        rng = np.random.default_rng(0)
        named = np.mean([simulated_sweep(rng, truths, [50] * len(truths), seeds)[0].is_decided for _ in range(2000)])
        rows.append([truths, seeds, f"{named:.1%}"])
    print_table(["true Elo of each variant", "seeds", "a winner is named"], *rows)
    named = np.mean([finds_a_winner_by_looking_again(rng, [50, 50], 30) for _ in range(1000)])
    print(f"With a verdict after each seed up to 30, one of two equals is named in {named:.1%}.")


def forecasts() -> None:
    found = Counter(at_the_end(cut) for share in SHARES for cut in cuts(share))
    print(f"The last rating of each run, against its forecast's 80% range: {dict(found)}")


if __name__ == "__main__":
    for part in (ratings, placement, sweeps, forecasts):
        part()
