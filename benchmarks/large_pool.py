"""How the arena's cost grows with its pool.

python benchmarks/large_pool.py GAME

A run keeps a checkpoint at each of 200 short iterations. Pools of them then play without search, so that the arena's
own work shows. It runs on earlier code too.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import zero
from zero.players import loading

SIZES = (50, 200)
SETTINGS = {"sims": 4, "moves_per_iteration": 2, "replay_size": 4096}


def main(game: str, folder: Path) -> None:
    with mock.patch("zero.trainer.saving.cadence.next_checkpoint", lambda iteration: iteration + 1):
        zero.train(game, iterations=max(SIZES) + 10, settings=SETTINGS, rate=False, quiet=True, home=folder / "run")
    for size in (5, *SIZES):  # the first compiles
        home, started = shutil.copytree(folder / "run", folder / str(size)), time.monotonic()
        with mock.patch.object(loading, "load_checkpoint", wraps=loading.load_checkpoint) as loads:
            zero.run_arena(game, f"latest:{size}", games=64 * size, sims=0, seed=0, home=home)
        print(f"{size} players, {64 * size} games: {time.monotonic() - started:.0f} s, {loads.call_count} loads")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
