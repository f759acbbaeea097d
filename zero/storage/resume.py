"""Resume states: all that a run needs to go on, in a sealed folder that is named after the steps taken."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from zero.errors import Damaged
from zero.storage.folders import check_seal, numbered
from zero.storage.manifest import Budget, Cost, Count, RunInfo, Size, read_manifest

FORMAT = 4


class ResumeManifest(Struct, frozen=True):
    format: int
    run: RunInfo  # with the budget, so that a lost registry can be rebuilt
    budget: Budget
    cost: Cost
    steps: Count
    first_step: Count = 0  # when the replay buffer was last empty; above 0 if the run resumed from a checkpoint
    size: Size | None = None  # the size that the run has grown to; format 1 has it only in the settings


class Resume(NamedTuple):
    folder: Path
    manifest: ResumeManifest


def read_state(folder: Path) -> Resume:
    check_seal(folder)
    return Resume(folder, read_manifest(folder, ResumeManifest, FORMAT))


def newest_state(parent: Path, on_damage: Callable[[Path, Damaged], None] = lambda *_: None) -> Resume | None:
    """The newest undamaged resume state in `parent`."""
    return whole_state(numbered(parent), on_damage)


def whole_state(folders: Sequence[Path], on_damage: Callable[[Path, Damaged], None] = lambda *_: None) -> Resume | None:
    """The last undamaged resume state among `folders`."""
    for folder in reversed(folders):
        try:
            return read_state(folder)
        except Damaged as error:
            on_damage(folder, error)
    return None
