"""Train the same seeded runs with this checkout and with an earlier commit, and compare their weights and times.

git worktree add ../release 24034a3
python benchmarks/versus_release.py ../release [--rounds 3] [--only NAME...]

Both use the earlier commit's presets. They take turns, so that a busy spell of the machine slows both alike.
The exit status is 1 if any weights differ.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import msgspec

from zero.trainer.algorithms import LEARNERS

HERE = Path(__file__).absolute().parents[1]
RUNS = {
    "connect4": "connect4 --iterations 8",
    "caro": "caro --iterations 6",
    "go9": "go9 --iterations 5",
    "muzero": "connect4 --algo muzero --iterations 8",
    "ppo": "connect4 --algo ppo --iterations 12",
    "a2c": "connect4 --algo a2c --iterations 24",
    "dqn": "connect4 --algo dqn --iterations 8",
    "jax-game": "examples/boxes_jax.py:Boxes --iterations 24",
    "python-game": "examples/boxes.py:Boxes --iterations 6",
}


class Trained(NamedTuple):
    sha256: str
    seconds: float
    flags: str  # that give this checkout the same settings, with newer ones at their defaults


def train(checkout: Path, words: str, cache: Path) -> Trained:
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "zero", "train", *words.split(), "--no-rate", "--json", "--home", home]
        environment = os.environ | {"PYTHONPATH": str(checkout), "XDG_CACHE_HOME": str(cache)}
        done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{words} failed in {checkout}:\n{done.stderr}")
        manifest = json.loads(max(Path(home).glob("runs/*/checkpoints/*/manifest.json")).read_bytes())
    settings = msgspec.convert(manifest["run"]["config"], LEARNERS[manifest["run"]["algorithm"]].Settings)
    flags = " ".join(f"--set {key}={value}" for key, value in msgspec.structs.asdict(settings).items())
    return Trained(manifest["sha256"], json.loads(done.stdout)["train_seconds"], flags)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=lambda text: Path(text).absolute())
    parser.add_argument("--rounds", type=int, default=3, help="with a warm cache, after one with an empty cache")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=RUNS)
    arguments = parser.parse_args()
    all_same = True
    for name in arguments.only:
        results: dict[Path, list[Trained]] = {arguments.release: [], HERE: []}
        with tempfile.TemporaryDirectory() as caches:
            for number in range(1 + arguments.rounds):
                for checkout in list(results)[:: (-1) ** number]:
                    words = f"{RUNS[name]} {results[arguments.release][0].flags}" if checkout == HERE else RUNS[name]
                    results[checkout].append(train(checkout, words, Path(caches, str(checkout == HERE))))
        all_same &= (same := len({run.sha256 for each in results.values() for run in each}) == 1)
        (old_cold, *old), (new_cold, *new) = ([run.seconds for run in each] for each in results.values())
        print(
            f"{name}: {'the same' if same else 'DIFFERENT'} weights. "
            f"Cold: {old_cold:.1f} s then, {new_cold:.1f} s now. "
            f"Warm: {statistics.median(old):.1f} s then, {statistics.median(new):.1f} s now.",
            flush=True,
        )
    sys.exit(not all_same)
