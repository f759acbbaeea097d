"""Resume states: all that a run needs to go on, in a sealed folder that is named after the steps taken."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from zero.errors import Damaged
from zero.folders import check_seal, numbered
from zero.manifest import Cost, Count, Origin, read_manifest
from zero.registry import Registry
from zero.registry.records import Budget, Run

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
