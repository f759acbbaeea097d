"""Time `zero ls` and a refit with 10,000 checkpoints and a million games, all in one pool of 1,000 players.

PYTHONPATH=tests python benchmarks/registry_speed.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from helpers import add_run
from simulation import simulate
from zero.arena.arena import Arena
from zero.games.catalog import make_game
from zero.players.spec import CheckpointSpec
from zero.registry import Registry
from zero.registry.records import PlayedGame
from zero.runtime.devices import use_devices

RUNS, CHECKPOINTS, PLAYERS, PAIRINGS, PAIRS = 200, 50, 1000, 62_500, 8


def fill(registry: Registry) -> Arena:
    checkpoints = [
        each for n in range(RUNS) for each in add_run(registry, f"run-{n}", iterations=range(1, CHECKPOINTS + 1))
    ]
    arena = Arena(registry, make_game("connect4"), use_devices("cpu"))
    rated = [CheckpointSpec(each) for each in checkpoints[9::10][len(arena.anchors) :]]
    ids = np.array(arena.anchors + arena.pool.enter(rated))
    rng = np.random.default_rng(0)
    first = rng.integers(PLAYERS, size=PAIRINGS)
    pairings = ids[np.stack([first, (first + rng.integers(1, PLAYERS, PAIRINGS)) % PLAYERS], axis=1)]
    games = simulate(rng.normal(0, 300, ids.max() + 1), pairings, PAIRS, rng, first_move=50, draws=0.2)
    order = rng.permutation(len(games.first))
    for part in np.array_split(order, 20):
        rows = zip(*(column[part].tolist() for column in games), strict=True)
        played = (PlayedGame((a, b), n, "4 4 3 5", "1 2 " * 14, (2 * s - 1, 1 - 2 * s), "rules") for a, b, s, n in rows)
        arena.rating_list.add_games(list(played))
    return arena


def report(what: str, work: Callable[[], object]) -> None:
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    print(f"{what}: median {statistics.median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        arena = fill(Registry(home))
        report("refit, from reading the games to storing the ratings", arena.rating_list.refit)
        rated = sum(rating.elo is not None for rating in arena.rating_list.ratings.values())
        checkpoints = len(arena.registry.runs.checkpoints())
        print(f"{checkpoints:,} checkpoints, {len(arena.rating_list.games.first):,} games, {rated:,} players rated")
        for flags in ([], ["--json"], ["--all"], ["--reach", "300"]):
            command = [sys.executable, "-m", "zero", "ls", *flags, "--home", home]
            report(" ".join(["zero ls", *flags]), partial(subprocess.check_call, command, stdout=subprocess.DEVNULL))
