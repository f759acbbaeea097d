"""`--judge`: what a run that learns its reward needs."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict, replace

from zero.errors import UsageError
from zero.games.game import Game
from zero.registry import Registry
from zero.registry.records import Run
from zero.storage.manifest import Judging, Origin
from zero.trainer.algorithms import LEARNERS
from zero.trainer.plan.lineage import check_no_conflict
from zero.trainer.plan.request import Request
from zero.trainer.plan.settings import checked, setting_key
from zero.trainer.preferences.judges import judge_name, load_judge

JUDGING_SETTINGS = set(Judging.__struct_fields__) - {"judge"}
_MOST_FEATURES, _MOST_NUMBERS = 4096, 10**8  # in an observation, and in all comparisons


def split_settings(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the learned reward, and those of the learner."""
    own = {key: value for key, value in given.items() if setting_key(key) in JUDGING_SETTINGS}
    return own, {key: value for key, value in given.items() if key not in own}


def split_judging(request: Request, run: Run | None) -> tuple[Judging | None, Mapping[str, Any]]:
    """And the settings that are left for the learner."""
    own, rest = split_settings(request.settings)
    asked = checked(Judging, own)
    if request.judge is not None:
        asked["judge"] = judge_name(request.judge)
    if run:
        stored = asdict(run.origin.judging) if run.origin.judging else {}
        fixed = dict(stored) or dict.fromkeys(asked, "none")
        if stored:
            del fixed["comparisons"]  # a budget, which may be raised
        check_no_conflict(run.name, fixed, asked, "Keep its value, or start a new run with another --name.")
        asked = stored | asked
    elif asked and request.judge is None:
        raise UsageError(f"{next(iter(asked))} is a setting of a learned reward. Add --judge.")
    judging = Judging(**asked) if asked else None
    return judging, rest


def check_can_judge(judging: Judging, game: Game, algorithm: str) -> None:
    kind, features = LEARNERS[algorithm], game.observation_spec.size
    if game.seats > 1:
        raise UsageError(f"--judge is for a task with one player, and {game.name} has {game.seats}.")
    if kind.asynchronous or (kind.searches and not kind.learns_rules):
        raise UsageError(f"{algorithm} would see the task's own reward, so it does not go with --judge. Try ppo.")
    if features > _MOST_FEATURES:
        raise UsageError(f"--judge takes observations of up to {_MOST_FEATURES:,} numbers, not {features:,}.")
    if 2 * judging.comparisons * judging.clip_moves * features > _MOST_NUMBERS:
        raise UsageError(f"The comparisons would hold over {_MOST_NUMBERS:,} numbers. Lower comparisons or clip_moves.")


def located_judging(registry: Registry, judging: Judging, typed: str | None, run: Origin) -> Judging:
    """With a reference that may be run, and that loads."""
    load_judge(reference := registry.sources.locate(judging.judge, typed, run))
    return replace(judging, judge=reference)
