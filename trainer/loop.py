"""The one training loop. It decides when to step, grow, save, rate and stop, whatever the learner and the runner."""

import importlib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from msgspec.structs import asdict

from zero.players.loading import load_network
from zero.players.parse import Exploitability
from zero.registry import Registry
from zero.registry.records import Checkpoint
from zero.runtime.signals import StopRequest
from zero.storage.manifest import Budget, Cost
from zero.trainer.algorithms.growth import LATEST_PROGRESS, size_after
from zero.trainer.monitoring.exploitability import ExploitabilityLog
from zero.trainer.monitoring.meter import CostMeter
from zero.trainer.monitoring.metrics import MetricsTracker, throughput
from zero.trainer.monitoring.observer import Observer
from zero.trainer.monitoring.rater import Rater
from zero.trainer.monitoring.rating_budget import RatingBudget
from zero.trainer.plan import Plan
from zero.trainer.plan.opponents import reload_opponents
from zero.trainer.runner import Runner
from zero.trainer.runner.memory import OutOfMemory
from zero.trainer.saving import cadence
from zero.trainer.saving.resume import cannot_continue, without_a_game
from zero.trainer.saving.start import Start, find_start
from zero.trainer.saving.states import StateSaver, diverged
from zero.trainer.saving.store import Store

_NEAR_THE_TARGET = 1.5  # times the exploitability that is asked for


class Trained(NamedTuple):
    checkpoints: list[Checkpoint]  # the newest of each learner
    trained: bool  # false if the budget was already spent, or the target reached
    signal: int | None  # what stopped it early
    saved: Cost  # of all that is saved, which may be part of an iteration more than the checkpoint has
    reached: bool | None  # whether the checkpoint has passed the target, if there is one

    @property
    def checkpoint(self) -> Checkpoint:
        return self.checkpoints[0]


