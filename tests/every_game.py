"""Go through a library's own list. Each game must pass `zero check` and trace a learner's first state, or be refused.

python tests/every_game.py pgx|openspiel|pettingzoo|gym [--only NAME...]

Atari's hundreds of games, which take minutes each, are tried only when --only names them.
"""

import argparse
import sys
from collections import Counter

import jax

from helpers import compiled_learner
from zero.errors import BrokenCode, UsageError
from zero.games.catalog import gym_tasks, library_games, make_game
from zero.games.checker import check_game
from zero.runtime.devices import use_devices
from zero.trainer.algorithms import suited_learner


def outcome(name: str) -> tuple[str, str]:
    try:
        game = make_game(name)
        faults = [each for each in check_game(game, games=4).faults if each.kind != "endless"]
    except UsageError as error:
        return "refused", str(error)
    except BrokenCode as error:
        return "BROKEN", error.problem
    for worker in getattr(game.rules, "workers", ()):
        worker.stop()
    if faults:
        return "BROKEN", faults[0].problem
    algorithm = suited_learner(game)[0]
    learner = compiled_learner(algorithm, name, devices, 600)
    return f"works with {algorithm}", f"{sum(learner.state_bytes().values()) * devices.count / 1e6:.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--only", nargs="+")
    arguments = parser.parse_args()
    devices, counts = use_devices(), Counter[str]()
    for name in library_games(arguments.library):
        short = name.partition(":")[2]
        is_atari = arguments.library == "gym" and "ale_py" in str(gym_tasks()[short].entry_point)
        if short in arguments.only if arguments.only else not is_atari:
            kind, detail = outcome(name)
            counts[kind] += 1
            print(f"{name}: {kind}. {detail}", flush=True)
            jax.clear_caches()
    print(dict(counts))
    sys.exit("BROKEN" in counts)
