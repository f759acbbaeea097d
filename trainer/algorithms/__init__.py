"""Learners, one file each. The loop owns budgets, logging, checkpoints, signals and resume for all of them."""

import msgspec

from zero.devices import Devices
from zero.errors import UsageError, suggest
from zero.games.catalog import make_game
from zero.games.game import Game
from zero.manifest import Origin
from zero.trainer.algorithms.algorithm import Algorithm
from zero.trainer.algorithms.alphazero import AlphaZero

ALGORITHMS: dict[str, type[Algorithm]] = {"alphazero": AlphaZero}


def algorithm_name(text: str) -> str:
    if (name := text.strip().lower()) not in ALGORITHMS:
        raise UsageError(f"Unknown algorithm {text!r}. {suggest(text, ALGORITHMS)}")
    return name


def check_can_learn(algorithm: str, game: Game) -> None:
    if objection := ALGORITHMS[algorithm].objection(game):
        able = [f"--algo {name}" for name, learner in ALGORITHMS.items() if not learner.objection(game)]
        advice = f"Use {' or '.join(able)}." if able else "No learner in this zero can."
        raise UsageError(f"{algorithm} cannot learn {game.name}: {objection}. {advice}")


def make_algorithm(origin: Origin, devices: Devices) -> Algorithm:
    """It runs any user's code that `origin` names, so that must be `Plan.located`."""
    learner = ALGORITHMS[algorithm_name(origin.algorithm)]
    return learner(make_game(origin.game), msgspec.convert(origin.config, learner.Settings), devices, origin.seed)
