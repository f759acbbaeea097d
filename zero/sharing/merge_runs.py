"""Giving another home's run its place in this one.

Each step can be repeated and adds only what is missing, so the same import also finishes one that was killed.
"""

import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from zero.errors import Damaged, UsageError
from zero.registry import Registry
from zero.registry.names import name_key
from zero.registry.records import Checkpoint, Run
from zero.sharing.bundle import CheckpointRecord, RunRecord
from zero.storage.checkpoints import save_checkpoint
from zero.storage.folders import check_seal, discard, new_folder, numbered, write_file
from zero.storage.manifest import Manifest
from zero.storage.weights import Arrays

_log = logging.getLogger("zero")


class Files(Protocol):
    """Where the weights of a bundle are."""

    def weights(self, run: RunRecord, checkpoint: CheckpointRecord) -> tuple[Manifest, Arrays]: ...

    def resume_states(self, run: RunRecord) -> Sequence[Path]:
        """Oldest first."""

    def comparisons(self, run: RunRecord) -> Sequence[Path]: ...


def same_run(registry: Registry, record: RunRecord) -> Run | None:
    """Copies of a run can be trained apart. They are then two runs, though they began as one."""
    theirs = {each.cost.iteration: each.sha256 for each in record.checkpoints}
    last_shared = {}
    for run in _relatives(registry, record):
        own = {each.cost.iteration: each.sha256 for each in registry.runs.checkpoints(run)}
        shared = own.keys() & theirs.keys()
        last = max(shared, default=-1)
        both_went_on = min(max(own, default=-1), max(theirs, default=-1)) > last
        is_partial = "imported" in (run.status, record.status)  # single checkpoints, and not a history
        if all(own[each] == theirs[each] for each in shared) and (is_partial or not both_went_on):
            last_shared[last] = run
    return last_shared[max(last_shared)] if last_shared else None


def known_checkpoints(registry: Registry, record: RunRecord) -> dict[int, Checkpoint]:
    """Those that this home has, by their id in the other."""
    here = {
        (each.cost.iteration, each.sha256): each
        for run in _relatives(registry, record)
        for each in registry.runs.checkpoints(run)
    }
    found = {each.id: here.get((each.cost.iteration, each.sha256)) for each in record.checkpoints}
    return {id_: each for id_, each in found.items() if each}


def merge_run(registry: Registry, run: Run, record: RunRecord, files: Files) -> int:
    """Returns how many checkpoints are new here, or have their weights back."""
    own, theirs = _last_iteration(registry.runs.checkpoints(run)), _last_iteration(record.checkpoints)
    known = known_checkpoints(registry, record)
    added = sum(_add_checkpoint(registry, run, record, each, known.get(each.id), files) for each in record.checkpoints)
    stored = registry.runs.metrics(run)
    changed = {
        at: row for at, row in record.metrics.items() if at not in stored or (theirs >= own and row != stored[at])
    }
    registry.runs.put_metrics(run, changed)
    if record.note and not run.note:
        registry.runs.set_note(run, record.note)
    _add_tags(registry, record)
    for file in files.comparisons(record) if record.status != "removed" else ():
        if not (copy := registry.home / run.comparisons_folder / file.name).exists():
            copy.parent.mkdir(exist_ok=True)
            write_file(copy, file.read_bytes())
    if theirs >= own and record.status != "removed":
        _take_resume_state(registry.home / run.resume_folder, files.resume_states(record), superseded=theirs > own)
    if record.status == "removed" and not registry.runs.playable(run):
        registry.runs.end(run, "removed", record.budget)
    elif theirs >= own and record.status not in ("imported", "removed"):
        registry.runs.end(run, record.status, record.budget)
    return added


def _relatives(registry: Registry, record: RunRecord) -> list[Run]:
    return [run for run in registry.runs.all() if run.origin == record.origin]


def _last_iteration(checkpoints: Sequence[Checkpoint] | Sequence[CheckpointRecord]) -> int:
    return max((each.cost.iteration for each in checkpoints), default=0)


def _add_checkpoint(
    registry: Registry, run: Run, record: RunRecord, new: CheckpointRecord, known: Checkpoint | None, files: Files
) -> bool:
    if known and (known.has_weights or known.run.id != run.id or known.cost != new.cost):
        return False
    path, has_weights = run.checkpoint_folder(new.cost.iteration), False
    if new.has_weights:
        try:
            manifest, weights = files.weights(record, new)
            if (manifest.run, manifest.cost, manifest.sha256) != (record.origin, new.cost, new.sha256):
                raise Damaged("Its manifest does not say what the registry does.")
        except Damaged as error:
            _log.warning(f"{record.name}@{new.cost.iteration} comes without its weights. {error}")
        else:
            save_checkpoint(registry.home / path, manifest, weights)
            has_weights = True
    if known is None:
        registry.runs.add_checkpoint(run, new.cost, path, new.sha256, new.imported_ratings, has_weights)
    elif has_weights:
        registry.runs.regain_weights(known)
    return known is None or has_weights


def _add_tags(registry: Registry, record: RunRecord) -> None:
    """A tag that this home has stays where it is."""
    known, tags = known_checkpoints(registry, record), {name_key(tag): id_ for tag, id_ in registry.runs.tags().items()}
    for checkpoint, tag in ((known[each.id], tag) for each in record.checkpoints for tag in each.tags):
        if tags.get(name_key(tag)) != checkpoint.id:
            try:
                if name_key(tag) in tags:
                    raise UsageError("It means another agent here.")
                registry.runs.tag(checkpoint, tag)
            except UsageError as error:
                _log.warning(f"{checkpoint.name} comes without its tag {tag!r}. {error}")


def _take_resume_state(folder: Path, theirs: Sequence[Path], superseded: bool) -> None:
    """If this home's states are `superseded`, going on from them would undo what the run has learned elsewhere."""
    own, taken = numbered(folder), None
    for state in reversed(theirs):
        if own and int(state.name) <= int(own[-1].name):
            break
        with suppress(Damaged, FileNotFoundError):  # a run that is training replaces its states
            with new_folder(folder / state.name) as partial:
                for file in filter(Path.is_file, state.iterdir()):
                    shutil.copyfile(file, partial / file.name)
                check_seal(partial)
            taken = state
            break
    kept = {each.name for each in theirs}
    for state in own if superseded or taken else ():
        if taken or state.name not in kept:
            discard(state)
