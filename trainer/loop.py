"""The one training loop. It owns budgets, metrics, checkpoints, signals and resume for every learner."""

import importlib
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from typing import NamedTuple

import jax
from msgspec.structs import asdict

from zero.errors import ContactLost, ZeroError
from zero.registry import Registry
from zero.registry.records import Checkpoint, Run
from zero.registry.runs import NameTaken
from zero.runtime import usercode
from zero.runtime.clock import awake_seconds
from zero.runtime.signals import StopRequest
from zero.storage.manifest import Budget, Cost
from zero.trainer.algorithms.growth import LATEST_PROGRESS
from zero.trainer.monitoring.meter import CostMeter
from zero.trainer.monitoring.metrics import MetricsTracker, throughput
from zero.trainer.monitoring.observer import Observer, Observers
from zero.trainer.monitoring.rater import Rater
from zero.trainer.plan import Plan, make_plan, starting_weights
from zero.trainer.plan.request import Request
from zero.trainer.runner import Runner
from zero.trainer.runner.choice import make_runner
from zero.trainer.runner.lockstep import stop_followers
from zero.trainer.runner.memory import OutOfMemory
from zero.trainer.saving import cadence
from zero.trainer.saving.group import RunGroup
from zero.trainer.saving.heartbeat import hold_run
from zero.trainer.saving.resume import cannot_continue, without_a_game
from zero.trainer.saving.saver import Saver, diverged
from zero.trainer.saving.start import Start, find_start


class Trained(NamedTuple):
    checkpoint: Checkpoint  # the newest
    trained: bool  # false if the budget was already spent, or the target reached
    signal: int | None  # what stopped it early
    saved: Cost  # of all that is saved, which may be part of an iteration more than the checkpoint has
    reached: bool | None = None  # whether the checkpoint has passed the target, if there is one
    teammates: Sequence[Checkpoint] = ()  # the newest of each other learner


@usercode.pinned()
def train(registry: Registry, request: Request, *observers: Observer, started: float | None = None) -> Trained:
    """Start or continue a run. Training time counts from `started` (on `awake_seconds`), or else from this call.

    With several processes, call `lockstep.join` first; then this on the leader, and `lockstep.follow` on the others.
    """
    try:
        outcome = _train(registry, request, Observers(observers), awake_seconds() if started is None else started)
    except (ZeroError, OSError) as error:
        if not isinstance(error, ContactLost):
            stop_followers(str(error))
        raise
    finally:
        registry.database.snapshot()
    stop_followers()
    return outcome


def _train(registry: Registry, request: Request, observer: Observer, started: float) -> Trained:
    plan = make_plan(registry, request)
    with StopRequest() as stop, ExitStack() as held:
        while (first := plan.existing) is None:
            try:
                first = _create(registry, plan, request)
                break
            except NameTaken:
                if request.name is not None:
                    raise
                plan = make_plan(registry, request)  # another process has just taken the next free name
        runs: list[Run] = []
        for member in plan.members:
            runs.append((member.existing or _create(registry, member, request)) if runs else first)
            held.enter_context(hold_run(registry, runs[-1]))
            origin = member.runnable_origin
            judge = origin.judging.judge if origin.judging else ""
            registry.sources.remember(origin.game, origin.config["network"], judge, run=runs[-1].origin)
        try:
            return _Loop(registry, RunGroup(registry, runs), plan, request, observer, stop, started).go()
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" not in str(error) and "Out of memory" not in str(error):
                raise
            sizes = " or ".join(dict.fromkeys(chain(*plan.compiled.learner.sized_by.values())))
            raise ZeroError(f"Out of memory. Lower {sizes} with --set, in a new run.") from error


def _create(registry: Registry, plan: Plan, request: Request) -> Run:
    return registry.runs.create(plan.name, plan.origin, "running", plan.budget, request.start_from)


