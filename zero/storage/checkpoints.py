"""A checkpoint folder: Orbax weights and a JSON manifest."""

from pathlib import Path

from zero.storage.folders import new_folder
from zero.storage.manifest import FORMAT, MANIFEST, WEIGHTS, Manifest, encode_manifest, read_manifest
from zero.storage.weights import Arrays, load_arrays, save_arrays


def save_checkpoint(folder: Path, manifest: Manifest, weights: Arrays) -> None:
    with new_folder(folder) as partial:
        save_arrays(partial / WEIGHTS, weights)
        (partial / MANIFEST).write_bytes(encode_manifest(manifest))


def load_checkpoint(folder: Path, sha256: str) -> tuple[Manifest, Arrays]:
    return read_manifest(folder, Manifest, FORMAT), load_arrays(folder / WEIGHTS, sha256)