class TrainingLoop:
    def __init__(
        self,
        registry: Registry,
        plan: Plan,
        store: Store,
        raters: Sequence[Rater],
        rating_budget: RatingBudget,
        observer: Observer,
        stop: StopRequest,
        save_every: float,
    ) -> None:
        self.registry, self.plan, self.budget, self.store, self.raters = registry, plan, plan.budget, store, raters
        self.rating_budget, self.observer, self.stop, self.save_every = rating_budget, observer, stop, save_every
        self.reached = self.near_target = False
        self.growth, self.exploitability = plan.growth, ExploitabilityLog(registry, plan)

    @property
    def checkpointed(self) -> Cost:
        return self.store.checkpointed or Cost()

    def run(self, make_runner: Callable[[Start], Runner], started: float) -> Trained:
        store, has_work, start = self.store, not self.budget.is_spent(self.checkpointed), Start(self.checkpointed)
        if has_work:
            start = find_start(self.registry, store.run, self.plan.compiled.positions_per_step, self.observer.warn)
        self.saved, self.saved_steps = start.cost, start.steps
        self.meter = CostMeter(start, self.plan, started)
        try:
            self.observer.started(self.plan, self.saved)
            self.test_target()
            if has_work := has_work and not self.reached:
                with closing(runner := make_runner(start)):
                    self.prepare(runner, start)
                    self.train(runner)
                store.end("finished" if self.reached or self.has_finished(self.budget) else "stopped")
            elif self.has_finished(store.run.budget) or not self.budget.is_spent(self.checkpointed):
                store.end("finished")  # it has reached its target, or was killed just after its last checkpoint
            if not self.checkpointed.games and self.budget.is_spent(self.checkpointed):
                self.observer.warn(without_a_game(self.registry, store.run, self.checkpointed))
            elif self.raters and not self.stop():
                self.rate_at_the_end()
        finally:
            self.observer.ended()
            for rater in self.raters:
                rater.close()
        reached = None if self.plan.target is None else self.reached
        return Trained(store.newest, has_work, self.stop.signal, self.saved, reached)

    def has_finished(self, budget: Budget) -> bool:
        """A run that has finished no game has seen no result, so it does not count as finished."""
        return budget.is_spent(self.checkpointed) and self.checkpointed.games > 0

    def prepare(self, runner: Runner, start: Start) -> None:
        registry, plan = self.registry, self.plan
        self.observer.prepared(runner.prepare(bool(self.raters)))
        if start.state:
            try:
                runner.restore(start.state)
            except ValueError as error:
                raise cannot_continue(registry, self.store.run, f"in {start.state}, {error}") from error
        else:
            opponents = reload_opponents(registry, plan.game, plan.existing) if plan.existing else plan.opponents
            network = load_network(registry, plan.game, start.checkpoint)[1] if start.checkpoint else plan.network
            runner.begin(network, opponents)
        self.states = StateSaver(registry, self.store.run, self.budget, start)
        self.metrics = MetricsTracker(plan.game, resumed=start.state is not None)
        self.store.begin(self.budget, self.meter.iteration)
        self.meter.attach(runner)
        self.first_step, self.iteration_began = start.first_step, self.meter.cost()

    def train(self, runner: Runner) -> None:
        meter = self.meter
        if should_stop := meter.iteration >= (self.budget.iterations or math.inf):
            self.checkpoint(runner, self.saved)  # it was killed between its last resume state and that checkpoint
        while not should_stop:
            self.grow_if_due(runner)
            ends_iteration = self.step(runner)
            if runner.failure and not meter.steps:
                break  # there is nothing to save
            cost = meter.cost()
            should_stop = self.must_stop(runner) or (ends_iteration and self.budget.is_spent(cost))
            due = self.is_checkpoint_due(cost, ends_iteration, should_stop)
            if should_stop or cost.seconds - self.saved.seconds >= self.save_every or (due and self.states.is_cheap):
                cost = self.save_state(runner)  # before the checkpoint, which can be made again from it
            if due:
                self.checkpoint(runner, cost)
                should_stop = self.must_stop(runner) or self.budget.is_spent(cost)
                if self.raters and cost.games and not should_stop:
                    self.rate_meanwhile(cost, runner.learner.size.sims)
                self.test_target()
                should_stop = should_stop or self.stop() or self.reached
        if self.saved_steps < meter.steps:
            self.save_state(runner)
        if runner.failure:
            raise runner.failure
        runner.conclude()

    def step(self, runner: Runner) -> bool:
        """Returns whether the step ended an iteration. The last iteration ends early when time runs out. If the run
        is then extended, the next one is longer by as much."""
        meter = self.meter
        report = runner.step(meter.steps - self.first_step, meter.progress())
        if not all(math.isfinite(loss) for losses in report.losses for loss in losses.values()):
            raise diverged(self.store.run, "loss is")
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
        self.store.add_metrics(began, cost, metrics)
        self.observer.iterated(cost, metrics | throughput(began, cost), meter.progress())
        return True

    def must_stop(self, runner: Runner) -> bool:
        return bool(runner.failure) or self.stop() or self.observer.wants_to_stop()

    def grow_if_due(self, runner: Runner) -> None:
        size = size_after(self.growth, self.meter.cost().positions, runner.learner.size)
        if size != runner.learner.size and self.meter.progress() < LATEST_PROGRESS:
            self.observer.growing(size)
            try:
                with self.meter.starting_up():
                    runner.grow(size, bool(self.raters))
            except OutOfMemory:
                self.observer.warn(f"That would not fit in memory, so it keeps {runner.learner.size}.")
                self.growth = ()

    def is_checkpoint_due(self, cost: Cost, ends_iteration: bool, is_last_step: bool) -> bool:
        if self.store.checkpointed and cost.iteration <= self.checkpointed.iteration:
            return False  # an iteration has at most one
        return is_last_step or cadence.is_due(cost, self.checkpointed, ends_iteration, self.near_target)

    def save_state(self, runner: Runner) -> Cost:
        self.saved, self.saved_steps = self.states.save(runner, self.meter.steps, self.meter.cost), self.meter.steps
        return self.saved

    def checkpoint(self, runner: Runner, cost: Cost) -> None:
        with self.meter.starting_up():
            importlib.import_module("orbax.checkpoint")  # the first time, it takes seconds
        for checkpoint in self.store.save_checkpoints(runner.snapshots(), cost):
            if self.raters and cost.games and not self.stop():
                with self.meter.paused():
                    self.exploitability.of(checkpoint)
            self.observer.saved(checkpoint)

    def rate_meanwhile(self, cost: Cost, sims: int) -> None:
        if credit := self.rating_budget.credit(cost, self.meter.before, self.meter.progress(), sims):
            with self.rating():
                for rater in self.raters:
                    with self.rating_budget.meanwhile(credit / len(self.raters)):
                        rater.catch_up()

    def rate_at_the_end(self) -> None:
        if not any(rater.has_learned() for rater in self.raters):
            self.observer.warn(f"{self.plan.name} has had no update yet, so it is not rated. Give it a larger budget.")
            return
        with self.rating(closing=True):
            for number, rater in enumerate(self.raters):
                with self.rating_budget.closing(self.checkpointed, len(self.raters) - number):
                    rater.finish()

    def test_target(self) -> None:
        if (target := self.plan.target) is None or not self.checkpointed.games or self.stop():
            return
        if isinstance(target, Exploitability):
            with self.meter.paused():
                found = self.exploitability.of(self.store.newest[0])
            share = math.inf if found is None else found / target.at_most
            self.reached, self.near_target = share <= 1, share <= _NEAR_THE_TARGET
        else:
            (rater,) = self.raters
            with self.rating(), self.rating_budget.unlimited():
                self.reached, self.near_target = rater.has_reached(target), rater.is_near(target)

    @contextmanager
    def rating(self, closing: bool = False) -> Iterator[None]:
        with self.meter.paused():
            self.observer.rating(closing)
            yield
            self.observer.rated()
