"""What a run has cost so far, and how much of its budget that is."""

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from zero.runtime.clock import awake_seconds
from zero.runtime.devices import cpu_cores
from zero.storage.manifest import Cost, Segment
from zero.trainer.plan import Plan
from zero.trainer.runner import Runner, StepReport
from zero.trainer.saving.start import Start


class CostMeter:
    def __init__(self, start: Start, plan: Plan, started: float) -> None:
        """It goes on from the cost and the steps of `start`. This process's time counts from `started`."""
        self.before = before = start.cost
        self.steps, self._started = start.steps, started
        self._budget, self._devices = plan.budget, plan.compiled.devices
        self.iteration, self._games, self._positions = before.iteration, before.games, before.positions
        self._worker_seconds, self._reported_at = dict[str, float](), 0.0
        # Workers on this machine cannot have more cores than the learner leaves.
        own_cores = plan.compiled.devices.chips * (plan.devices.platform == "cpu")
        self._spare_cores = max(0, cpu_cores() - own_cores) if isinstance(plan.workers, int) else math.inf
        self._startup, self._id = 0.0, secrets.token_hex(6)

    def attach(self, runner: Runner) -> None:
        """Call this once the runner is ready for its first step, and before asking for a cost."""
        self._runner = runner
        self.end_startup()

    def add(self, report: StepReport) -> None:
        """Time without a step and without workers is downtime."""
        seconds = awake_seconds() - self._started - self._reported_at
        if report.is_step or report.workers or not self._reported_at:  # the first stretch is start-up
            self._reported_at += seconds
        else:
            self._started += seconds
        share = min(1, self._spare_cores / max(1, len(report.workers)))
        for device in report.workers:
            self._worker_seconds[device] = self._worker_seconds.get(device, 0) + share * seconds
        self.steps += report.is_step
        self._games += report.games
        self._positions += report.positions

    def cost(self) -> Cost:
        devices, seconds = self._devices, awake_seconds() - self._started
        hardware = (devices.platform, devices.kind, devices.chips, devices.hosts)
        now = Segment(*hardware, seconds, {**self._worker_seconds}, min(self._startup, seconds), self._id)
        segments, recorded = (*self.before.segments, now), self.before.recorded_games
        cost = Cost(self.iteration, self._games, self._positions, segments, recorded_games=recorded)
        return self._runner.add_own_cost(cost)

    def share_of_iteration(self) -> float:
        """How far the one in hand is done. A step ends one iteration at most."""
        return self._work() - self.iteration

    def is_out_of_time(self) -> bool:
        return self._budget.seconds_of(self.cost()) >= (self._budget.seconds or math.inf)

    def progress(self) -> float:
        """The share of the budget that is spent."""
        return min(1.0, self._budget.share(self._budget.seconds_of(self.cost()), self._work()))

    def end_startup(self) -> None:
        """All of this process's time so far has been start-up."""
        self._startup = awake_seconds() - self._started

    @contextmanager
    def starting_up(self) -> Iterator[None]:
        """Around start-up that comes later, such as compiling a larger network."""
        since = awake_seconds()
        try:
            yield
        finally:
            self._startup += awake_seconds() - since

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Around what is not training time."""
        since = awake_seconds()
        yield
        self._started += awake_seconds() - since

    def _work(self) -> float:
        return min(self._runner.iterations(self.steps, self._games), self.iteration + 1)
