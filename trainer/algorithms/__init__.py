"""Learners, one file each. Runners put them on devices, and the loop owns budgets, checkpoints and resume."""

from zero.errors import UsageError, suggest
from zero.games.game import Game
from zero.trainer.algorithms.a2c import A2C, A3C
from zero.trainer.algorithms.alphazero import AlphaZero
from zero.trainer.algorithms.dqn import DQN
from zero.trainer.algorithms.learner import Learner
from zero.trainer.algorithms.mmd import MMD
from zero.trainer.algorithms.muzero import MuZero
from zero.trainer.algorithms.ppo import PPO

LEARNERS: dict[str, type[Learner]] = {
    "alphazero": AlphaZero,
    "muzero": MuZero,
    "mmd": MMD,
    "ppo": PPO,
    "a2c": A2C,
    "a3c": A3C,
    "dqn": DQN,
}


def algorithm_name(text: str) -> str:
    if (name := text.strip().lower()) not in LEARNERS:
        raise UsageError(f"Unknown algorithm {text!r}. {suggest(text, LEARNERS)}")
    return name


def suited_learner(game: Game) -> tuple[str, str]:
    """The learner for a run that names none, and the reason."""
    if game.hidden_information and game.seats > 1:
        return "mmd", "seats choose at once" if game.simultaneous else "the game has hidden information"
    if problem := AlphaZero.why_unsuitable(game):
        return "ppo", f"alphazero cannot learn this game: {problem}"
    return "alphazero", "nothing in the game is hidden from search"


def check_can_learn(algorithm: str, game: Game) -> None:
    if problem := LEARNERS[algorithm].why_unsuitable(game):
        able = ", ".join(name for name, learner in LEARNERS.items() if not learner.why_unsuitable(game))
        raise UsageError(f"{algorithm} cannot learn {game.name}: {problem}. These can, with --algo: {able}.")
