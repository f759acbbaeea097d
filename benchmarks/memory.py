"""Peak memory of whole commands, beside the estimate that each printed. Linux only.

python benchmarks/memory.py [flat] [large] [preset]
"""

import os
import re
import subprocess
import sys
import tempfile

from zero.registry import Registry

LARGE = "network=resnet blocks=5 channels=128 batch_size=1024 parallel_games=1024 sims=32 games_per_iteration=102400"
PARTS = {
    "flat": [
        ("connect4 --no-rate --iterations 1", "games_per_iteration=200"),  # fills the compilation cache
        ("connect4 --no-rate --iterations 2", "games_per_iteration=200"),
        ("connect4 --no-rate --iterations 2", "games_per_iteration=2000"),
        ("connect4 --no-rate --iterations 100", "games_per_iteration=80"),
    ],
    "large": [("caro --no-rate --for 4m", LARGE)],
    "preset": [("go9 --iterations 140", "")],  # the largest of the usual presets, with rating, until its buffer is full
}

if __name__ == "__main__":
    cache = tempfile.TemporaryDirectory()  # empty, since compiling takes memory too
    os.environ["XDG_CACHE_HOME"] = cache.name
    for words, settings in (run for part in sys.argv[1:] or PARTS for run in PARTS[part]):
        with tempfile.TemporaryDirectory() as home:
            command = [sys.executable, "-m", "zero", "train", *words.split(), "--home", home]
            command += [f"--set={each}" for each in settings.split()]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
            said = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0, said
            last = Registry(home).runs.checkpoints()[-1]
        estimate, cost = re.search(r"about (.*?) of", said)[1], last.cost
        filled = cost.positions / last.run.origin.config["replay_size"]
        print(
            f"{words} {settings}: {usage.ru_maxrss * 1024 / 1e9:.2f} GB (estimate {estimate}); "
            f"{cost.games:,} games, {cost.positions:,} positions, {filled:.2f} of the buffer.",
            flush=True,
        )
