"""An export: a manifest, safetensors weights and a model card, in a zip or in a folder. It holds data only.

The file of a ladder or of a run has the manifest and the weights of each of its networks, in a folder of its own.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from msgspec import Meta, Struct

from zero.errors import Damaged, UsageError, ZeroError
from zero.storage.checkpoints import is_player_file
from zero.storage.folders import write_file
from zero.storage.ladder import INDEX, Ladder
from zero.storage.manifest import (
    MANIFEST,
    Count,
    Label,
    Manifest,
    PastRating,
    RunInfo,
    decode_manifest,
    encode_manifest,
)
from zero.storage.weights import Arrays, digest
from zero.storage.zips import MAX_BYTES, check_size, damaged, has_member, open_zip, pack_zip, write_zip

FORMAT = 4
WEIGHTS, CARD, CURVE = "weights.safetensors", "README.md", "curve.svg"
RUN_INDEX, RUNGS = "run.json", "rungs.ladder"
LIMITS = {MANIFEST: 2**23, WEIGHTS: MAX_BYTES, CARD: 2**23, RUNGS: MAX_BYTES}
_MAX_ARRAYS = 5000
_Value = Label | bool | int | float | None
Settings = Annotated[dict[Label, _Value | Annotated[list[_Value], Meta(max_length=200)]], Meta(max_length=200)]


class Contents(Struct, frozen=True):
    format: int
    checkpoint: Manifest
    ratings: tuple[PastRating, ...]
    name: Label | None = None  # of the run, if it has been renamed since it began
    rungs: Count = 0  # in the ladder that comes with it

    @property
    def run_name(self) -> str:
        return self.name or self.checkpoint.run.name


def write_archive(path: Path, contents: Contents, weights: Arrays, card: str, rungs: bytes = b"") -> None:
    write_zip(path, _members(contents, weights) | {CARD: card.encode()} | ({RUNGS: rungs} if rungs else {}))


def write_ladder(path: Path, ladder: Ladder, networks: Iterable[tuple[Manifest, Arrays]]) -> None:
    write_file(path, pack_ladder(ladder, networks))


def pack_ladder(ladder: Ladder, networks: Iterable[tuple[Manifest, Arrays]]) -> bytes:
    members = {INDEX: encode_manifest(ladder)}
    for manifest, weights in networks:
        members |= network_members(manifest.sha256, manifest, weights)
    return pack_zip(members)


def network_members(folder: str, manifest: Manifest, weights: Arrays) -> dict[str, bytes]:
    return {f"{folder}/{name}": data for name, data in _members(Contents(FORMAT, manifest, ()), weights).items()}


def write_folder(folder: Path, contents: Contents, weights: Arrays, curve: bytes, rungs: bytes) -> None:
    """Write all but the model card. Only an earlier export is replaced, so the folder can be a repository's clone."""
    members = _members(contents, weights) | {CURVE: curve} | ({RUNGS: rungs} if rungs else {})
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Give -o the name of a folder.")
    if taken := [name for name in (*members, CARD) if (folder / name).exists()]:
        try:
            decode_manifest(_file(folder, MANIFEST), Contents, FORMAT, folder)
        except ZeroError:
            raise UsageError(f"{folder} has its own {taken[0]}. Move it, or give -o another folder.") from None
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in members.items():
        write_file(folder / name, data)
    if taken and not rungs:
        (folder / RUNGS).unlink(missing_ok=True)


def read_export(path: Path, source: object = None) -> tuple[Contents, Arrays]:
    """Read an export from a zip or a folder. Error messages name it as `source`."""
    source = source or path
    if path.is_dir():
        return read_members(partial(_file, path), source)
    if not path.is_file():
        raise UsageError(f"There is no file or folder {path}. Give one that `zero export` wrote.")
    if has_member(path, RUN_INDEX):
        raise UsageError(f"{source} holds a whole run. Give it as a file to `zero import`, or to `zero.import_runs`.")
    with open_zip(path, source) as read:
        found = read_members(lambda name: read(name, LIMITS[name]), source)
        read(CARD, LIMITS[CARD])  # for its checksum
        return found


def read_rungs(path: Path, source: object = None) -> bytes:
    """The ladder's file inside an export or a run's file, if there is one."""
    if path.is_dir():
        return _file(path, RUNGS) if (path / RUNGS).is_file() else b""
    if not has_member(path, RUNGS):
        return b""
    with open_zip(path, source or path) as read:
        return read(RUNGS, LIMITS[RUNGS])


def read_network(path: Path, sha256: str, source: object = None, folder: str = "") -> tuple[Manifest, Arrays]:
    """One network of a ladder's or a run's file. A ladder names each folder after the SHA-256 of its weights."""
    source, folder = source or path, folder or sha256
    with open_zip(path, source) as read:
        contents, weights = read_members(lambda name: read(f"{folder}/{name}", LIMITS[name]), source)
    if contents.checkpoint.sha256 != sha256:
        raise Damaged(f"{source} is damaged: a network has other weights than its index says.")
    return contents.checkpoint, weights


def read_networks(path: Path, ladder: Ladder, source: object = None) -> dict[str, tuple[Manifest, Arrays]]:
    """A ladder's networks, by the SHA-256 of their weights."""
    return {sha256: read_network(path, sha256, source) for sha256 in ladder.networks}


def read_members(read: Callable[[str], bytes], source: object) -> tuple[Contents, Arrays]:
    contents = decode_manifest(read(MANIFEST), Contents, FORMAT, source)
    check_settings(contents.checkpoint.run, source)
    data = read(WEIGHTS)
    try:
        weights = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged(source, error) from None
    if digest(weights) != contents.checkpoint.sha256:
        raise Damaged(f"{source} is damaged: the SHA-256 of its weights is not the one recorded.")
    storable = all(name.isprintable() and 0 < len(name) <= 200 and array.size for name, array in weights.items())
    if not (0 < len(weights) <= _MAX_ARRAYS and storable):
        raise Damaged(f"{source} is damaged: its weights are not 1 to {_MAX_ARRAYS:,} named arrays of numbers.")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise Damaged(f"{source} is damaged: some of its weights are not finite.")
    if contents.checkpoint.run.player and not is_player_file(weights):
        raise Damaged(f"{source} is damaged: a tracked run has one file in place of weights, and this has not.")
    return contents, weights


def check_settings(info: RunInfo, source: object) -> None:
    try:
        msgspec.convert(info.config, Settings)
    except msgspec.ValidationError as error:
        raise Damaged(f"{source} is damaged: its config is no flat list of up to 200 settings ({error}).") from None


def _members(contents: Contents, weights: Arrays) -> dict[str, bytes]:
    """The manifest comes first, since it is what marks a folder as an export."""
    return {MANIFEST: encode_manifest(contents), WEIGHTS: safetensors.numpy.save(weights)}


def _file(folder: Path, name: str) -> bytes:
    if not (folder / name).is_file():
        raise UsageError(f"{folder} has no {name}. Give a folder that `zero export --format dir` wrote.")
    check_size(folder, f"its {name}", (folder / name).stat().st_size, LIMITS[name])
    return (folder / name).read_bytes()
