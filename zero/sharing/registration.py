"""Adding a checked export to a home. The files are written first, and then the registry, in one transaction."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from zero.errors import Damaged
from zero.players.loading import why_unusable
from zero.players.parse import find_checkpoint
from zero.registry import Registry, locks
from zero.registry.names import checked_name, name_key, nearest_name
from zero.registry.records import Checkpoint, Run, checkpoint_folder
from zero.registry.runs import NameTaken
from zero.sharing.bundle import CheckpointRecord
from zero.sharing.relatives import history_of, own_history
from zero.storage.archive import Contents
from zero.storage.checkpoints import save_checkpoint
from zero.storage.folders import set_aside
from zero.storage.manifest import FORMAT, WEIGHTS, Manifest, read_manifest
from zero.storage.weights import Arrays


class Imported(NamedTuple):
    checkpoint: Checkpoint
    new: bool


def register(registry: Registry, contents: Contents, weights: Arrays, name: str | None = None) -> Imported:
    """Add the checkpoint to the run that it belongs to, or else to a new run, which gets `name`."""
    manifest, info = contents.checkpoint, contents.checkpoint.run
    registry.database.prepare_to_write()
    with locks.reorganising(registry.home), registry.using_weights(info.game):
        runs = [run for run in registry.runs.all() if run.info == info]
        checkpoints = (each for run in runs for each in registry.runs.checkpoints(run))
        same_age = [each for each in checkpoints if each.cost.iteration == manifest.cost.iteration]
        if known := next((each for each in same_age if each.sha256 == manifest.sha256), None):
            return _restore(registry, known, manifest, weights)
        # Copies of a run can be trained apart, so its uid alone does not say that two checkpoints belong together.
        arriving = CheckpointRecord(0, manifest.cost, manifest.sha256, contents.ratings, True, ())
        new = history_of([(info, [arriving])])
        histories = ((run, own_history(registry, [run])) for run in runs if run.status == "imported")
        if run := next((run for run, own in histories if own.contains(new) or new.contains(own)), None):
            return _join(registry, run, contents, weights)
        name = _free_name(registry, contents, name)
        save_checkpoint(registry.home / checkpoint_folder(name, manifest.cost.iteration), manifest, weights)
        return Imported(registry.runs.create_imported(name, manifest, contents.ratings), new=True)


def _restore(registry: Registry, known: Checkpoint, manifest: Manifest, weights: Arrays) -> Imported:
    """Weights that were deleted, lost or damaged come back to their old games and ratings."""
    folder, problem = registry.home / known.run.checkpoint_folder(known.cost.iteration), why_unusable(registry, known)
    if isinstance(problem, Damaged):
        if (folder / WEIGHTS).exists():
            set_aside(folder)
        save_checkpoint(folder, replace(manifest, cost=known.cost), weights)
    elif problem:
        raise problem
    elif known.has_weights:
        return Imported(known, new=False)
    registry.runs.regain_weights(known)
    return Imported(find_checkpoint(registry, known.name), new=True)


def _join(registry: Registry, run: Run, contents: Contents, weights: Arrays) -> Imported:
    manifest = contents.checkpoint
    save_checkpoint(registry.home / (path := run.checkpoint_folder(manifest.cost.iteration)), manifest, weights)
    return Imported(registry.runs.add_checkpoint(run, manifest.cost, path, manifest.sha256, contents.ratings), new=True)


def _free_name(registry: Registry, contents: Contents, asked: str | None) -> str:
    """A name for the new run. The run's folder may already hold this checkpoint, from an import that was killed."""
    manifest, name = contents.checkpoint, nearest_name(contents.run_name) if asked is None else checked_name(asked)
    if registry.runs.named(name) or name_key(name) in map(name_key, registry.runs.tags()):
        if asked:
            raise NameTaken(name)
        name = registry.runs.free_name(f"{name}-imported")
    folder = registry.home / checkpoint_folder(name, manifest.cost.iteration)
    registry.runs.check_folder_is_free(name, but=folder if _holds(folder, manifest) else None)
    return name


def _holds(folder: Path, manifest: Manifest) -> bool:
    with suppress(Damaged):
        return read_manifest(folder, Manifest, FORMAT) == manifest
    return False
