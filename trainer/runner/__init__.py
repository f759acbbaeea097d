"""The Runner interface: what is the same for all algorithms. It holds a learner's state on devices, and steps it."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from zero.networks.network import Network
from zero.storage.manifest import Size
from zero.storage.weights import Arrays
from zero.trainer.algorithms.learner import Learner

if TYPE_CHECKING:
    from zero.trainer.runner.memory import Memory


class StepReport(NamedTuple):
    """The arrays are [moves in a step, slots]."""

    moves: np.ndarray
    done: np.ndarray  # bool, whether the move ended its game
    capped: np.ndarray  # bool, see `Game.capped`
    rewards: np.ndarray  # seat 0's
    losses: list[dict[str, float]]  # an entry for each update

    @property
    def games(self) -> int:
        return int(self.done.sum())

    @property
    def positions(self) -> int:
        return self.moves.size


class Runner(ABC):
    """The loop calls `prepare`, then `begin` or `restore`, and then `step` until the budget is spent."""

    @property
    @abstractmethod
    def learner(self) -> Learner:
        """At its present size."""

    @abstractmethod
    def prepare(self, rating: bool) -> "Memory":
        """Compile, and refuse what cannot fit in memory, with `rating` beside it or without."""

    @abstractmethod
    def begin(self, network: Network | None = None, opponents: tuple[Network | None, ...] = ()) -> None:
        """Make the first state. `network` replaces random weights."""

    @abstractmethod
    def restore(self, folder: Path) -> None:
        """Take up what `save` wrote, on however many devices. Raises ValueError if the files hold other arrays."""

    @abstractmethod
    def step(self, step: int, progress: float) -> StepReport:
        """Act, and then make the updates that those positions have paid for."""

    @abstractmethod
    def grow(self, size: Size, rating: bool) -> None:
        """Keep what was learned, and the games and the buffer. Raises OutOfMemory, with nothing changed."""

    @abstractmethod
    def weights(self) -> Arrays: ...

    @abstractmethod
    def save(self, folder: Path) -> None: ...
