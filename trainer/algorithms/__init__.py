"""Learners, one file each. The loop owns budgets, logging, checkpoints, signals and resume for all of them."""

import msgspec

from zero.devices import Devices
from zero.errors import UsageError, suggest
from zero.games.catalog import make_game
from zero.games.game import Game
from zero.manifest import Origin
from zero.trainer.algorithms.a2c import A2C
from zero.trainer.algorithms.algorithm import Algorithm
from zero.trainer.algorithms.alphazero import AlphaZero
from zero.trainer.algorithms.dqn import DQN
from zero.trainer.algorithms.muzero import MuZero
from zero.trainer.algorithms.ppo import PPO

ALGORITHMS: dict[str, type[Algorithm]] = {"alphazero": AlphaZero, "muzero": MuZero, "ppo": PPO, "a2c": A2C, "dqn": DQN}


def algorithm_name(text: str) -> str:
    if (name := text.strip().lower()) not in ALGORITHMS:
        raise UsageError(f"Unknown algorithm {text!r}. {suggest(text, ALGORITHMS)}")
    return name


def check_can_learn(algorithm: str, game: Game) -> None:
    if objection := ALGORITHMS[algorithm].objection(game):
        able = ", ".join(name for name, learner in ALGORITHMS.items() if not learner.objection(game))
        raise UsageError(f"{algorithm} cannot learn {game.name}: {objection}. These can, with --algo: {able}.")


def make_algorithm(origin: Origin, devices: Devices) -> Algorithm:
    """It runs any user's code that `origin` names, so that must be `Plan.located`."""
    learner = ALGORITHMS[algorithm_name(origin.algorithm)]
    settings = msgspec.convert(origin.config, learner.Settings)
    return learner(make_game(origin.game), settings, devices, origin.seed, origin.opponents)