class _Loop:
    """It decides when to step, save and rate. The runner, the meter, the saver and the raters do the work."""

    def __init__(
        self,
        registry: Registry,
        group: RunGroup,
        plan: Plan,
        request: Request,
        observer: Observer,
        stop: StopRequest,
        started: float,
    ) -> None:
        self.registry, self.group, self.run, self.plan, self.request = registry, group, group.runs[0], plan, request
        self.observer, self.stop, self.budget = observer, stop, plan.budget
        self.has_work = not self.budget.is_spent(self.checkpointed)
        each = plan.compiled.positions_per_step
        self.start = find_start(registry, self.run, each, observer.warn) if self.has_work else Start(self.checkpointed)
        self.saved, self.saved_steps = self.start.cost, self.start.steps
        self.meter = CostMeter(self.saved, self.start.steps, plan, started)
        self.metrics = MetricsTracker(plan.game, resumed=self.start.state is not None)
        self.raters = [
            Rater(registry, run, plan.game, plan.devices.local(), stop) for run in group.runs if request.rate
        ]
        self.reached = self.near_target = False
        self.may_grow = True

    @property
    def checkpointed(self) -> Cost:
        return self.group.checkpointed or Cost()

    def has_finished(self, budget: Budget) -> bool:
        """Until a game has ended, the network has seen no result."""
        return budget.is_spent(self.checkpointed) and self.checkpointed.games > 0

    def go(self) -> Trained:
        group = self.group
        try:
            self.observer.started(self.plan, self.saved)
            if group.checkpointed:
                self.test_target()
            if self.has_work and not self.reached:
                runner = make_runner(self.registry, self.run, self.plan, self.start, self.stop, self.observer.warn)
                with closing(runner):
                    self.start_runner(runner)
                    self.train(runner)
                group.end("finished" if self.reached or self.has_finished(self.budget) else "stopped")
            elif self.has_work:
                self.has_work = False
                group.end("finished")
            elif self.has_finished(self.run.budget) and any(run.status != "finished" for run in group.runs):
                group.end("finished")  # it was killed between its last checkpoint and saying so
            if not self.checkpointed.games and self.budget.is_spent(self.checkpointed):
                self.observer.warn(without_a_game(self.registry, self.run, self.checkpointed))
            elif self.raters and not self.stop():
                with self.rating(closing=True):
                    for rater in self.raters:
                        rater.finish()
        finally:
            self.observer.ended()
            for rater in self.raters:
                rater.close()
        first, *others = filter(None, group.newest)
        reached = None if self.plan.target is None else self.reached
        return Trained(first, self.has_work, self.stop.signal, self.saved, reached, others)

    def start_runner(self, runner: Runner) -> None:
        self.observer.prepared(runner.prepare(self.request.rate))
        if state := self.start.state:
            try:
                runner.restore(state)
            except ValueError as error:
                raise cannot_continue(self.registry, self.run, f"in {state}, {error}") from error
        else:
            runner.begin(*starting_weights(self.registry, self.plan, self.start.checkpoint))
        self.group.begin(self.budget, self.meter.iteration)
        self.meter.end_startup()
        self.iteration_began = self.meter.cost()

    def train(self, runner: Runner) -> None:
        meter, saver = self.meter, Saver(self.registry, self.run, self.budget, runner, self.start)
        if should_stop := meter.iteration >= (self.budget.iterations or math.inf):
            self.checkpoint(saver, self.saved)  # it was killed between its last resume state and that checkpoint
        while not should_stop:
            self.grow_if_due(runner)
            ends_iteration = self.step(runner)
            if runner.failure and not meter.steps:
                break  # there is nothing to save
            cost = meter.cost()
            should_stop = bool(runner.failure) or self.is_asked_to_stop()
            should_stop = should_stop or (ends_iteration and self.budget.is_spent(cost))
            due = self.is_checkpoint_due(cost, ends_iteration, should_stop)
            overdue = cost.seconds - self.saved.seconds >= self.request.save_every
            if should_stop or overdue or (due and saver.is_state_wanted):
                cost = self.save_state(saver)
            if due:
                self.checkpoint(saver, cost)
                should_stop = bool(runner.failure) or self.is_asked_to_stop() or self.budget.is_spent(cost)
                if self.raters and cost.games and not should_stop:
                    with self.rating():
                        for rater in self.raters:
                            rater.catch_up((cost.seconds - meter.before.seconds) / len(self.raters))
                self.test_target()
                should_stop = should_stop or self.stop() or self.reached
        if self.saved_steps < meter.steps:
            self.save_state(saver)
        if runner.failure:
            raise runner.failure

    def is_asked_to_stop(self) -> bool:
        return self.stop() or self.observer.wants_to_stop()

    def grow_if_due(self, runner: Runner) -> None:
        size = runner.learner.size_after(self.meter.cost().positions)
        if size != runner.learner.size and self.may_grow and self.meter.progress() < LATEST_PROGRESS:
            self.observer.growing(size)
            try:
                with self.meter.starting_up():
                    runner.grow(size, self.request.rate)
            except OutOfMemory:
                self.observer.warn(f"That would not fit in memory, so it keeps {runner.learner.size}.")
                self.may_grow = False

    def save_state(self, saver: Saver) -> Cost:
        self.saved, self.saved_steps = saver.save_state(self.meter.steps, self.meter.cost), self.meter.steps
        return self.saved

    def test_target(self) -> None:
        if (target := self.plan.target) is not None and self.checkpointed.games and not self.stop():
            (rater,) = self.raters
            with self.rating():
                self.reached, self.near_target = rater.has_reached(target), rater.is_near(target)

    def is_checkpoint_due(self, cost: Cost, ends_iteration: bool, is_last_step: bool) -> bool:
        if self.group.checkpointed and cost.iteration <= self.checkpointed.iteration:
            return False  # an iteration has at most one
        return is_last_step or cadence.is_due(cost, self.checkpointed, ends_iteration, self.near_target)

    def step(self, runner: Runner) -> bool:
        """True if it ends an iteration. The last one ends early when time runs out; if the run is then extended, the
        next one is longer by as much."""
        meter = self.meter
        report = runner.step(meter.steps - self.start.first_step, meter.progress())
        if not all(math.isfinite(loss) for losses in report.losses for loss in losses.values()):
            raise diverged(self.run, "loss is")
        self.metrics.add(report)
        meter.add(report)
        if meter.cost().positions == meter.before.positions:
            meter.end_startup()  # its workers are still compiling
            self.iteration_began = meter.cost()
        if meter.is_out_of_time():
            # After a fall back to an older state, checkpoints can be ahead of it, and the last one needs a new number.
            meter.iteration = max(meter.iteration, self.checkpointed.iteration)
        elif (share := meter.share_of_iteration()) < 1:
            self.observer.stepped(meter.cost(), max(share, 0), meter.progress())
            return False
        meter.iteration += 1
        cost = meter.cost()
        metrics, began, self.iteration_began = self.metrics.take(), self.iteration_began, cost
        if runner.learner.size != self.plan.compiled.learner.size:
            metrics |= asdict(runner.learner.size)
        self.group.add_metrics(began, cost, metrics)
        self.observer.iterated(cost, metrics | throughput(began, cost), meter.progress())
        return True

    def checkpoint(self, saver: Saver, cost: Cost) -> None:
        with self.meter.starting_up():
            importlib.import_module("orbax.checkpoint")  # the first time, it takes seconds
        for checkpoint in self.group.save_checkpoints(saver, cost):
            self.observer.saved(checkpoint)

    @contextmanager
    def rating(self, closing: bool = False) -> Iterator[None]:
        with self.meter.paused():
            self.observer.rating(closing)
            yield
            self.observer.rated()
