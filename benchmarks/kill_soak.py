"""SIGKILL one run again and again, and compare its final weights with those of a run that was left alone.

PYTHONPATH=tests python benchmarks/kill_soak.py [--kills 50] [--seed 0]
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from killing import half_written, kill_once
from zero.registry import Registry

ZERO = [sys.executable, "-m", "zero"]
SMALL = ["--set=channels=8", "--set=blocks=1", "--set=sims=4", "--set=parallel_games=32", "--set=replay_size=4096"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, torn = random.Random(arguments.seed), 0
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        iterations = str(8 * arguments.kills)
        train = [*ZERO, "train", "connect4", "--home", folder, "--no-rate", "--iterations", iterations, *SMALL]
        subprocess.run([*train, "--name", "calm"], check=True, capture_output=True)
        command, started = [*train, "--name", "killed", "--save-every", "0.05s"], time.monotonic()
        for number in range(arguments.kills):
            # Every other kill waits for a save, and some of those for one of the rarer checkpoints.
            aim = "checkpoints" if number % 4 == 1 and number < 24 else "resume" if number % 2 else None
            left = half_written(home)
            kill_once(command, home, rng, 0.6, aim)
            torn += bool(half_written(home) - left)
            assert Registry(home).runs.named("killed").status == "interrupted"
        subprocess.run(command, check=True, capture_output=True)
        wall = time.monotonic() - started
        subprocess.run([*ZERO, "doctor", "--home", folder], check=True, capture_output=True)
        calm, killed = sorted(Registry(home).runs.newest_checkpoints(), key=lambda each: each.name)
    same = (calm.sha256, calm.cost.games) == (killed.sha256, killed.cost.games)
    verdict = "the same" if same else "DIFFERENT"
    print(f"{arguments.kills} kills, {torn} of them within a save. {killed.name} is {verdict}.")
    print(f"{len(killed.cost.segments)} processes saved work: {killed.cost.seconds:.0f} s of training in {wall:.0f} s.")
    sys.exit(not same)
