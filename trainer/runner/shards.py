"""A learner's state on disk: a safetensors file for each device, with that device's part of every array.

The files are written straight from the devices' memory. Orbax would hold several copies of the replay while it saved.
"""

from pathlib import Path
from typing import Any

import jax
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from zero.storage.array_names import named_leaves
from zero.storage.weights import Arrays, check_array, check_names


def path(folder: Path, index: int) -> Path:
    return folder / f"{index}.safetensors"


def arrays_on(device: Any, state: Any) -> Arrays:
    """An array that all devices share counts for one of them only."""
    return {
        name: np.asarray(shard.data, order="C")
        for name, leaf in named_leaves(state).items()
        for shard in leaf.addressable_shards
        if shard.device == device and shard.replica_id == 0
    }


def write(file: Path, arrays: Arrays) -> None:
    try:
        save_file(arrays, file)
    except SafetensorError as error:
        raise OSError(str(error).removeprefix("Error while serializing: I/O error: ")) from error


class Stored:
    """The arrays of a saved state, however many devices it was on. Raises ValueError unless they fit `template`."""

    def __init__(self, folder: Path, template: Any) -> None:
        self._wanted = named_leaves(template)
        self._parts: dict[str, list[tuple[Path, list[int]]]] = {}  # files and shapes, in the order of their rows
        for file in sorted(folder.glob("*.safetensors"), key=lambda file: int(file.stem)):
            with safe_open(file, "numpy") as opened:
                for name in opened.keys():  # noqa: SIM118, since it is no dict
                    self._parts.setdefault(name, []).append((file, opened.get_slice(name).get_shape()))
        check_names(self._wanted, self._parts)
        for name, like in self._wanted.items():
            shapes = [shape for _, shape in self._parts[name]]
            if (whole := (sum(each[0] for each in shapes), *shapes[0][1:]) if shapes[0] else ()) != like.shape:
                raise ValueError(f"the array {name!r} has the shape {whole}, not {like.shape}")

    def read(self, name: str, start: int, shape: tuple[int, ...]) -> np.ndarray:
        """The part of that shape from row `start` on."""
        pieces = []
        for file, stored in self._parts[name]:
            with safe_open(file, "numpy") as opened:  # anew each time: what was read stays in memory while it is open
                if not shape:
                    pieces.append(opened.get_tensor(name))
                    continue
                if (low := max(start, 0)) < (high := min(start + shape[0], stored[0])):
                    pieces.append(opened.get_slice(name)[low:high])
                start -= stored[0]
        part = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
        check_array(name, part, jax.ShapeDtypeStruct(shape, self._wanted[name].dtype))
        return part
