"""A learner's state on disk: a safetensors file for each device, with that device's part of every array.

The files are written straight from the devices' memory. Orbax would hold several copies of the replay while it saved.
"""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import jax
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from zero.agents.weights import check_array, check_names, named_leaves
from zero.devices import Devices
from zero.errors import ZeroError


def save_shards(folder: Path, state: Any, devices: Devices) -> tuple[str, ...]:
    """Returns the SHA-256 of each file. An array that all devices share goes in one file only."""
    paths = _paths(folder, devices.count)
    for path, device in zip(paths, devices.mesh.devices.flat, strict=True):
        arrays = {
            name: np.asarray(shard.data, order="C")
            for name, leaf in named_leaves(state).items()
            for shard in leaf.addressable_shards
            if shard.device == device and shard.replica_id == 0
        }
        try:
            save_file(arrays, path)
        except SafetensorError as error:
            raise ZeroError(f"Cannot write {path}: {error}") from error
    return tuple(map(_sha256, paths))


def load_shards(folder: Path, hashes: Sequence[str], template: Any) -> Any:
    """A state laid out as `template` is, on however many devices. Raises ValueError if it has other arrays."""
    wanted = named_leaves(template)
    with ExitStack() as stack:
        files = []
        for path, sha256 in zip(_paths(folder, len(hashes)), hashes, strict=True):
            if not path.is_file() or _sha256(path) != sha256:
                raise ZeroError(f"{path} is missing or damaged: its SHA-256 is not the one recorded.")
            file = stack.enter_context(safe_open(path, "numpy"))
            files.append((file, set(file.keys())))
        check_names(wanted, {name for _, names in files for name in names})
        leaves = []
        for name, like in wanted.items():
            parts = [file.get_tensor(name) for file, names in files if name in names]
            whole = np.concatenate(parts) if len(parts) > 1 else parts[0]
            check_array(name, whole, like)
            leaves.append(jax.block_until_ready(jax.device_put(whole, like.sharding)))
    return jax.tree.unflatten(jax.tree.structure(template), leaves)


def _paths(folder: Path, count: int) -> list[Path]:
    return [folder / f"{index}.safetensors" for index in range(count)]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
