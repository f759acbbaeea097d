"""A learner's state on disk: a safetensors file for each device, with that device's part of every array.

Each array is stored as the bytes of one Zstandard frame, and the file's metadata has its type and shape. In format 1
they were stored as they are, with no metadata. Orbax would hold several copies of the replay buffer while it saved.
"""

from pathlib import Path
from typing import Any, NamedTuple

import jax
import msgspec
import numpy as np
import pyzstd
import safetensors.numpy
from safetensors import safe_open

from zero.runtime import hosts
from zero.runtime.devices import Devices
from zero.storage.array_names import named_leaves
from zero.storage.weights import check_array, check_names

_ARRAYS = "arrays"  # one entry for all, since the order of several would vary from file to file


class _Form(msgspec.Struct):
    dtype: str
    shape: list[int]


class _Part(NamedTuple):
    file: Path
    shape: list[int]
    dtype: str | None  # None if it is not compressed


def path(folder: Path, index: int) -> Path:
    return folder / f"{index}.safetensors"


def pack(device: Any, state: Any) -> bytes:
    """That device's file. An array that all devices share counts for one of them only."""
    frames, forms = {}, {}
    for name, leaf in named_leaves(state).items():
        for shard in leaf.addressable_shards:
            if shard.device == device and shard.replica_id == 0:
                array = np.asarray(shard.data, order="C")
                frames[name] = np.frombuffer(pyzstd.compress(array.reshape(-1).view(np.uint8).data), np.uint8)
                forms[name] = _Form(array.dtype.name, list(array.shape))
    return safetensors.numpy.save(frames, {_ARRAYS: msgspec.json.encode(forms).decode()})


class Stored:
    """The arrays of a saved state, however many devices it was on. Raises ValueError unless they fit `template`."""

    def __init__(self, folder: Path, template: Any) -> None:
        self._wanted = named_leaves(template)
        self._parts: dict[str, list[_Part]] = {}  # in the order of their rows
        for file in sorted(folder.glob("[0-9]*.safetensors"), key=lambda file: int(file.stem)):
            for name, part in _parts_in(file).items():
                self._parts.setdefault(name, []).append(part)
        check_names(self._wanted, self._parts)
        for name, like in self._wanted.items():
            shapes = [part.shape for part in self._parts[name]]
            if (whole := (sum(each[0] for each in shapes), *shapes[0][1:]) if shapes[0] else ()) != like.shape:
                raise ValueError(f"the array {name!r} has the shape {whole}, not {like.shape}")

    def read(self, name: str, start: int, shape: tuple[int, ...]) -> np.ndarray:
        """The part of that shape from row `start` on."""
        pieces = []
        for part in self._parts[name]:
            if not shape:
                pieces.append(_load(part, name))
                continue
            if (low := max(start, 0)) < (high := min(start + shape[0], part.shape[0])):
                pieces.append(_load(part, name)[low:high])
            start -= part.shape[0]
        whole = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
        check_array(name, whole, jax.ShapeDtypeStruct(shape, self._wanted[name].dtype))
        return whole


def _parts_in(file: Path) -> dict[str, _Part]:
    with safe_open(file, "numpy") as opened:
        if listed := (opened.metadata() or {}).get(_ARRAYS):
            forms = msgspec.json.decode(listed, type=dict[str, _Form])
            return {name: _Part(file, form.shape, form.dtype) for name, form in forms.items()}
        return {name: _Part(file, opened.get_slice(name).get_shape(), None) for name in opened.keys()}  # noqa: SIM118


def _load(part: _Part, name: str) -> np.ndarray:
    with safe_open(part.file, "numpy") as opened:  # anew each time: what was read stays in memory while it is open
        stored = opened.get_tensor(name)
    if part.dtype is None:
        return stored
    return np.frombuffer(pyzstd.decompress(stored.data), part.dtype).reshape(part.shape)


def save(folder: Path, devices: Devices, state: Any) -> None:
    """On a single host."""
    for index, device in enumerate(devices.mesh.devices.flat):
        path(folder, index).write_bytes(pack(device, state))


def restore(folder: Path, template: Any) -> Any:
    return placed(template, Stored(folder, template))


def placed(template: Any, stored: Stored | None) -> Any:
    """A state on its devices. Of several hosts, only one has it `stored`."""
    leaves = [_placed(name, like, stored) for name, like in named_leaves(template).items()]
    return jax.tree.unflatten(jax.tree.structure(template), leaves)


def is_here(device: Any) -> bool:
    return device.process_index == jax.process_index()


def _placed(name: str, like: Any, stored: Stored | None) -> jax.Array:
    """One device's part at a time, so that no host ever holds the whole array."""
    holders: dict[int, list[Any]] = {}  # by first row
    for device, index in like.sharding.devices_indices_map(like.shape).items():
        holders.setdefault((index[0].start or 0) if index else 0, []).append(device)
    shape, parts = like.sharding.shard_shape(like.shape), []
    for start, devices in holders.items():
        part = stored.read(name, start, shape) if stored else np.zeros(0)
        if hosts.several():
            part = np.frombuffer(hosts.share(part.tobytes()), like.dtype).reshape(shape)
        parts += [jax.device_put(part, each, may_alias=False).block_until_ready() for each in filter(is_here, devices)]
    return jax.make_array_from_single_device_arrays(like.shape, like.sharding, parts)
