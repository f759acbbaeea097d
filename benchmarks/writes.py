"""What a command writes, to files of any kind, and what its home holds at the end. For Linux.

python benchmarks/writes.py train caro --for 6m --save-every 1m
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from zero.storage.folders import format_size, size

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        before = psutil.Process().io_counters().write_chars  # it takes in those of children that have ended
        subprocess.run([sys.executable, "-m", "zero", *sys.argv[1:], "--home", home], check=True)
        written = psutil.Process().io_counters().write_chars - before
        states = " and ".join(format_size(size(each)) for each in sorted(Path(home).glob("runs/*/resume/*")))
        print(
            f"Wrote {format_size(written)}. The home takes {format_size(size(Path(home)))}; its resume states {states}."
        )
