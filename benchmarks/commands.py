"""Running `zero` as a user would, in a home and a compilation cache of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple


class Finished(NamedTuple):
    result: Any  # what it printed as JSON
    seconds: float  # of wall time
    peak_gigabytes: float


def zero(
    folder: Path, *words: object, cores: str | None = None, cache: str = "cache", code: Path | None = None
) -> Finished:
    """`cores` pins it, as `taskset` takes them. `code` is another checkout to run in place of this one."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [*["taskset", "-c", cores or ""] * bool(cores), sys.executable, "-m", "zero", *map(str, words), "--json"]
    places = {"ZERO_HOME": folder / "home", "XDG_CACHE_HOME": folder / cache} | ({"PYTHONPATH": code} if code else {})
    environment, started = os.environ | {key: str(path.absolute()) for key, path in places.items()}, time.monotonic()
    print("$ zero", *words, file=sys.stderr, flush=True)
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{output.decode()}That command failed, in {folder}.")
    return Finished(json.loads(output), time.monotonic() - started, usage.ru_maxrss * 1024 / 1e9)


def rating(row: dict[str, Any], name: str = "elo") -> str:
    return "" if row[name] is None else f"{row[name]:.0f} ±{row[f'{name}_high'] - row[name]:.0f}"


def print_table(*rows: list[object]) -> None:
    """As Markdown. The first row has the titles."""
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
