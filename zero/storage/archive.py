"""An export: a manifest, safetensors weights and a model card, in a zip or in a folder. It holds data only."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
from msgspec import Struct

from zero.errors import UsageError, ZeroError
from zero.storage.folders import write_file
from zero.storage.manifest import MANIFEST, Manifest, PastRating, decode_manifest, encode_manifest
from zero.storage.weights import Arrays, digest

FORMAT = 1
WEIGHTS, CARD, CURVE = "weights.safetensors", "README.md", "curve.svg"
MAX_BYTES = 2**29
LIMITS = {MANIFEST: 2**23, WEIGHTS: MAX_BYTES, CARD: 2**23}
_NOT_A_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError, KeyError)


class Contents(Struct, frozen=True):
    format: int
    checkpoint: Manifest
    ratings: tuple[PastRating, ...]


def write_archive(path: Path, contents: Contents, weights: Arrays, card: str) -> None:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in _members(contents, weights, card).items():
            archive.writestr(name, data)
    write_file(path, packed.getvalue())


def write_folder(folder: Path, contents: Contents, weights: Arrays, card: str, curve: bytes) -> None:
    """Other files stay, so it can be a clone of a repository. It replaces an earlier export, and nothing else."""
    members = _members(contents, weights, card) | {CURVE: curve}
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Give -o the name of a folder.")
    if taken := [name for name in members if (folder / name).exists()]:
        try:
            decode_manifest(_file(folder, MANIFEST), Contents, FORMAT, folder)
        except ZeroError:
            raise UsageError(f"{folder} has its own {taken[0]}. Move it, or give -o another folder.") from None
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in members.items():
        write_file(folder / name, data)


def read_export(path: Path, source: object = None) -> tuple[Contents, Arrays]:
    """Reads members by their fixed names, so no name in a zip ever becomes a path. Errors call it `source`."""
    source = source or path
    if path.is_dir():
        return read_members(partial(_file, path), source)
    if not path.is_file():
        raise UsageError(f"There is no file or folder {path}. Give one that `zero export` wrote.")
    check_size(source, "it", path.stat().st_size, MAX_BYTES)
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                found = read_members(partial(_member, source, archive), source)
                _member(source, archive, CARD)  # for its checksum
                return found
        except _NOT_A_ZIP as error:
            raise _damaged(source, error) from None


def read_members(read: Callable[[str], bytes], source: object) -> tuple[Contents, Arrays]:
    contents = decode_manifest(read(MANIFEST), Contents, FORMAT, source)
    data = read(WEIGHTS)
    try:
        weights = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise _damaged(source, error) from None
    if digest(weights) != contents.checkpoint.sha256:
        raise ZeroError(f"{source} is damaged: the SHA-256 of its weights is not the one recorded.")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ZeroError(f"{source} is damaged: some of its weights are not finite.")
    return contents, weights


def check_size(source: object, what: str, size: int, limit: int) -> None:
    if size > limit:
        raise ZeroError(
            f"{source} is too large: {what} takes {size / 2**20:,.0f} MiB, and the limit is {limit // 2**20} MiB."
        )


def _members(contents: Contents, weights: Arrays, card: str) -> dict[str, bytes]:
    """The manifest comes first, since it is what marks a folder as an export."""
    return {MANIFEST: encode_manifest(contents), WEIGHTS: safetensors.numpy.save(weights), CARD: card.encode()}


def _member(source: object, archive: zipfile.ZipFile, name: str) -> bytes:
    size = archive.getinfo(name).file_size
    check_size(source, f"its {name}", size, LIMITS[name])
    with archive.open(name) as member:
        return member.read(size)


def _file(folder: Path, name: str) -> bytes:
    if not (folder / name).is_file():
        raise UsageError(f"{folder} has no {name}. Give a folder that `zero export --format dir` wrote.")
    check_size(folder, f"its {name}", (folder / name).stat().st_size, LIMITS[name])
    return (folder / name).read_bytes()


def _damaged(source: object, error: Exception) -> ZeroError:
    return ZeroError(f"{source} is damaged, or is not a zero export ({str(error)[:120]}).")
