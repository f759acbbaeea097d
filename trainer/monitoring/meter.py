"""What a run has cost so far, and how much of its budget that is."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from zero.registry.records import Budget
from zero.runtime.clock import awake_seconds
from zero.storage.manifest import Cost, Segment
from zero.trainer.runner import StepReport
from zero.trainer.runner.compiled import CompiledLearner


class CostMeter:
    def __init__(self, before: Cost, steps: int, budget: Budget, compiled: CompiledLearner, started: float) -> None:
        """It goes on from `before` and so many `steps`. This process's time counts from `started`."""
        self.before, self.steps, self._budget, self._compiled, self._started = before, steps, budget, compiled, started
        self.iteration, self._games, self._positions = before.iteration, before.games, before.positions

    def add(self, report: StepReport) -> None:
        self.steps += 1
        self._games += report.games
        self._positions += report.positions

    def cost(self) -> Cost:
        devices = self._compiled.devices
        now = Segment(devices.platform, devices.kind, devices.chips, devices.hosts, awake_seconds() - self._started)
        return Cost(self.iteration, self._games, self._positions, (*self.before.segments, now))

    def share_of_iteration(self) -> float:
        """How far the one in hand is done. A step ends one iteration at most."""
        return self._work() - self.iteration

    def is_out_of_time(self) -> bool:
        return self.cost().seconds >= (self._budget.seconds or math.inf)

    def progress(self) -> float:
        """The share of the budget that is spent."""
        return min(1.0, self._budget.share(self.cost().seconds, self._work()))

    def restart(self) -> None:
        """This process's time so far does not count."""
        self._started = awake_seconds()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Around what is not training time."""
        since = awake_seconds()
        yield
        self._started += awake_seconds() - since

    def _work(self) -> float:
        return min(self._compiled.learner.iterations(self.steps, self._games), self.iteration + 1)
