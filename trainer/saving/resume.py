"""Resume states: all that a run needs to go on, in a sealed folder that is named after the steps taken."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from zero.errors import Damaged, ZeroError
from zero.registry import Registry
from zero.registry.records import Budget, Run
from zero.storage.folders import check_seal, numbered
from zero.storage.manifest import Cost, Count, Origin, read_manifest

FORMAT = 1


class ResumeManifest(Struct, frozen=True):
    format: int
    run: Origin  # with the budget, so that a lost registry can be rebuilt
    budget: Budget
    cost: Cost
    steps: Count


class Resume(NamedTuple):
    folder: Path
    manifest: ResumeManifest


def read_state(folder: Path) -> Resume:
    check_seal(folder)
    return Resume(folder, read_manifest(folder, ResumeManifest, FORMAT))


def newest_state(parent: Path, on_damage: Callable[[Damaged], None] = lambda error: None) -> Resume | None:
    """The newest that is whole."""
    for folder in reversed(numbered(parent)):
        try:
            return read_state(folder)
        except Damaged as error:
            on_damage(error)
    return None


def has_saved(registry: Registry, run: Run) -> bool:
    return bool(numbered(registry.home / run.resume_folder) or registry.runs.checkpoints(run))


def state_to_continue(registry: Registry, run: Run, warn: Callable[[str], None]) -> Resume | None:
    """None for a run that has saved nothing yet. Raises if it has, and no state is whole."""
    parent, damage = registry.home / run.resume_folder, list[Damaged]()
    resume = newest_state(parent, damage.append)
    if resume is None and has_saved(registry, run):
        raise cannot_continue(registry, run, str(damage[0]) if damage else f"{parent} is missing or empty")
    if resume and damage:
        warn(f"{damage[0]} Going on from the resume state before it, at iteration {resume.manifest.cost.iteration}.")
    return resume


def cannot_continue(registry: Registry, run: Run, why: str) -> ZeroError:
    start = f"--from {run.name} and " if registry.runs.playable(run) else ""
    return ZeroError(f"Cannot continue {run.name}: {why.rstrip('.')}.\nStart again with {start}a new --name.")
