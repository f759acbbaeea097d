"""The one training loop. It owns budgets, metrics, checkpoints, signals and resume for every learner."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import jax

from zero import usercode
from zero.errors import ContactLost, ZeroError
from zero.folders import numbered
from zero.manifest import Cost, Segment
from zero.registry import Registry
from zero.registry.records import Checkpoint, Run
from zero.registry.runs import NameTaken
from zero.trainer.cadence import LONGEST_SECONDS_BETWEEN_CHECKPOINTS, next_checkpoint
from zero.trainer.crew import Crew, dismiss
from zero.trainer.observer import Observer
from zero.trainer.ownership import own
from zero.trainer.plan import Plan, Request, make_plan
from zero.trainer.rater import Rater
from zero.trainer.resume import Resume, newest_state
from zero.trainer.saving import Saver, diverged, register_found
from zero.trainer.signals import StopRequest
from zero.trainer.tally import Tally


class Trained(NamedTuple):
    checkpoint: Checkpoint  # the newest
    trained: bool  # false if the budget was already spent
    signal: int | None  # what stopped it early
    saved: Cost  # of all that is saved, which may be part of an iteration more than the checkpoint has


@usercode.pinned()
def train(registry: Registry, request: Request, *observers: Observer, started: float | None = None) -> Trained:
    """Start or continue a run. Training time counts from `started` (on `time.monotonic`), or else from this call.

    With several processes, call `crew.join` first; then this on the leader, and `crew.follow` on the others.
    """
    try:
        outcome = _train(registry, request, observers, time.monotonic() if started is None else started)
    except (ZeroError, OSError) as error:
        if not isinstance(error, ContactLost):
            dismiss(str(error))
        raise
    finally:
        registry.database.snapshot()
    dismiss()
    return outcome


def _train(registry: Registry, request: Request, observers: Sequence[Observer], started: float) -> Trained:
    plan = make_plan(registry, request)
    with StopRequest() as stop:
        while (run := plan.existing) is None:
            try:
                run = registry.runs.create(plan.name, plan.origin, "running", plan.budget, request.start_from)
                break
            except NameTaken:
                if request.name is not None:
                    raise
                plan = make_plan(registry, request)  # another process has just taken the next free name
        with own(registry, run):
            registry.sources.remember(plan.located.game, plan.located.config["network"])
            try:
                return _Loop(registry, run, plan, request, observers, stop, started).go()
            except jax.errors.JaxRuntimeError as error:
                if "RESOURCE_EXHAUSTED" not in str(error) and "Out of memory" not in str(error):
                    raise
                sizes = " or ".join(dict.fromkeys(" or ".join(plan.algorithm.sized_by.values()).split(" or ")))
                raise ZeroError(f"Out of memory. Lower {sizes} with --set, in a new run.") from error


class _Loop:
    def __init__(
        self,
        registry: Registry,
        run: Run,
        plan: Plan,
        request: Request,
        observers: Sequence[Observer],
        stop: StopRequest,
        started: float,
    ) -> None:
        self.registry, self.run, self.plan, self.request = registry, run, plan, request
        self.observers, self.stop, self.budget = observers, stop, plan.budget
        self.started = started  # moves forward by the time spent on rating
        register_found(registry, run)
        self.newest = next(reversed(registry.runs.checkpoints(run)), None)
        self.has_work = not self.budget.is_spent(self.checkpointed)
        self.resume = self.find_state() if self.has_work else None
        self.before = self.saved = self.began = self.resume.manifest.cost if self.resume else self.checkpointed
        self.iteration, self.games, self.positions = self.before.iteration, self.before.games, self.before.positions
        self.steps = self.resume.manifest.steps if self.resume else 0
        self.tally = Tally(plan.game, resumed=self.steps > 0)

    @property
    def checkpointed(self) -> Cost:
        return self.newest.cost if self.newest else Cost()

    def find_state(self) -> Resume | None:
        parent, damage = self.registry.home / self.run.resume_folder, list[ZeroError]()
        resume = newest_state(parent, damage.append)
        if resume is None and (self.newest or numbered(parent)):
            raise self.cannot_continue(str(damage[0]) if damage else f"{parent} is missing or empty")
        if resume and damage:
            iteration = resume.manifest.cost.iteration
            for observer in self.observers:
                observer.warn(f"{damage[0]} Going on from the resume state before it, at iteration {iteration}.")
        return resume

    def cannot_continue(self, why: str) -> ZeroError:
        start = f"--from {self.run.name} and " if self.registry.runs.playable(self.run) else ""
        return ZeroError(f"Cannot continue {self.run.name}: {why.rstrip('.')}.\nStart again with {start}a new --name.")

    def go(self) -> Trained:
        plan, runs = self.plan, self.registry.runs
        with ExitStack() as ending:
            for observer in self.observers:
                observer.started(plan, self.before)
                ending.callback(observer.ended)
            devices = plan.devices.local()
            rater = Rater(self.registry, self.run, plan.game, devices, self.stop) if self.request.rate else None
            if self.has_work:
                self.train(rater)
                runs.end(self.run, "finished" if self.budget.is_spent(self.checkpointed) else "stopped")
            elif self.run.status != "finished" and self.run.budget.is_spent(self.checkpointed):
                runs.end(self.run, "finished")  # it was killed between its last checkpoint and saying so
            if rater and not self.stop():
                with self.rating(closing=True):
                    rater.finish()
        assert self.newest
        return Trained(self.newest, self.has_work, self.stop.signal, self.saved)

    def prepare(self) -> Crew:
        crew = Crew(self.plan.located, self.plan.algorithm, self.stop)
        memory = crew.prepare(self.request.rate)
        for observer in self.observers:
            observer.prepared(memory)
        if self.resume is None:
            crew.begin(self.plan.network, self.plan.opponents)
        else:
            try:
                crew.restore(self.resume.folder)
            except ValueError as error:
                raise self.cannot_continue(f"in {self.resume.folder}, {error}") from error
        self.registry.runs.begin(self.run, self.budget, self.iteration)
        self.began = self.cost()
        return crew

    def train(self, rater: Rater | None) -> None:
        crew = self.prepare()
        saver = Saver(self.registry, self.run, self.budget, crew, self.resume and self.resume.folder)
        if last := self.iteration >= (self.budget.iterations or math.inf):
            self.checkpoint(saver)  # it was killed between its last resume state and that checkpoint
        while not last:
            ends_iteration = self.step(crew)
            cost, newest = self.cost(), self.checkpointed
            last = self.stop() or (ends_iteration and self.budget.is_spent(cost))
            overdue = cost.seconds - newest.seconds > LONGEST_SECONDS_BETWEEN_CHECKPOINTS
            # Until a game has ended, the network has seen no result and is not worth a checkpoint.
            due = overdue or (ends_iteration and cost.games and cost.iteration >= next_checkpoint(newest.iteration))
            due = (due or last) and (self.newest is None or cost.iteration > newest.iteration)
            if due or last or cost.seconds - self.saved.seconds >= self.request.save_every:
                self.saved = saver.save_state(self.steps, self.cost)
            if due:
                self.checkpoint(saver)
                last = self.stop() or self.budget.is_spent(self.saved)
                if rater and not last:
                    with self.rating(closing=False):
                        rater.catch_up(cost.seconds - self.before.seconds)
                    last = self.stop()

    def checkpoint(self, saver: Saver) -> None:
        self.newest = saver.save_checkpoint(self.saved)
        for observer in self.observers:
            observer.saved(self.newest)

    def step(self, crew: Crew) -> bool:
        """True if it ends an iteration. The clock can cut one short; in an extended run, the next makes up for it."""
        report = crew.step(self.steps, self.progress())
        if not all(math.isfinite(loss) for losses in report.losses for loss in losses.values()):
            raise diverged(self.run, "loss is")
        self.tally.add(report)
        self.steps += 1
        self.games += report.games
        self.positions += report.positions
        if self.cost().seconds >= (self.budget.seconds or math.inf):
            # After a fall back to an older state, checkpoints can be ahead of it, and the last one needs a new number.
            self.iteration = max(self.iteration, self.checkpointed.iteration)
        elif (share := self.work() - self.iteration) < 1:
            for observer in self.observers:
                observer.stepped(self.cost(), max(share, 0), self.progress())
            return False
        self.iteration += 1
        self.record()
        return True

    def record(self) -> None:
        began, cost = self.began, self.cost()
        self.began, seconds = cost, cost.seconds - began.seconds
        metrics = self.tally.take() | {
            "train_seconds": cost.seconds,
            "train_games": cost.games,
            "games_per_second": (cost.games - began.games) / seconds,
            "positions_per_second": (cost.positions - began.positions) / seconds,
        }
        self.registry.runs.add_metrics(self.run, cost.iteration, metrics)
        for observer in self.observers:
            observer.iterated(cost, metrics, self.progress())

    def cost(self) -> Cost:
        devices = self.plan.algorithm.devices
        now = Segment(devices.platform, devices.kind, devices.chips, devices.hosts, time.monotonic() - self.started)
        return Cost(self.iteration, self.games, self.positions, (*self.before.segments, now))

    def work(self) -> float:
        """In iterations, of which a step ends one at most."""
        return min(self.plan.algorithm.iterations(self.steps, self.games), self.iteration + 1)

    def progress(self) -> float:
        by_time = self.cost().seconds / (self.budget.seconds or math.inf)
        return min(1.0, max(self.work() / (self.budget.iterations or math.inf), by_time))

    @contextmanager
    def rating(self, closing: bool) -> Iterator[None]:
        paused = time.monotonic()
        for observer in self.observers:
            observer.rating(closing)
        yield
        for observer in self.observers:
            observer.rated()
        self.started += time.monotonic() - paused
