"""`--dry-run` beside the run that follows it.

python benchmarks/forecast.py ["GAME FLAGS"...]
"""

import json
import subprocess
import sys
import tempfile

RUNS = ["caro --for 1m", "go9 --iterations 20", "caro --iterations 2 --set games_per_iteration=500"]

if __name__ == "__main__":
    for words in sys.argv[1:] or RUNS:
        with tempfile.TemporaryDirectory() as home:
            command = [sys.executable, "-m", "zero", "train", *words.split(), "--no-rate", "--json", "--home", home]
            said, done = (
                json.loads(subprocess.run(command + more, check=True, capture_output=True).stdout)
                for more in (["--dry-run"], [])
            )
        print(
            f"{words}: forecast {said['iterations']} iterations in {said['train_seconds']:.0f} s; "
            f"it made {done['iteration']} in {done['train_seconds']:.0f} s.",
            flush=True,
        )
