"""`zero doctor`: is this installation, and this home folder, in order?"""

import os
import platform
import shutil
import sqlite3
from collections.abc import Iterator
from importlib.metadata import version

import jax
import numpy as np
from msgspec import Struct

from zero.errors import Damaged, UsageError, ZeroError
from zero.players.loading import load_weights
from zero.registry import Registry, count_records, locks
from zero.registry.tables import REVISION
from zero.runtime.devices import AXIS, SHARED, Platform, use_devices
from zero.storage.archive import read_networks
from zero.storage.folders import format_size, numbered, size
from zero.storage.ladder import read_ladder
from zero.storage.manifest import MANIFEST
from zero.storage.resume import read_state
from zero.trainer.runner.memory import host_limit
from zero.version import VERSION

_LEAST_DISK = 10**8
_SET_ASIDE = ("*.damaged-*", "*.older-*", "runs/*/*/*.damaged-*", "ladders/*/*.damaged-*")
_REPAIR = "`zero doctor --repair`"


class Finding(Struct, frozen=True):
    check: str
    ok: bool
    detail: str


def examine(registry: Registry, asked: Platform | None) -> list[Finding]:
    findings = [check_versions(), _devices(asked), _home(registry)]
    try:
        findings.append(Finding("database", True, read_everything(registry)))
    except ZeroError as error:
        return [*findings, Finding("database", False, str(error))]
    return [*findings, *_checkpoints(registry), *_resume_states(registry), *_ladders(registry), *_set_aside(registry)]


def read_everything(registry: Registry) -> str:
    """Raises Damaged unless SQLite finds the file sound, and every record in it can be read."""
    counts = count_records(registry.database)
    if not registry.database.path.exists():
        return "none yet"
    registry.database.check()
    if outdated := registry.database.lag_behind(registry.database.snapshot_path):
        raise outdated
    return f"schema {REVISION}; " + ", ".join(f"{kind}: {count:,}" for kind, count in counts.items())


def check_versions() -> Finding:
    packages = ", ".join(f"{name} {version(name)}" for name in ("jax", "jaxlib", "orbax-checkpoint", "mctx"))
    detail = f"zero {VERSION}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, {packages}"
    if sqlite3.sqlite_version_info < (3, 27):
        return Finding("versions", False, f"{detail}. Snapshots of the registry need SQLite 3.27 or later.")
    return Finding("versions", True, detail)


def _devices(asked: Platform | None) -> Finding:
    try:
        devices = use_devices(asked)
        counted = int(devices.compile(lambda x: jax.lax.psum(x, AXIS), SHARED, SHARED)(np.int32(1)))
    except (ZeroError, RuntimeError) as error:
        return Finding("devices", False, str(error))
    detail = f"{devices.describe()}: {counted} of {devices.count} answered; {format_size(host_limit())} of host memory"
    return Finding("devices", counted == devices.count, detail)


def _home(registry: Registry) -> Finding:
    nearest = next(each for each in (registry.home, *registry.home.parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return Finding("home", False, f"{nearest} is not a writable folder, so nothing can be trained or rated there.")
    free = shutil.disk_usage(nearest).free
    advice = ". Make room, as with `zero gc`." * (free < _LEAST_DISK)
    return Finding("home", not advice, f"{registry.home}, with {format_size(free)} free{advice}")


def _checkpoints(registry: Registry) -> Iterator[Finding]:
    on_disk = {each.parent for each in registry.home.glob(f"runs/*/checkpoints/*/{MANIFEST}")}
    checkpoints, sound = registry.runs.checkpoints(), 0
    for checkpoint in (each for each in checkpoints if each.has_weights):
        try:
            load_weights(registry, checkpoint)
            sound += 1
        except UsageError:  # `zero gc` has just deleted it
            continue
        except ZeroError as error:
            yield Finding("checkpoints", False, f"{checkpoint.name}: {error}")
    registered = {registry.home / each.run.checkpoint_folder(each.cost.iteration) for each in checkpoints}
    for folder in sorted(on_disk - registered):
        if folder.name.isdecimal() and not locks.is_held(folder.parents[1]):
            yield Finding("checkpoints", False, f"{folder} is not in the registry. {_REPAIR} registers it.")
    yield Finding("checkpoints", True, f"{sound:,} match their hashes")


def _resume_states(registry: Registry) -> Iterator[Finding]:
    sound = 0
    for run in registry.runs.all():
        if locks.is_held(registry.home / run.folder):  # its states come and go
            continue
        try:
            for folder in numbered(registry.home / run.resume_folder):
                try:
                    read_state(folder)
                    sound += 1
                except Damaged as error:
                    yield Finding("resume states", False, f"{run.name}: {error} {_REPAIR} sets it aside.")
        except ZeroError as error:
            yield Finding("resume states", False, f"{run.name}: {error}")
    yield Finding("resume states", True, f"{sound:,} match their hashes")


def _ladders(registry: Registry) -> Iterator[Finding]:
    for path in registry.ladders.files():
        try:
            read_networks(path, read_ladder(path))
        except (ZeroError, OSError) as error:
            yield Finding("ladders", False, f"{error}{f' {_REPAIR} sets it aside.' * isinstance(error, Damaged)}")


def _set_aside(registry: Registry) -> Iterator[Finding]:
    for path in sorted(each for pattern in _SET_ASIDE for each in registry.home.glob(pattern)):
        yield Finding("set aside", True, f"{path} ({format_size(size(path))}) stays until you delete it")
