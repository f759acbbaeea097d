"""Merging one run of another home into its copy in this home.

Each step can be repeated and only adds what is missing, so the same import also finishes one that was killed.
"""

import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from zero.errors import Damaged, UsageError
from zero.registry import Registry
from zero.registry.names import name_key
from zero.registry.records import Checkpoint, Run
from zero.sharing.bundle import CheckpointRecord, RunRecord
from zero.sharing.relatives import known_checkpoints
from zero.sharing.run_file import Files
from zero.storage.checkpoints import save_checkpoint
from zero.storage.folders import check_seal, new_folder, numbered, set_aside, write_file
from zero.storage.resume import newest_state, whole_state

_UNTRAINED_HERE = ("imported", "removed", "interrupted")  # so the other home knows better how it ended
_log = logging.getLogger("zero")


def merge_run(registry: Registry, run: Run, record: RunRecord, files: Files, is_ahead: bool) -> int:
    """Merge `record` into `run`, where one continues the other. Returns how many checkpoints are new or restored."""
    folder, is_removed = registry.home / run.resume_folder, record.status == "removed"
    for name, data in ({} if is_removed else files.comparisons(record)).items():
        if not (copy := registry.home / run.comparisons_folder / name).exists():
            copy.parent.mkdir(exist_ok=True)
            write_file(copy, data)
    stored = registry.runs.metrics(run)
    changed = {at: row for at, row in record.metrics.items() if at not in stored or (is_ahead and row != stored[at])}
    registry.runs.put_metrics(run, changed)
    if is_ahead and not is_removed:
        _retire_states_behind(folder, record, files.resume_states(record))

    known = known_checkpoints(registry, record, run)
    added = sum(_add_checkpoint(registry, run, record, each, known.get(each.id), files) for each in record.checkpoints)
    if record.note and not run.note:
        registry.runs.set_note(run, record.note)
    if record.rules_digest and not run.rules_digest:
        registry.runs.set_rules_digest(run, record.rules_digest)
    _add_tags(registry, record, run)
    is_as_far = _last_iteration(record.checkpoints) >= _last_iteration(registry.runs.checkpoints(run))
    if (is_ahead or is_as_far) and not is_removed:
        _take_resume_state(folder, files.resume_states(record))
    if is_removed and not (registry.runs.playable(run) or numbered(folder)):
        registry.runs.end(run, "removed", record.budget)
    elif record.status not in ("imported", "removed") and (is_ahead or (is_as_far and run.status in _UNTRAINED_HERE)):
        registry.runs.end(run, record.status, record.budget)
    return added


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
            if (manifest.run, manifest.cost, manifest.sha256) != (record.info, new.cost, new.sha256):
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


def _add_tags(registry: Registry, record: RunRecord, run: Run) -> None:
    """Copy the record's tags. A tag that this home already uses is never moved."""
    known = known_checkpoints(registry, record, run)
    tags = {name_key(tag): id_ for tag, id_ in registry.runs.tags().items()}
    for checkpoint, tag in ((known[each.id], tag) for each in record.checkpoints for tag in each.tags):
        if tags.get(name_key(tag)) != checkpoint.id:
            try:
                if name_key(tag) in tags:
                    raise UsageError("It means another agent here.")
                registry.runs.tag(checkpoint, tag)
            except UsageError as error:
                _log.warning(f"{checkpoint.name} comes without its tag {tag!r}. {error}")


def _retire_states_behind(folder: Path, record: RunRecord, theirs: Sequence[Path]) -> None:
    """Set aside local resume states if later checkpoints arrive without one: resuming would undo their progress.

    The states are kept under another name. A team cannot resume without a state, so its states stay in use.
    """
    newest = max((each.cost.positions for each in record.checkpoints if each.has_weights), default=0)
    own = newest_state(folder)
    if own and own.manifest.cost.positions < newest and not record.info.team and not whole_state(theirs):
        for state in numbered(folder):
            set_aside(state, "older")


def _take_resume_state(folder: Path, theirs: Sequence[Path]) -> None:
    """Copy the source's newest undamaged resume state, if it is later than this home's."""
    own = numbered(folder)
    for state in reversed(theirs):
        if own and int(state.name) <= int(own[-1].name):
            return
        with suppress(Damaged, FileNotFoundError):  # a run that is training replaces its states
            with new_folder(folder / state.name) as partial:
                for file in filter(Path.is_file, state.iterdir()):
                    shutil.copyfile(file, partial / file.name)
                check_seal(partial)
            return
