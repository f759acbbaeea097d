"""Learners, one file each. The loop owns budgets, logging, checkpoints, signals and resume for all of them."""

from zero.errors import UsageError, suggest
from zero.trainer.algorithms.algorithm import Algorithm
from zero.trainer.algorithms.alphazero import AlphaZero

ALGORITHMS: dict[str, type[Algorithm]] = {"alphazero": AlphaZero}


def algorithm_name(text: str) -> str:
    if (name := text.strip().lower()) not in ALGORITHMS:
        raise UsageError(f"Unknown algorithm {text!r}. {suggest(text, ALGORITHMS)}")
    return name
