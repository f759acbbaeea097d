"""The Runner interface: what is the same for all algorithms. It holds a learner's state on devices, and steps it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from zero.errors import ZeroError
from zero.networks.network import Network
from zero.storage.manifest import Cost, Size
from zero.storage.recipe import NetworkSpec
from zero.storage.weights import Arrays
from zero.trainer.algorithms.learner import Learner

if TYPE_CHECKING:
    from zero.trainer.runner.memory import Memory


class Played(NamedTuple):
    """Consecutive moves in one actor's games. The arrays are [moves, slots]."""

    moves: np.ndarray
    done: np.ndarray  # bool, whether the move ended its game
    capped: np.ndarray  # bool, see `Game.capped`
    rewards: np.ndarray  # seat 0's
    actor: int = 0  # each asynchronous worker has slots of its own


class StepReport(NamedTuple):
    played: Sequence[Played]
    losses: Sequence[Mapping[str, float]]  # an entry for each update
    measures: Sequence[Mapping[str, float]] = ()  # other metrics; an iteration has the mean of each
    is_step: bool = True  # false if it has only waited for workers
    workers: Sequence[str] = ()  # the kind of device of each

    @property
    def games(self) -> int:
        return sum(int(each.done.sum()) for each in self.played)

    @property
    def positions(self) -> int:
        return sum(each.moves.size for each in self.played)


class Snapshot(NamedTuple):
    """A network as a checkpoint holds it."""

    network: NetworkSpec
    weights: Arrays


class Runner(ABC):
    """The loop calls `prepare`, then `begin` or `restore`, `step` until the budget is spent, and at last `close`."""

    failure: ZeroError | None = None  # why it cannot go on, though its state is sound: the loop saves, and raises it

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

    def grow(self, size: Size, rating: bool) -> None:
        """Keep what was learned, and the games and the buffer. Raises OutOfMemory, with nothing changed."""
        raise NotImplementedError("Its learner does not grow.")

    def iterations(self, steps: int, games: float) -> float:
        """How many iterations so many of its steps and finished games amount to."""
        return self.learner.iterations(steps, games)

    def add_own_cost(self, cost: Cost) -> Cost:
        """For a runner that spends something besides time and games."""
        return cost

    @abstractmethod
    def snapshots(self) -> list[Snapshot]:
        """One for each learner."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    def conclude(self) -> None:  # noqa: B027
        """After the last step and the last save, unless something failed."""

    def close(self) -> None:  # noqa: B027
        """End any threads and processes."""
