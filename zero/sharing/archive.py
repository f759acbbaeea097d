"""The export file: a zip of a manifest, safetensors weights and a model card. It holds data only."""

import lzma
import zipfile
import zlib
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
from msgspec import Struct

from zero.agents.weights import Arrays, digest
from zero.errors import UsageError, ZeroError
from zero.manifest import MANIFEST, Manifest, PastRating, decode_manifest, encode_manifest

FORMAT = 1
WEIGHTS, CARD = "weights.safetensors", "README.md"
MAX_BYTES = 2**29
_LIMITS = {MANIFEST: 2**23, WEIGHTS: MAX_BYTES, CARD: 2**23}
_NOT_A_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


class Contents(Struct, frozen=True):
    format: int
    checkpoint: Manifest
    ratings: tuple[PastRating, ...]


def write_archive(path: Path, contents: Contents, weights: Arrays, card: str) -> None:
    members = {CARD: card.encode(), MANIFEST: encode_manifest(contents), WEIGHTS: safetensors.numpy.save(weights)}
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Give -o the name of one.")
    target = path.resolve()  # through a link, not over it
    partial = target.with_name(f".{target.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        partial.replace(target)
    except OSError as error:
        raise ZeroError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def read_archive(path: Path) -> tuple[Contents, Arrays]:
    """Reads members by their fixed names into memory, so no name in the file ever becomes a path."""
    if not path.is_file():
        raise UsageError(f"There is no file {path}. Give one that `zero export` wrote.")
    _check_size(path, "it", path.stat().st_size, MAX_BYTES)
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                contents = decode_manifest(_member(path, archive, MANIFEST), Contents, FORMAT, path)
                _member(path, archive, CARD)  # for its checksum
                weights = safetensors.numpy.load(_member(path, archive, WEIGHTS))
        except (*_NOT_A_ZIP, safetensors.SafetensorError, KeyError, TypeError) as error:
            raise ZeroError(f"{path} is damaged, or is not a zero export ({str(error)[:120]}).") from None
    if digest(weights) != contents.checkpoint.sha256:
        raise ZeroError(f"{path} is damaged: the SHA-256 of its weights is not the one recorded.")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ZeroError(f"{path} is damaged: some of its weights are not finite.")
    return contents, weights


def _member(path: Path, archive: zipfile.ZipFile, name: str) -> bytes:
    size = archive.getinfo(name).file_size
    _check_size(path, f"its {name}", size, _LIMITS[name])
    with archive.open(name) as member:
        return member.read(size)


def _check_size(path: Path, what: str, size: int, limit: int) -> None:
    if size > limit:
        raise ZeroError(
            f"{path} is too large: {what} takes {size / 2**20:,.0f} MiB, and the limit is {limit // 2**20} MiB."
        )
