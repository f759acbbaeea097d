"""The plain runner: one learner that plays its own games, on the devices of this process."""

from pathlib import Path
from typing import Any, final

import jax

from zero.networks.network import Network
from zero.storage.manifest import Size
from zero.storage.weights import to_arrays
from zero.trainer.algorithms.learner import Learner
from zero.trainer.runner import Runner, Snapshot, StepReport, memory, shards
from zero.trainer.runner.compiled import CompiledLearner


class OneLearnerRunner(Runner):
    """Holds and saves the state of one learner. A subclass says how a step is made."""

    def __init__(self, compiled: CompiledLearner) -> None:
        self.compiled = compiled
        self._state: Any = None

    @property
    def learner(self) -> Learner:
        return self.compiled.learner

    def begin(self, network: Network | None = None, opponents: tuple[Network | None, ...] = ()) -> None:
        self._state = self.compiled.init(network, opponents)

    def grow(self, size: Size, rating: bool) -> None:
        memory.checked(larger := self.compiled.resized(size), rating)
        with memory.explained(larger):
            self._move_to(larger)

    def restore(self, folder: Path) -> None:
        self._state = shards.restore(folder, self.compiled.template())

    def snapshots(self) -> list[Snapshot]:
        return [Snapshot(self.learner.network_spec, to_arrays(self.learner.agent(self._state)))]

    def save(self, folder: Path) -> None:
        shards.save(folder, self.compiled.devices, self._state)

    def _move_to(self, larger: CompiledLearner) -> None:
        self._state, self.compiled = jax.block_until_ready(larger.take_over(self._state, self.learner.size)), larger


@final
class LocalRunner(OneLearnerRunner):
    def prepare(self, rating: bool) -> memory.Memory:
        return memory.checked(self.compiled, rating)

    def step(self, step: int, progress: float) -> StepReport:
        self._state, report = self.compiled.step(self._state, step, progress)
        return report
