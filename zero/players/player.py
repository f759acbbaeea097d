"""The Player interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from zero.games.batch import History
from zero.games.game import Game, State
from zero.search.summary import TreeSummary

RESIGN = -1  # in place of a move
MOST_PROCESSES = 8  # of one engine or bot


class Choice(NamedTuple):
    move: Any  # [batch]
    value: Any  # [batch], the mover's expected return; NaN if the player does not say
    policy: Any  # [batch, moves]
    tree: TreeSummary | None = None  # if it searched

    @staticmethod
    def of_moves(game: Game, moves: np.ndarray) -> "Choice":
        """The choice of a player that reports only its moves."""
        policy = moves[:, None] == np.arange(game.num_moves)
        return Choice(moves, np.full(len(moves), np.nan), policy.astype(np.float32))


class Player(ABC):
    stochastic: bool  # it may answer the same position differently
    samples = False  # its policy holds the very chances with which it plays each move
    batch_size: int  # how many positions it evaluates in the time of one
    memory = 0  # bytes of weights that it holds

    @abstractmethod
    def act(self, game: Game, states: State, histories: Sequence[History], rng: np.random.Generator) -> Choice:
        """A move for each of a batch of live games, given as NumPy states and as how they came about."""

    def close(self) -> None:  # noqa: B027
        """Release any outside processes."""
