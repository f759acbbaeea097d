"""`--algo ppo+dqn`: from one request to a request for each learner's run."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from zero.errors import UsageError, suggest
from zero.games.catalog import canonical_name, short_name
from zero.registry import Registry
from zero.registry.names import checked_name, name_key, nearest_name
from zero.registry.records import Run
from zero.storage.manifest import Team
from zero.trainer.algorithms import LEARNERS, algorithm_name
from zero.trainer.algorithms.learner import ModelFree
from zero.trainer.plan import Plan, plan_run
from zero.trainer.plan.request import Request
from zero.trainer.plan.settings import setting_key
from zero.trainer.saving.resume import cannot_continue, has_saved, teammates
from zero.trainer.teams.runner import moves_per_step

SHARED_SETTINGS = ("parallel_games", "moves_per_iteration", "games_per_iteration")
_LONGEST_STEP = 1024  # moves
_SEED_STRIDE = 0x9E3779B9  # between the seeds of teammates, or two of one kind would start alike
_ABLE = [name for name, kind in LEARNERS.items() if issubclass(kind, ModelFree) and not kind.asynchronous]


def plan_team(registry: Registry, request: Request) -> list[Plan]:
    """Empty unless the request names several learners, or a run of a team. Where the learners' presets differ in a
    setting that they must share, the smallest value holds."""
    if not (members := _members(registry, request)):
        return []
    team, requests = members
    drafts = [plan_run(registry, each) for each in requests]
    game, labels = drafts[0].game, team.labels
    if len(labels) > game.seats:
        raise UsageError(f"{'+'.join(labels)} needs {len(labels)} seats, and {game.name} has {game.seats}.")
    shared = {key: min(each.spec.settings[key] for each in drafts) for key in SHARED_SETTINGS}
    if not (drafts[0].existing or "parallel_games" in requests[0].settings):
        # So that each learner has each seat equally often, on each device.
        shared["parallel_games"] += -shared["parallel_games"] % (len(labels) * drafts[0].devices.count)
    games, imposed = shared["parallel_games"], shared | {"own_moves_only": True}
    plans = [plan_run(registry, replace(own, settings={**own.settings, **imposed})) for own in requests]
    if games % len(labels):
        raise UsageError(f"For each learner to have each seat equally often, {len(labels)} must divide parallel_games.")
    sizes = (each.info.config.get("batch_size", 0) for each in plans)
    batches = {f"{label}.batch_size": size for label, size in zip(labels, sizes, strict=True)}
    devices = plans[0].devices.dividing(games, parallel_games=games // len(labels), **batches)
    for number, plan in enumerate(plans):
        spec = structs.replace(plan.spec, seed=(plan.spec.seed + _SEED_STRIDE * number) % 2**32)
        info = structs.replace(plan.info, team=structs.replace(team, member=number))
        others = (each.name for each in plans if each is not plan)
        plans[number] = replace(plan, info=info, spec=spec, compiled=spec.compile(devices), teammates=(*others,))
    if (moves := moves_per_step([each.compiled for each in plans])) > _LONGEST_STEP:
        raise UsageError(f"The rollouts would end together only every {moves:,} moves. Give them one length.")
    return plans


def _members(registry: Registry, request: Request) -> tuple[Team, list[Request]] | None:
    labels = _labels(request.algorithm) if "+" in (request.algorithm or "") else ()
    if (found := _run_to_continue(registry, request.name, bool(labels))) and (team := found.info.team):
        if request.algorithm and labels != team.labels:
            raise UsageError(
                f"{found.name} is trained by {'+'.join(team.labels)}. Drop --algo, or give another --name."
            )
        names = _names_of(registry, found, team)
    elif labels:
        team = Team(uuid.uuid4().hex, request.name or _free_name(registry, request, labels), labels, 0)
        names = [checked_name(f"{team.name}-{label}") for label in labels]
        for name in names:
            registry.runs.check_name_is_free(name)
    else:
        return None
    flags = {"--opponent": request.opponents, "--until": request.until, "--judge": request.judge}
    for flag in (flag for flag, value in (flags | {"--workers": request.workers}).items() if value):
        raise UsageError(f"{flag} is for one learner, so it does not go with {'+'.join(team.labels)}.")
    settings = _settings_by_label(request.settings, team.labels)
    return team, [
        replace(request, name=name, algorithm=_algorithm(label), settings=settings[label])
        for name, label in zip(names, team.labels, strict=True)
    ]


def _labels(typed: Any) -> tuple[str, ...]:
    names = [algorithm_name(each) for each in typed.split("+")]
    for name in (name for name in names if name not in _ABLE):
        raise UsageError(f"{name} cannot share a game with another learner. These can: {', '.join(_ABLE)}.")
    repeats = [names[:number].count(name) for number, name in enumerate(names)]
    return tuple(f"{name}_{repeat + 1}" if repeat else name for name, repeat in zip(names, repeats, strict=True))


def _algorithm(label: str) -> str:
    return label.partition("_")[0]


def _run_to_continue(registry: Registry, name: str | None, has_several: bool) -> Run | None:
    """One of its runs may be named, or the whole team."""
    if name is None:
        return None
    named = registry.runs.named(name := checked_name(name))
    if named and named.status != "removed" and (named.info.team or not has_several):
        return named
    runs = (run for run in registry.runs.all() if run.status not in ("removed", "imported"))
    runs = (run for run in runs if name_key(run.name).startswith(name_key(name)))  # or it has been renamed
    return next((run for run in runs if run.info.team and name_key(run.info.team.name) == name_key(name)), None)


def _names_of(registry: Registry, found: Run, team: Team) -> list[str]:
    """A run that is missing is made again, if a kill came before anything was saved."""
    runs = [found, *teammates(registry, found)]
    names = {run.info.team.member: run.name for run in runs if run.info.team}
    if len(names) < len(runs):
        listed = ", ".join(run.name for run in runs)
        raise UsageError(f"Two copies of the team {team.name} are here: {listed}. To go on with one, remove the other.")
    for label in (label for number, label in enumerate(team.labels) if number not in names):
        if has_saved(registry, found):
            raise cannot_continue(registry, found, f"it trained together with a run of {label}, which is not here")
    return [names.get(number, f"{team.name}-{label}") for number, label in enumerate(team.labels)]


def _free_name(registry: Registry, request: Request, labels: Sequence[str]) -> str:
    taken = [run.info.team.name for run in registry.runs.all() if run.info.team]
    while True:
        name = registry.runs.free_name(nearest_name(short_name(canonical_name(request.game))), taken)
        if not any(registry.runs.is_in_use(f"{name}-{label}") for label in labels):
            return name
        taken.append(name)


def _settings_by_label(given: Mapping[str, Any], labels: Sequence[str]) -> dict[str, dict[str, Any]]:
    """`ppo.clip`, or `clip` in the section `ppo`, is for that learner. A plain key is for all that have it."""
    flat = {setting_key(key): value for key, value in given.items() if not isinstance(value, dict)}
    for section, values in ((key, each) for key, each in given.items() if isinstance(each, dict)):
        flat = {setting_key(f"{section}.{key}"): value for key, value in values.items()} | flat
    known = {label: LEARNERS[_algorithm(label)].Settings.__struct_fields__ for label in labels}
    settings: dict[str, dict[str, Any]] = {label: {} for label in labels}
    for typed, value in sorted(flat.items(), key=lambda each: "." in each[0]):
        label, _, key = typed.rpartition(".")
        if label and label not in labels:
            raise UsageError(f"There is no learner {label!r} for the setting {typed}. {suggest(label, labels)}")
        if label and key in SHARED_SETTINGS:
            raise UsageError(f"The learners share their games, so set {key} for all, without `{label}.`.")
        for each in [label] if label else [each for each in labels if key in known[each]] or labels:
            settings[each][key] = value
    return settings
