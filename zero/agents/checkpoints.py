"""A checkpoint folder: Orbax weights and a JSON manifest."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import jax
import msgspec

from zero.agents.architectures import make_network
from zero.agents.networks import Network
from zero.agents.weights import Arrays, from_arrays, load_arrays, save_arrays
from zero.errors import ZeroError
from zero.games.game import Game
from zero.manifest import FORMAT, Manifest

T = TypeVar("T")

MANIFEST = "manifest.json"


class _Versioned(msgspec.Struct):
    format: int


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A place to write that becomes `folder` only when complete. What an earlier, killed try left there is removed."""
    partial = folder.with_name(folder.name + ".partial")
    for leftover in (folder, partial):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def encode_manifest(manifest: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"


def decode_manifest(data: bytes, kind: type[T], newest_format: int, source: object) -> T:
    try:
        if (found := msgspec.json.decode(data, type=_Versioned).format) > newest_format:
            raise ZeroError(f"{source} has format {found}; this zero reads up to {newest_format}. Upgrade zero.")
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise ZeroError(f"{source} is damaged: its manifest is not valid ({error}).") from None


def read_manifest(folder: Path, kind: type[T], newest_format: int) -> T:
    try:
        return decode_manifest((folder / MANIFEST).read_bytes(), kind, newest_format, folder)
    except FileNotFoundError:
        raise ZeroError(f"{folder} is missing, or has lost its {MANIFEST}.") from None


def save_checkpoint(folder: Path, manifest: Manifest, weights: Arrays) -> None:
    with new_folder(folder) as partial:
        save_arrays(partial / "weights", weights)
        (partial / MANIFEST).write_bytes(encode_manifest(manifest))


def load_checkpoint(folder: Path, sha256: str) -> tuple[Manifest, Arrays]:
    return read_manifest(folder, Manifest, FORMAT), load_arrays(folder / "weights", sha256)


def build_network(game: Game, manifest: Manifest, weights: Arrays, source: object) -> Network:
    for what in ("rules_version", "observation_version"):
        if (stored := getattr(manifest.run, what)) != getattr(game, what):
            described = what.replace("_", " ")
            raise ZeroError(
                f"{source} is for {described} {stored} of {game.name}; this zero has {getattr(game, what)}."
            )
    template = jax.eval_shape(lambda: make_network(game, manifest.network, jax.random.key(0)))
    try:
        return from_arrays(template, weights)
    except ValueError as error:
        raise ZeroError(f"{source} is damaged: {error}.") from None


def load_network(game: Game, folder: Path, sha256: str) -> tuple[Manifest, Network]:
    manifest, weights = load_checkpoint(folder, sha256)
    return manifest, build_network(game, manifest, weights, folder)
