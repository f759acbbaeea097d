"""Killing a training command again and again. The tests and benchmarks/kill_soak.py share it."""

import subprocess
import time


def kill_once(command, home, rng, longest, aim=None):
    """SIGKILL up to `longest` seconds after it has compiled. With `aim`, only once it writes to that folder again."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        said = []
        for line in process.stderr:
            said.append(line)
            if line.startswith("Memory:"):
                break
        time.sleep(rng.uniform(0, longest))
        left = half_written(home, aim)
        while aim and process.poll() is None and not half_written(home, aim) - left:
            time.sleep(0.0005)
        process.kill()
        said += process.stderr
    assert process.returncode == -9, f"It ended before the kill: {''.join(said)}"
    assert not any("Warning: " in line and "damaged" in line for line in said), said


def half_written(home, folder="*"):
    found = set()
    for path in home.glob(f"runs/*/{folder}/*.partial"):
        try:
            found.add((path, path.stat().st_mtime_ns))
        except FileNotFoundError:
            continue
    return found
