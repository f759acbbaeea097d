"""`--like`: a request to repeat a run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec

from zero.errors import UsageError
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.records import Checkpoint, Run
from zero.registry.selectors import find_run
from zero.storage.manifest import Budget, Opponent
from zero.storage.recipe import earlier_settings
from zero.trainer.algorithms import LEARNERS, algorithm_name
from zero.trainer.judges.plan import JUDGING_SETTINGS, split_settings
from zero.trainer.plan.request import Request
from zero.trainer.plan.settings import checked, settings_of

_OF_THE_WEIGHTS = ("encoder", "network", "blocks", "channels")


def repeating(registry: Registry, name: str, request: Request) -> Request:
    """What `request` leaves open becomes as that run has it. An empty `game` is open."""
    run = find_run(registry, name)
    info = run.info
    if info.player:
        raise UsageError(f"{run.name} was trained by a program of your own, so zero cannot repeat it.")
    if info.team:
        raise UsageError(f"{run.name} is one of several learners. Repeat it with --algo {'+'.join(info.team.labels)}.")
    if request.name and (same := registry.runs.named(request.name)) and same.id == run.id:
        raise UsageError(f"--like starts a new run, so give another --name. To go on with {run.name}, drop --like.")
    if info.records:
        if not request.records:
            raise UsageError(f"{run.name} learned from recorded games. Name their files with --records.")
        request = replace(request, records_share=request.records_share or info.records.share)
    algorithm = algorithm_name(request.algorithm or info.algorithm)
    budget = request.budget or run.budget
    if budget == Budget() and (checkpoints := registry.runs.checkpoints(run)):  # an export does not record one
        budget = Budget(checkpoints[-1].cost.seconds)
    judged, rest = split_settings(request.settings)
    request = replace(request, settings=rest)
    if info.judging:
        judged = {key: getattr(info.judging, key) for key in JUDGING_SETTINGS} | judged
        request = replace(request, judge=request.judge or registry.sources.locate(info.judging.judge, run=info))
    settings = _settings(registry, run, request) if algorithm == info.algorithm else request.settings
    same_game = not request.game or game_name(registry, request.game) == run.game
    return replace(
        request,
        game=request.game or registry.sources.locate(run.game, run=info),
        seconds=budget.seconds,
        iterations=budget.iterations,
        counts_startup=budget.counts_startup,
        seed=info.seed if request.seed is None else request.seed,
        algorithm=algorithm,
        settings={**settings, **judged},
        start_from=request.start_from or (_parent(registry, run) if same_game else None),
        opponents=request.opponents or [_opponent(registry, run, each) for each in info.opponents],
    )


def _settings(registry: Registry, run: Run, request: Request) -> dict[str, Any]:
    try:
        settings = settings_of(run.info)
    except msgspec.ValidationError as error:
        raise UsageError(f"The settings of {run.name} are not this zero's ({error}).") from None
    given = checked(LEARNERS[run.info.algorithm].Settings, request.settings)
    if request.game and game_name(registry, request.game) != run.game:  # it gets its own usual encoder and tactics
        settings = {key: value for key, value in settings.items() if value != earlier_settings(run.game).get(key)}
    if request.start_from:  # which brings its own network
        settings = {key: value for key, value in settings.items() if key not in _OF_THE_WEIGHTS}
    elif "network" not in given:  # a stored name may run only code that this home has been given
        settings["network"] = registry.sources.own_code(run.info).reference
    fixed = {f"max_{key}": 0 for key in given if f"max_{key}" in settings}  # a size that is chosen does not grow
    return settings | fixed | given


def _parent(registry: Registry, run: Run) -> str | None:
    if not run.info.ancestors:
        return None
    parent = run.info.ancestors[0]
    return _name_now(registry, run, parent.agent, "--from", lambda each: each.cost == parent.cost)


def _opponent(registry: Registry, run: Run, opponent: Opponent) -> str:
    if opponent.agent.startswith("rung:"):
        return opponent.typed
    if opponent.sha256 is None:
        return opponent.agent
    name, space, budget = opponent.agent.partition(" ")
    return _name_now(registry, run, name, "--opponent", lambda each: each.sha256 == opponent.sha256) + space + budget


def _name_now(registry: Registry, run: Run, name: str, flag: str, is_it: Callable[[Checkpoint], bool]) -> str:
    """A run may have been renamed since, and another may have taken its name."""
    found = [each.name for each in registry.runs.checkpoints() if each.has_weights and is_it(each)]
    if not found:
        raise UsageError(f"The {name} that {run.name} used is not in this home. Name an agent with {flag}.")
    return name if name in found else found[0]
