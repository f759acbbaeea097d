"""Do an accelerator's settings learn as much from each position as a CPU's? Both train here, on the CPU.

    python benchmarks/accelerator_settings.py FOLDER GAME [--positions 400000] [--seed 0] [--cores 0] [KEY=VALUE...]

The two runs have the same network and search, and do not grow. KEY=VALUE changes the accelerator's settings.
"""

import argparse
import zlib
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

from commands import rating, zero
from zero.games.catalog import make_game
from zero.storage.manifest import Budget
from zero.trainer.plan.settings import resolve
from zero.trainer.plan.structure import structure_for

GAMES_AT_ONCE = {"cpu": 128, "gpu": 2048}  # on two cores, and on one card
FIXED_SIZE = {"max_blocks": 0, "max_channels": 0, "max_sims": 0}


def preset(name: str, platform: str) -> dict[str, Any]:
    game, device = make_game(name), SimpleNamespace(platform=platform, count=1)
    timings = {"worth_in_cores": lambda *_: 2, "games_at_once": lambda *_: GAMES_AT_ONCE[platform]}
    with mock.patch.multiple("zero.trainer.algorithms.capacity", **timings):
        settings = resolve("alphazero", game, device, Budget(), {}, {}, structure_for("alphazero", game, {}, None))
    return settings | FIXED_SIZE | {"precision": "float32" if platform == "cpu" else "bfloat16"}


def trained(given: argparse.Namespace, platform: str, changes: list[str]) -> str:
    settings = preset(given.game, platform) | dict(each.split("=") for each in changes)
    name = f"{platform}-{given.seed}-{zlib.crc32(repr(settings).encode()):08x}"
    iterations = given.positions // (int(settings["parallel_games"]) * settings["moves_per_iteration"])
    words = [f"--set={key}={value}" for key, value in settings.items()]
    words += ["--name", name, "--iterations", iterations, "--seed", given.seed, "--no-rate", "--cpu"]
    return zero(given.folder, "train", given.game, *words, cores=given.cores).result["agent"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("game")
    parser.add_argument("changes", nargs="*")
    parser.add_argument("--positions", type=int, default=400_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cores")
    given = parser.parse_intermixed_args()
    agents = trained(given, "gpu", given.changes), trained(given, "cpu", [])
    match = zero(given.folder, "match", *agents, "--games", 200, "--sims", 16, "--seed", 0, cores=given.cores).result
    print(f"{given.game}: the accelerator's settings lead by {rating(match)} Elo.", *given.changes)
