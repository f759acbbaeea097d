"""`zero doctor --repair`: make the registry agree with what is on disk. It deletes nothing, and can be run again."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from zero.errors import Damaged, Outdated, Unreadable, UsageError, ZeroError
from zero.players.loading import why_unusable
from zero.registry import Registry, locks
from zero.registry.database import Database
from zero.registry.records import Run
from zero.storage.archive import read_networks
from zero.storage.folders import PARTIAL, flush, numbered, set_aside
from zero.storage.ladder import read_ladder
from zero.storage.manifest import FORMAT, Budget, Manifest, RunInfo, read_manifest
from zero.storage.resume import newest_state, read_state
from zero.trainer.saving.resume import teammates
from zero.trainer.saving.store import register_found
from zero.upkeep.checks import read_everything
from zero.upkeep.room import explaining_full_disk


class Repair(Struct):
    repaired: list[str] = []
    lost: list[str] = []  # what could not be recovered


@explaining_full_disk()
def repair(registry: Registry) -> Repair:
    done = Repair()
    folders = sorted(filter(Path.is_dir, registry.home.glob("runs/*")), key=_last_written)  # `latest` goes by this
    for folder in folders:
        locks.check_free(folder)
    try:
        read_everything(registry)
    except Damaged as error:
        _replace_database(registry, done, "older" if isinstance(error, Outdated) else "damaged")
        registry = Registry(registry.home)
    for folder in folders:
        with locks.hold(folder), _unless_unreadable(done):
            _set_aside_states(folder, done)
            _register(registry, folder, done)
    _write_off(registry, done)
    _set_aside_ladders(registry, done)
    registry.database.snapshot()
    return done


@contextmanager
def _unless_unreadable(done: Repair) -> Iterator[None]:
    """Skip a run whose files the system refuses to read, since they may be sound."""
    try:
        yield
    except Unreadable as error:
        done.lost.append(f"{error} Nothing was done about that run's files.")


def _last_written(folder: Path) -> float:
    return max((each.stat().st_mtime for each in folder.glob("checkpoints/*/*.json")), default=0)


def _replace_database(registry: Registry, done: Repair, why: str) -> None:
    path, snapshot = registry.database.path, registry.database.snapshot_path
    kept = set_aside(path, why) if path.exists() else None
    said = [f"Kept the {why} database as {kept.name}."] if kept else []
    if (journal := path.with_name(f"{path.name}-journal")).exists():  # SQLite would play it into the new file
        set_aside(journal)
    if snapshot.exists():
        taken = time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(snapshot.stat().st_mtime))
        flush(partial := shutil.copyfile(snapshot, path.with_name(path.name + PARTIAL)))
        partial.replace(path)
        try:
            read_everything(Registry(registry.home))
        except Damaged:
            path.unlink()
            done.repaired.append(f"The snapshot is damaged. Kept it as {set_aside(snapshot).name}.")
            if kept and why == "older":
                kept.rename(path)
                done.lost.append("The rated games, metrics, tags and notes that only the snapshot had.")
                return
        else:
            done.repaired += [*said, f"Restored the database from its snapshot of {taken}."]
            done.lost.append(f"Any rated games, metrics, tags and notes from after {taken}.")
            return
    Database(path).make_current()
    done.repaired += [*said, "Started a new database, since there is no sound snapshot."]
    done.lost.append("All rated games, metrics, tags and notes, and runs that were removed. The arena rates anew.")
    done.lost.append("The rating histories of imports, and the paths of your own games and networks.")


def _set_aside_states(folder: Path, done: Repair) -> None:
    states, damaged = numbered(folder / "resume"), []
    for state in states:
        try:
            read_state(state)
        except Damaged:
            damaged.append(state)
    for state in damaged:
        done.repaired.append(f"Set a damaged resume state aside, as {set_aside(state)}.")
    if damaged and damaged == states:
        done.lost.append(f"Every resume state of {folder.name}. It will go on from its last checkpoint.")
    elif damaged and damaged[-1] == states[-1]:
        done.lost.append(f"The newest resume state of {folder.name}. It will go on from the one before.")


def _set_aside_ladders(registry: Registry, done: Repair) -> None:
    for path in registry.ladders.files():
        try:
            read_networks(path, read_ladder(path))
        except Damaged:
            done.lost.append(f"A ladder, which is kept as {set_aside(path)}. Its game gets another when it next plays.")
        except (ZeroError, OSError):  # it may be sound
            continue


def _register(registry: Registry, folder: Path, done: Repair) -> None:
    runs, resume = registry.runs, newest_state(folder / "resume")
    info = resume.manifest.run if resume else _run_info(folder)
    run = runs.named(folder.name)
    if info is None:
        _set_aside_strays(registry, folder, done)
        return
    is_new = run is None or run.info.uid != info.uid
    if run and is_new:  # as when it was removed since the snapshot, and its name was used again
        if runs.playable(run):
            done.lost.append(f"The weights and tags of the earlier {run.name}, since {folder} now holds another run.")
        runs.drop_weights(runs.checkpoints(run))
        runs.end(run, "removed")
    if is_new:
        try:
            run = runs.create(folder.name, info, "stopped" if (folder / "resume").exists() else "imported", Budget())
        except UsageError as error:
            done.lost.append(f"{folder} until it is renamed: {error}")
            return
        done.repaired.append(f"Registered the run {run.name}.")
    assert run
    if found := register_found(registry, run):
        done.repaired.append(f"Registered {', '.join(each.name for each in found)}.")
        done.lost += [f"The weights of {each.name}, deleted or damaged." for each in found if not each.has_weights]
    _set_aside_strays(registry, folder, done)
    for each in teammates(registry, run):  # a team's first run holds the resume state of all
        resume = resume or newest_state(registry.home / each.resume_folder)
    if resume and (is_new or found or run.status == "removed"):
        _update_status(registry, run, resume.manifest.budget)


def _set_aside_strays(registry: Registry, folder: Path, done: Repair) -> None:
    run = registry.runs.named(folder.name)
    known = {each.cost.iteration for each in registry.runs.checkpoints(run)} if run else set()
    for stray in numbered(folder / "checkpoints"):
        if int(stray.name) not in known:
            kept = set_aside(stray)
            done.lost.append(f"{folder.name}@{int(stray.name)}, whose manifest is damaged. It is kept as {kept}.")


def _update_status(registry: Registry, run: Run, budget: Budget) -> None:
    runs = [run, *teammates(registry, run)]  # which share the time
    sharing = len(run.info.team.labels) if run.info.team else 1
    own = Budget(budget.seconds and budget.seconds / sharing, budget.iterations)
    spent = any(own.is_spent(each.cost) for each in registry.runs.checkpoints(run))
    for each in runs:
        registry.runs.end(each, "finished" if spent else "interrupted", budget)


def _run_info(folder: Path) -> RunInfo | None:
    for checkpoint in reversed(numbered(folder / "checkpoints")):
        with suppress(Damaged):
            return read_manifest(checkpoint, Manifest, FORMAT).run
    return None


def _write_off(registry: Registry, done: Repair) -> None:
    """Weights that are damaged count as deleted, until they are put back."""
    for checkpoint in registry.runs.checkpoints():
        problem = why_unusable(registry, checkpoint)
        if isinstance(problem, Damaged) and checkpoint.has_weights:
            registry.runs.drop_weights([checkpoint], keep_tags=True)
            done.lost.append(f"The weights of {checkpoint.name}. Its cost, ratings and tags remain.")
        elif problem is None and not checkpoint.has_weights:
            registry.runs.regain_weights(checkpoint)
            done.repaired.append(f"Found the weights of {checkpoint.name} again.")
