"""`zero train`: plan the run, take its lock, and hand it to the loop.

The plain case is `plan_run`, a `RunStore` and a `LocalRunner`. Teams, judges, records, workers and several hosts each
replace some of those three, and only this file knows which.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from zero.errors import ContactLost, UsageError, ZeroError
from zero.registry import Registry
from zero.registry.records import Run
from zero.registry.runs import NameTaken
from zero.runtime import usercode
from zero.runtime.clock import awake_seconds
from zero.runtime.signals import StopRequest
from zero.trainer.judges.plan import plan_judged
from zero.trainer.judges.runner import JudgedRunner
from zero.trainer.loop import Trained, TrainingLoop
from zero.trainer.monitoring.observer import Observer, Observers
from zero.trainer.monitoring.rater import Rater
from zero.trainer.monitoring.rating_budget import RatingBudget
from zero.trainer.multi_host import MultiHostRunner, stop_followers
from zero.trainer.plan import Plan, plan_run, starting_size
from zero.trainer.plan.request import Request
from zero.trainer.records.plan import with_records
from zero.trainer.records.runner import RecordsRunner
from zero.trainer.runner import Runner, memory
from zero.trainer.runner.local import LocalRunner
from zero.trainer.saving.heartbeat import hold_run
from zero.trainer.saving.start import Start
from zero.trainer.saving.store import RunStore
from zero.trainer.teams.plan import plan_team
from zero.trainer.teams.runner import TeamRunner
from zero.trainer.teams.store import TeamStore
from zero.trainer.workers.runners import GradientRunner, TrajectoryRunner


@usercode.pinned()
def train(registry: Registry, request: Request, *observers: Observer, started: float | None = None) -> Trained:
    """Start or continue a run. Training time counts from `started` (on `awake_seconds`), or else from this call.

    With several hosts, call `multi_host.join` first; then this on process 0, and `multi_host.follow` on the others.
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


def make_plans(registry: Registry, request: Request) -> list[Plan]:
    """One plan, or one for each learner of a team."""
    plans = plan_team(registry, request) or [plan_judged(registry, request) or plan_run(registry, request)]
    if request.records and (way := special_way(plans[0])):
        raise UsageError(
            f"--records does not go with {way}. Train with the records first, and give that run to --from."
        )
    plans[0] = with_records(registry, request, plans[0])
    if (way := special_way(plans[0])) and plans[0].devices.hosts > 1:
        raise UsageError(f"Training with {way} is for one process. Drop --coordinator or --pod.")
    return plans


def special_way(plan: Plan) -> str | None:
    """None for one learner that plays its own games, with the game's own reward."""
    ways = {"several learners": plan.info.team, "--judge": plan.info.judging, "workers": plan.workers}
    return next((way for way, is_used in (ways | {"--records": plan.collection}).items() if is_used), None)


def _train(registry: Registry, request: Request, observer: Observer, started: float) -> Trained:
    plans = make_plans(registry, request)
    with StopRequest() as stop, ExitStack() as held:
        while True:
            try:
                runs = [_hold(registry, plans[0], request, held)]
                break
            except NameTaken:
                if request.name is not None:
                    raise
                plans = make_plans(registry, request)  # another process has just taken the next free name
        runs += [_hold(registry, each, request, held) for each in plans[1:]]
        plan, stores = plans[0], [RunStore(registry, run) for run in runs]
        store = TeamStore(stores, plan.info.team) if plan.info.team else stores[0]
        budget, devices = RatingBudget(stop, observer.playing), plan.devices.local()
        raters = [Rater(registry, run, plan.game, devices, budget.limits) for run in runs if request.rate]
        loop = TrainingLoop(registry, plan, store, raters, budget, observer, stop, request.save_every)
        with memory.explained(plan.compiled):
            return loop.run(partial(_runner, registry, plans, runs[0], observer, stop), started)


def _hold(registry: Registry, plan: Plan, request: Request, held: ExitStack) -> Run:
    """Creates the run if it is new, locks it, and records where its code is."""
    run = plan.existing or registry.runs.create(plan.name, plan.info, "running", plan.budget, request.start_from)
    held.enter_context(hold_run(registry, run))
    registry.sources.remember(plan.spec.game, plan.spec.settings["network"], plan.judge, run=run.info)
    return run


def _runner(
    registry: Registry, plans: Sequence[Plan], run: Run, observer: Observer, stop: StopRequest, start: Start
) -> Runner:
    plan = plans[0]
    compiled = plan.compiled.resized(starting_size(registry, plan, start))
    if plan.info.team:
        return TeamRunner([each.compiled for each in plans], plan.info.team.labels)
    if plan.info.judging:
        return JudgedRunner(registry, run, plan, compiled, start.cost, observer.warn)
    if plan.collection and plan.info.records:
        return RecordsRunner(compiled, plan.collection, plan.info.records.share, observer.note)
    if plan.workers:
        kind = GradientRunner if compiled.learner.asynchronous else TrajectoryRunner
        return kind(plan.spec, compiled, plan.workers, observer.warn)
    if plan.devices.hosts > 1:
        return MultiHostRunner(plan.spec, compiled, stop)
    return LocalRunner(compiled)
