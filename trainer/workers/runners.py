"""The runners whose moves are made by workers, which send either trajectories or gradients."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import final

import jax
import numpy as np

from zero.errors import ZeroError
from zero.runtime import usercode
from zero.storage.manifest import Size
from zero.trainer.algorithms.learner import LearnerState
from zero.trainer.runner import StepReport, memory, shards
from zero.trainer.runner.compiled import CompiledLearner, as_floats
from zero.trainer.runner.local import OneLearnerRunner
from zero.trainer.runner.spec import LearnerSpec
from zero.trainer.workers.episodes import EpisodeQueue
from zero.trainer.workers.messages import Job, from_records, own_build, pack, read_records, unpack
from zero.trainer.workers.pool import Weights, WorkerPool


class WorkerRunner(OneLearnerRunner):
    def __init__(
        self, spec: LearnerSpec, compiled: CompiledLearner, workers: int | str, warn: Callable[[str], None]
    ) -> None:
        """`workers` is how many to start here, or the address of a scheduler."""
        super().__init__(compiled)
        self._spec, self._workers, self._warn, self._open = spec, workers, warn, ExitStack()
        self._updates, self._packed = 0, Weights(b"", -1)

    def prepare(self, rating: bool) -> memory.Memory:
        from zero.trainer.workers import cluster

        asked, limit = self._workers, self.compiled.settings.staleness_limit
        connected = self._open.enter_context(cluster.local(asked) if isinstance(asked, int) else cluster.joined(asked))
        self._pool = WorkerPool(connected, self._job(), limit, self._warn)
        # Workers compile while the learner does. Any weights will do for that.
        like = self.compiled.template()
        zeros = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), (like.network, like.opponents))
        self._pool.introduce(Weights(pack(zeros), 0))
        return memory.checked_for_updates([self.compiled], rating)

    def step(self, step: int, progress: float) -> StepReport:
        try:
            report = self._learn(step, progress)
            self._pool.dispatch(self._weights, progress)
        except ZeroError as error:
            self.failure, report = error, StepReport([], [], is_step=False)
        if not report.is_step:
            self._pool.wait()
        measures = [*report.measures, *self._pool.take_measures()]
        return report._replace(measures=measures, workers=self._pool.devices)

    def close(self) -> None:
        self._open.close()

    @abstractmethod
    def _learn(self, step: int, progress: float) -> StepReport:
        """From what has been delivered, without waiting."""

    def _weights(self) -> Weights:
        if self._packed.updates != self._updates:
            self._packed = Weights(pack((self._state.network, self._state.opponents)), self._updates)
        return self._packed

    def _job(self) -> Job:
        settings, changes = self.compiled.settings, {}
        if not self.learner.asynchronous:  # a worker that only plays has fewer games, and needs no replay buffer
            changes = {"parallel_games": min(settings.worker_games, settings.parallel_games), "replay_size": 1}
        spec = self._spec.at_size_of(self.compiled, **changes)
        return Job(spec, usercode.files_of(*spec.code), self.compiled.game.fingerprint, own_build())


@final
class GradientRunner(WorkerRunner):
    """A step applies one worker's gradient. All share the optimiser's statistics."""

    def _learn(self, step: int, progress: float) -> StepReport:
        if (delivery := next(self._pool.deliveries(self._updates), None)) is None:
            return StepReport([], [], is_step=False)
        gradients = unpack(delivery.result.gradients, self._state.network)
        self._state, self._updates = self.compiled.apply(self._state, gradients, step, progress), self._updates + 1
        return StepReport([delivery.played], [delivery.result.losses], [{"staleness": delivery.staleness}])


@final
class TrajectoryRunner(WorkerRunner):
    """A step puts a step's moves into each slot of the buffer, and makes the updates that those have paid for."""

    _newest: int | None = None  # the last step that this process has made

    def grow(self, size: Size, rating: bool) -> None:
        memory.checked_for_updates([larger := self.compiled.resized(size)], rating)
        with memory.explained(larger):
            self._move_to(larger)
        self._pool.job, self._packed = self._job(), Weights(b"", -1)

    def save(self, folder: Path) -> None:
        """The games that fill the buffer are not in the state, so whatever goes on from it starts others."""
        state = self._state if self._newest is None else self._with_games_cut(self._newest)
        shards.save(folder, self.compiled.devices, state)

    @cached_property
    def _queue(self) -> EpisodeQueue:
        return EpisodeQueue(self.compiled.game, self.compiled.settings.parallel_games)

    def _learn(self, step: int, progress: float) -> StepReport:
        compiled, played, measures = self.compiled, [], []
        deliveries = self._pool.deliveries(self._updates)
        while self._queue.waiting < compiled.settings.queue_limit and (delivery := next(deliveries, None)):
            self._queue.add(delivery.played.actor, read_records(delivery.result.moves))
            played.append(delivery.played)
            measures.append({"staleness": delivery.staleness})
        if (moves := self._queue.take(self.learner.moves_per_step)) is None:
            return StepReport(played, [], measures, is_step=False)
        if self._newest is None and step:
            self._state = self._with_games_cut(step - 1)  # it may have been saved without workers
        self._state = compiled.store(self._state, [from_records(moves)], compiled.counters(step, progress))
        self._state, losses = compiled.update(self._state, step, progress)
        self._newest, self._updates = step, self._updates + len(losses)
        return StepReport(played, as_floats(losses), measures)

    def _with_games_cut(self, step: int) -> LearnerState:
        cut = self.learner.with_games_cut(stored := self._state.buffer, step)
        return self._state._replace(
            buffer=jax.tree.map(lambda new, old: jax.device_put(new, old.sharding), cut, stored)
        )
