"""Which runner a plan needs."""

from collections.abc import Callable

from zero.players.rules import rules_of
from zero.registry import Registry
from zero.registry.records import Run
from zero.runtime import fingerprints, usercode
from zero.runtime.signals import StopRequest
from zero.storage.manifest import Judging
from zero.trainer.plan import Plan, starting_size
from zero.trainer.preferences.clips import clip_type
from zero.trainer.preferences.comparisons import Comparisons, ascribe
from zero.trainer.runner import Runner
from zero.trainer.runner.judged import JudgedRunner
from zero.trainer.runner.lockstep import LockstepRunner
from zero.trainer.runner.team import TeamRunner
from zero.trainer.runner.workers.runners import GradientRunner, TrajectoryRunner
from zero.trainer.saving.start import Start


def make_runner(
    registry: Registry, run: Run, plan: Plan, start: Start, stop: StopRequest, warn: Callable[[str], None]
) -> Runner:
    origin, compiled = plan.runnable_origin, plan.compiled.resized(starting_size(registry, plan, start))
    if origin.team:
        return TeamRunner([each.compiled for each in plan.members], origin.team.labels)
    if origin.judging:
        comparisons = _comparisons(registry, run, plan, origin.judging)
        if missing := max(0, start.cost.comparisons - len(comparisons.all)):
            warn(f"{missing:,} of the comparisons of {run.name} are another judge's or are not here, so it asks anew.")
        return JudgedRunner(compiled, origin.judging, comparisons, missing)
    if plan.workers:
        kind = GradientRunner if compiled.learner.asynchronous else TrajectoryRunner
        return kind(origin, compiled, plan.workers, warn)
    return LockstepRunner(origin, compiled, stop)


def _comparisons(registry: Registry, run: Run, plan: Plan, judging: Judging) -> Comparisons:
    """With those of the run that it starts from, if that had the same task, judge and clips."""
    kind, judge = clip_type(plan.game, judging.clip_moves), fingerprints.of_reference(judging.judge)
    ascribe(folder := registry.home / run.comparisons_folder, judge)
    comparisons, parent = Comparisons(folder, kind, judge), plan.parent and registry.runs.named(plan.parent.run.name)
    if parent and parent.rules == rules_of(plan.game) and (theirs := parent.origin.judging):
        is_alike = (theirs.judge, theirs.clip_moves) == (usercode.name_of(judging.judge), judging.clip_moves)
        for each in Comparisons(registry.home / parent.comparisons_folder, kind, judge).all if is_alike else ():
            if not comparisons.has(each.clips):
                comparisons.add(each)
    return comparisons
