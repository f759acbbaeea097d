"""Whether a run has anything to go on from, and what to say if it cannot go on."""

import math

from zero.errors import ZeroError
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.records import Run
from zero.runtime.durations import format_duration
from zero.storage.folders import numbered
from zero.storage.manifest import Cost


def has_saved(registry: Registry, run: Run) -> bool:
    """It, or a run that trains together with it."""
    runs = [run, *teammates(registry, run)]
    return any(numbered(registry.home / each.resume_folder) or registry.runs.checkpoints(each) for each in runs)


def teammates(registry: Registry, run: Run) -> list[Run]:
    if (team := run.info.team) is None:
        return []
    others = (each for each in registry.runs.all() if each.id != run.id and each.status != "removed")
    others = (each for each in others if each.branch == run.branch)
    return [each for each in others if each.info.team and each.info.team.uid == team.uid]


def without_a_game(registry: Registry, run: Run, cost: Cost) -> str:
    """For a run whose budget has ended before its first game did."""
    why, startup = "its budget ended before one did", cost.startup_seconds or 0
    if 2 * startup > cost.seconds and not run.budget.iterations:
        why = f"start-up took {format_duration(startup)}, which used its budget"
    longer = format_duration(60 * math.ceil(2 * cost.seconds / 60))
    again = command_line(registry, "train", run.game, "--name", run.name, "--for", longer)
    return f"{run.name} has finished no game, so it is not rated: {why}. To go on: {again}"


def cannot_continue(registry: Registry, run: Run, why: str, has_weights: bool = True) -> ZeroError:
    start = ["--from", run.name] * (has_weights and bool(registry.runs.playable(run)))
    again = command_line(registry, "train", run.game, "--algo", run.info.algorithm, *start)
    return ZeroError(f"Cannot continue {run.name}: {why.rstrip('.')}.\nStart a new run: {again}")
