"""`--judge`: what a run that learns its reward needs."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict, replace

from zero.errors import UsageError
from zero.games.game import Game
from zero.registry import Registry
from zero.registry.records import Run
from zero.storage.manifest import Judging
from zero.trainer.algorithms import LEARNERS
from zero.trainer.judges.judges import judge_name, load_judge
from zero.trainer.plan import Plan, plan_run
from zero.trainer.plan.lineage import check_no_conflict, find_run_to_continue
from zero.trainer.plan.request import Request
from zero.trainer.plan.settings import checked, setting_key

JUDGING_SETTINGS = set(Judging.__struct_fields__) - {"judge"}
_MOST_FEATURES, _MOST_NUMBERS = 4096, 10**8  # in an observation, and in all comparisons


def split_settings(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the learned reward, and those of the learner."""
    own = {key: value for key, value in given.items() if setting_key(key) in JUDGING_SETTINGS}
    return own, {key: value for key, value in given.items() if key not in own}


def plan_judged(registry: Registry, request: Request) -> Plan | None:
    """None unless the request, or the run that it continues, has a judge."""
    (_, run), (own, rest) = find_run_to_continue(registry, request), split_settings(request.settings)
    if (judging := _judging(request, own, run)) is None:
        return None
    if request.workers:
        raise UsageError("Workers do not go with --judge.")
    algorithm = request.algorithm or (run.info.algorithm if run else "ppo")
    plan = plan_run(registry, dataclasses.replace(request, algorithm=algorithm, settings=rest))
    _check_can_judge(judging, plan.compiled.game, plan.info.algorithm)
    load_judge(reference := registry.sources.locate(judging.judge, request.judge, plan.info))
    return dataclasses.replace(plan, info=replace(plan.info, judging=judging), judge=reference)


def _judging(request: Request, own: Mapping[str, Any], run: Run | None) -> Judging | None:
    asked = checked(Judging, own)
    if request.judge is not None:
        asked["judge"] = judge_name(request.judge)
    if run:
        stored = asdict(run.info.judging) if run.info.judging else {}
        fixed = {key: value for key, value in stored.items() if key != "comparisons"}  # that budget may be raised
        advice = "Keep its value, or start a new run with another --name."
        check_no_conflict(run.name, fixed or dict.fromkeys(asked, "none"), asked, advice)
        asked = stored | asked
    elif asked and request.judge is None:
        raise UsageError(f"{next(iter(asked))} is a setting of a learned reward. Add --judge.")
    return Judging(**asked) if asked else None


def _check_can_judge(judging: Judging, game: Game, algorithm: str) -> None:
    kind, features = LEARNERS[algorithm], game.observation_spec.size
    if game.seats > 1:
        raise UsageError(f"--judge is for a task with one player, and {game.name} has {game.seats}.")
    if kind.asynchronous:
        raise UsageError(f"{algorithm} trains on workers, which do not go with --judge. Try a2c.")
    if kind.searches and not kind.learns_rules:
        raise UsageError(f"{algorithm} would see the task's own reward, so it does not go with --judge. Try ppo.")
    if features > _MOST_FEATURES:
        raise UsageError(f"--judge takes observations of up to {_MOST_FEATURES:,} numbers, not {features:,}.")
    if 2 * judging.comparisons * judging.clip_moves * features > _MOST_NUMBERS:
        raise UsageError(f"The comparisons would hold over {_MOST_NUMBERS:,} numbers. Lower comparisons or clip_moves.")
