"""The one training loop. It owns budgets, metrics, checkpoints, signals and resume for every learner."""

import math
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import jax

from zero.errors import UsageError, ZeroError
from zero.manifest import Cost, Segment
from zero.registry import Registry
from zero.registry.records import Checkpoint, Run
from zero.trainer import saving
from zero.trainer.algorithms.algorithm import StepReport
from zero.trainer.observer import Observer
from zero.trainer.ownership import own
from zero.trainer.plan import Plan, Request, make_plan
from zero.trainer.rater import Rater
from zero.trainer.signals import StopRequest

_LONGEST_UNSAVED_SECONDS = 600


class Outcome(NamedTuple):
    checkpoint: Checkpoint  # the newest
    trained: bool  # false if the budget was already spent
    signal: int | None  # what stopped it early


def train(registry: Registry, request: Request, *observers: Observer, started: float | None = None) -> Outcome:
    """Start or continue a run. Training time counts from `started` (on `time.monotonic`), or else from this call."""
    started = time.monotonic() if started is None else started
    plan = make_plan(registry, request)
    with StopRequest() as stop:
        while (run := plan.existing) is None:
            try:
                run = registry.runs.create(plan.name, plan.origin, "running", plan.budget, request.start_from)
                break
            except UsageError:
                if request.name is not None:
                    raise
                plan = make_plan(registry, request)  # another process has just taken the next free name
        with own(registry, run):
            try:
                return _Loop(registry, run, plan, observers, started).go(stop, request.rate)
            except jax.errors.JaxRuntimeError as error:
                if "RESOURCE_EXHAUSTED" not in str(error) and "Out of memory" not in str(error):
                    raise
                raise ZeroError("Out of memory. Lower replay_size, parallel_games or batch_size with --set.") from error


def next_checkpoint(iteration: int) -> int:
    """Dense early and thinner later: 1, 2, 4, 8, 12, 18, 27..."""
    return max(1, 2 * iteration) if iteration < 8 else iteration * 3 // 2


class _Loop:
    def __init__(self, registry: Registry, run: Run, plan: Plan, observers: Sequence[Observer], started: float) -> None:
        self.registry, self.run, self.plan, self.observers = registry, run, plan, observers
        self.newest = next(reversed(registry.runs.checkpoints(run)), None)
        self.before = self.newest.cost if self.newest else Cost()
        self.iteration, self.games, self.positions = self.before.iteration, self.before.games, self.before.positions
        self.steps = 0
        self.started = started  # moves forward by the time spent on rating

    def go(self, stop: StopRequest, rate: bool) -> Outcome:
        with ExitStack() as ending:
            for observer in self.observers:
                observer.started(self.plan, self.before)
                ending.callback(observer.ended)
            return self.train_and_rate(stop, rate)

    def train_and_rate(self, stop: StopRequest, rate: bool) -> Outcome:
        plan, runs = self.plan, self.registry.runs
        rater = Rater(self.registry, self.run, plan.game, plan.devices, stop) if rate else None
        if trained := not self.spent(self.before):
            self.train(stop, rater)
            assert self.newest
            runs.end(self.run, "finished" if self.spent(self.newest.cost) else "stopped")
        assert self.newest
        if rater and not stop():
            with self.rating(closing=True):
                rater.finish()
        return Outcome(self.newest, trained, stop.signal)

    def train(self, stop: StopRequest, rater: Rater | None) -> None:
        if self.newest:
            state, self.steps = saving.restore(self.registry, self.newest, self.plan.algorithm)
        else:
            state = self.plan.algorithm.init(self.plan.network)
        self.registry.runs.begin(self.run, self.plan.budget, self.iteration)
        last = False
        while not last:
            state = self.iterate(state, stop)
            cost, saved = self.cost(), self.newest.cost if self.newest else Cost()
            last = stop() or self.spent(cost)
            overdue = cost.seconds - saved.seconds > _LONGEST_UNSAVED_SECONDS
            # Until a game has ended, the network has seen no result and is not worth a checkpoint.
            if last or overdue or (cost.games and cost.iteration >= next_checkpoint(saved.iteration)):
                self.newest = saving.save(self.registry, self.run, self.plan.algorithm, state, self.steps, self.cost)
                for observer in self.observers:
                    observer.saved(self.newest)
                last = stop() or self.spent(self.newest.cost)
                if rater and not last:
                    with self.rating(closing=False):
                        rater.catch_up(cost.seconds - self.before.seconds)
                    last = stop()

    def iterate(self, state: Any, stop: StopRequest) -> Any:
        """The clock or a signal can cut an iteration short. The next then makes up its steps."""
        began, algorithm, budget = self.cost(), self.plan.algorithm, self.plan.budget
        reports: list[StepReport] = []
        while self.steps < (self.iteration + 1) * algorithm.steps_per_iteration:
            state, report = algorithm.step(state, self.steps, self.progress())
            self.steps += 1
            self.games += report.games
            self.positions += report.positions
            reports.append(report)
            if stop() or self.cost().seconds >= (budget.seconds or math.inf):
                break
        self.iteration += 1

        cost = self.cost()
        updates = [losses for report in reports for losses in report.losses]
        losses = {name: statistics.fmean(each[name] for each in updates) for name in (updates[0] if updates else ())}
        if not all(map(math.isfinite, losses.values())):
            raise ZeroError(
                f"The loss is not finite at iteration {cost.iteration}. Start a run with a lower learning_rate."
            )
        seconds = cost.seconds - began.seconds
        metrics = losses | {
            "train_seconds": cost.seconds,
            "train_games": cost.games,
            "games_per_second": (cost.games - began.games) / seconds,
            "positions_per_second": (cost.positions - began.positions) / seconds,
        }
        self.registry.runs.add_metrics(self.run, cost.iteration, metrics)
        for observer in self.observers:
            observer.iterated(cost, metrics, self.progress())
        return state

    def cost(self) -> Cost:
        devices = self.plan.algorithm.devices
        now = Segment(
            devices.platform, devices.kind, devices.chips, jax.process_count(), time.monotonic() - self.started
        )
        return Cost(self.iteration, self.games, self.positions, (*self.before.segments, now))

    def spent(self, cost: Cost) -> bool:
        budget = self.plan.budget
        return cost.seconds >= (budget.seconds or math.inf) or cost.iteration >= (budget.iterations or math.inf)

    def progress(self) -> float:
        budget = self.plan.budget
        steps = (budget.iterations or math.inf) * self.plan.algorithm.steps_per_iteration
        return min(1.0, max(self.steps / steps, self.cost().seconds / (budget.seconds or math.inf)))

    @contextmanager
    def rating(self, closing: bool) -> Iterator[None]:
        paused = time.monotonic()
        for observer in self.observers:
            observer.rating(closing)
        yield
        for observer in self.observers:
            observer.rated()
        self.started += time.monotonic() - paused
