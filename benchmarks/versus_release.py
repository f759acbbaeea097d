"""Train the same seeded runs with this checkout and with an earlier commit, and compare their weights and times.

git worktree add ../release 24034a3
python benchmarks/versus_release.py ../release [--rounds 3] [--only NAME...]

The two take turns, so that a busy spell of the machine slows both alike. The exit status is 1 if any weights differ.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).absolute().parents[1]
RUNS = {  # at the sizes that the first release chose for the default budget
    "connect4": "connect4 --iterations 8 --set blocks=2 --set sims=8",
    "caro": "caro --iterations 6 --set blocks=3 --set sims=8",
    "go9": "go9 --iterations 5 --set blocks=4 --set sims=8",
    "muzero": "connect4 --algo muzero --iterations 8",
    "ppo": "connect4 --algo ppo --iterations 12",
    "a2c": "connect4 --algo a2c --iterations 24",
    "dqn": "connect4 --algo dqn --iterations 8",
    "jax-game": "examples/boxes_jax.py:Boxes --iterations 24",
    "python-game": "examples/boxes.py:Boxes --iterations 6",
}


def train(checkout: Path, words: str, cache: Path) -> tuple[str, float]:
    """The last checkpoint's SHA-256, and its training time."""
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "zero", "train", *words.split(), "--no-rate", "--json", "--home", home]
        environment = os.environ | {"PYTHONPATH": str(checkout), "XDG_CACHE_HOME": str(cache)}
        done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{words} failed in {checkout}:\n{done.stderr}")
        manifest = max(Path(home).glob("runs/*/checkpoints/*/manifest.json"))
        return json.loads(manifest.read_bytes())["sha256"], json.loads(done.stdout)["train_seconds"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=lambda text: Path(text).absolute())
    parser.add_argument("--rounds", type=int, default=3, help="with a warm cache, after one with an empty cache")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=RUNS)
    arguments = parser.parse_args()
    all_same = True
    for name in arguments.only:
        results: dict[Path, list[tuple[str, float]]] = {arguments.release: [], HERE: []}
        with tempfile.TemporaryDirectory() as caches:
            for number in range(1 + arguments.rounds):
                for checkout in list(results)[:: (-1) ** number]:
                    results[checkout].append(train(checkout, RUNS[name], Path(caches, str(checkout == HERE))))
        all_same &= (same := len({sha for each in results.values() for sha, _ in each}) == 1)
        (old_cold, *old), (new_cold, *new) = ([seconds for _, seconds in each] for each in results.values())
        print(
            f"{name}: {'the same' if same else 'DIFFERENT'} weights. "
            f"Cold: {old_cold:.1f} s then, {new_cold:.1f} s now. "
            f"Warm: {statistics.median(old):.1f} s then, {statistics.median(new):.1f} s now.",
            flush=True,
        )
    sys.exit(not all_same)
