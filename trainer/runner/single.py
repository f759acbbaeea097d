"""What the runners share that hold one learner on one host, and make its moves in a way of their own."""

from pathlib import Path
from typing import Any

from zero.networks.network import Network
from zero.storage.weights import Arrays, to_arrays
from zero.trainer.algorithms.learner import Learner
from zero.trainer.runner import Runner, memory, shards
from zero.trainer.runner.compiled import CompiledLearner


class SingleHostRunner(Runner):
    def __init__(self, compiled: CompiledLearner) -> None:
        self.compiled = compiled
        self._state: Any = None

    @property
    def learners(self) -> list[Learner]:
        return [self.compiled.learner]

    def prepare(self, rating: bool) -> memory.Memory:
        return memory.checked_for_updates([self.compiled], rating)

    def begin(self, network: Network | None = None, opponents: tuple[Network | None, ...] = ()) -> None:
        self._state = self.compiled.init(network, opponents)

    def restore(self, folder: Path) -> None:
        self._state = shards.restore(folder, self.compiled.template())

    def weights(self, member: int = 0) -> Arrays:
        return to_arrays(self._state.network)

    def save(self, folder: Path) -> None:
        shards.save(folder, self.compiled.devices, self._state)
