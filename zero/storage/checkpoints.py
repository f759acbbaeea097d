"""A checkpoint folder: Orbax weights and a JSON manifest.

A tracked run has a file of its own in place of weights. In memory that is one array of bytes, named after the file, so
it is hashed, exported and deleted as weights are.
"""

import re
from pathlib import Path

import numpy as np

from zero.errors import Damaged
from zero.storage.folders import new_folder, reading
from zero.storage.manifest import FORMAT, MANIFEST, WEIGHTS, Manifest, encode_manifest, read_manifest
from zero.storage.weights import Arrays, digest, load_arrays, save_arrays

_PLAYER_FILE = re.compile(r"player(\.[A-Za-z0-9_]{1,16})?")  # some libraries choose a format by the suffix


def save_checkpoint(folder: Path, manifest: Manifest, weights: Arrays) -> None:
    with new_folder(folder) as partial:
        if manifest.run.player:
            (partial / WEIGHTS).mkdir()
            ((name, data),) = weights.items()
            (partial / WEIGHTS / name).write_bytes(data.tobytes())
        else:
            save_arrays(partial / WEIGHTS, weights)
        (partial / MANIFEST).write_bytes(encode_manifest(manifest))


def load_checkpoint(folder: Path, sha256: str) -> tuple[Manifest, Arrays]:
    manifest = read_manifest(folder, Manifest, FORMAT)
    if not manifest.run.player:
        return manifest, load_arrays(folder / WEIGHTS, sha256)
    with reading(folder):
        files = (each for each in (folder / WEIGHTS).iterdir() if _PLAYER_FILE.fullmatch(each.name))
        weights = {each.name: np.fromfile(each, np.uint8) for each in files}
    if digest(weights) != sha256:
        raise Damaged(f"{folder / WEIGHTS} is damaged: its SHA-256 is not the one recorded.")
    return manifest, weights


def as_weights(file: Path) -> Arrays:
    name = f"player{file.suffix}"
    return {name if _PLAYER_FILE.fullmatch(name) else "player": np.fromfile(file, np.uint8)}


def is_player_file(weights: Arrays) -> bool:
    """Whether `weights` is a tracked run's single file, with a name that is safe to use as a path."""
    return len(weights) == 1 and all(
        _PLAYER_FILE.fullmatch(name) and data.dtype == np.uint8 and data.ndim == 1 for name, data in weights.items()
    )
