"""Resume states: all that a run needs to go on, in a sealed folder that is named after the steps taken."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from zero.errors import Damaged, ZeroError
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.records import Budget, Run
from zero.storage.folders import check_seal, numbered
from zero.storage.manifest import Cost, Count, Origin, Size, read_manifest

FORMAT = 2


class ResumeManifest(Struct, frozen=True):
    format: int
    run: Origin  # with the budget, so that a lost registry can be rebuilt
    budget: Budget
    cost: Cost
    steps: Count
    first_step: Count = 0  # at which its buffer was empty; later than 0 if the run has gone on from a checkpoint
    size: Size | None = None  # which the run has grown to; in format 1 it is that of its settings


class Resume(NamedTuple):
    folder: Path
    manifest: ResumeManifest


def read_state(folder: Path) -> Resume:
    check_seal(folder)
    return Resume(folder, read_manifest(folder, ResumeManifest, FORMAT))


def newest_state(parent: Path, on_damage: Callable[[Path, Damaged], None] = lambda *_: None) -> Resume | None:
    """The newest that is whole."""
    for folder in reversed(numbered(parent)):
        try:
            return read_state(folder)
        except Damaged as error:
            on_damage(folder, error)
    return None


def has_saved(registry: Registry, run: Run) -> bool:
    """It, or a run that trains together with it."""
    runs = [run, *teammates(registry, run)]
    return any(numbered(registry.home / each.resume_folder) or registry.runs.checkpoints(each) for each in runs)


def teammates(registry: Registry, run: Run) -> list[Run]:
    if (team := run.origin.team) is None:
        return []
    others = (each for each in registry.runs.all() if each.id != run.id and each.status != "removed")
    return [each for each in others if each.origin.team and each.origin.team.uid == team.uid]


def cannot_continue(registry: Registry, run: Run, why: str, has_weights: bool = True) -> ZeroError:
    start = ["--from", run.name] * (has_weights and bool(registry.runs.playable(run)))
    again = command_line(registry, "train", run.game, "--algo", run.origin.algorithm, *start)
    return ZeroError(f"Cannot continue {run.name}: {why.rstrip('.')}.\nStart a new run: {again}")
