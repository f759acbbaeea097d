"""Measure the fit, the schedule and the sequential test on made-up games whose truth is known.

PYTHONPATH=tests python benchmarks/rating_simulations.py
"""

import tempfile
from pathlib import Path

import numpy as np

from simulation import CONDITIONS, SimulatedArena, chain, coverage, coverage_with_seats, false_stops, verdicts
from zero.arena.schedule.goal import Goal
from zero.registry import Registry
from zero.runtime.devices import use_devices

SEEDS = 8
GAMES = 3000


def schedule_against_round_robin() -> None:
    """The round robin gets twice the games, and spends them on the checkpoints and the anchor alone."""
    planned, plain, plain_games = [], [], 0
    for seed in range(SEEDS):
        with tempfile.TemporaryDirectory() as folder:
            elos = np.linspace(100, 2100, 20)
            ours, theirs = (
                SimulatedArena(Registry(Path(folder, name)), use_devices("cpu"), elos, seed) for name in "ab"
            )
            ours.rate(ours.run, Goal(precision=1), GAMES)
            planned.append((ours.error(), ours.mean_interval()))
            plain_games = 0
            while plain_games < 2 * GAMES:
                plain_games += theirs.round_robin([theirs.anchors[0], *theirs.run])
            plain.append((theirs.error(), theirs.mean_interval()))
    for name, games, found in (("schedule", GAMES, planned), ("round robin", plain_games, plain)):
        error, interval = np.sqrt(np.mean(np.square(found), axis=0))
        print(f"{name}: {games} games, true error {error:.0f} Elo, intervals ±{interval:.0f}")


def placement(players: int = 400) -> None:
    """Each player is rated by itself, on 21 rungs that are 200 Elo apart."""
    rng, found = np.random.default_rng(0), []
    for seed, elo in enumerate(rng.uniform(0, 4000, players)):
        with tempfile.TemporaryDirectory() as folder:
            arena = SimulatedArena(Registry(folder), use_devices("cpu"), [elo], seed, rungs=range(0, 4001, 200))
            games, rating = arena.rate(arena.run, Goal(precision=60)), arena.ratings[arena.run[0]]
            found.append((games, rating.low <= elo <= rating.high))
    print("placement within 60 Elo: {:.0f} games, coverage {:.1%}".format(*np.mean(found, axis=0)))


if __name__ == "__main__":
    for conditions in CONDITIONS:
        print(f"coverage {conditions}: {coverage(2000, **conditions):.1%}")
    for seats in (3, 5):
        print("coverage with {} seats: {:.1%}, mean error {:.1f} Elo".format(seats, *coverage_with_seats(seats, 2000)))
    rng = np.random.default_rng(0)
    for step, players in ((100.0, 30), (0.0, 50)):
        ends = [chain(step, players, rng)[-1].elo for _ in range(200)]
        print(f"end of {players} players {step:g} apart: mean {np.mean(ends):.0f}, deviation {np.std(ends):.0f}")
    for conditions in CONDITIONS:
        print(f"equal players called different {conditions}: {1 - verdicts(0, 3000, **conditions)['close']:.1%}")
    print(f"a lead of 50 found: {verdicts(50, 2000)['stronger']:.1%}")
    schedule_against_round_robin()
    placement()
    print(f"runs that --until stops falsely: {false_stops(2000):.1%}")
