"""Pytrees as named arrays, and named arrays on disk."""

import hashlib
import logging
import os
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import jax
import numpy as np

from zero.errors import Damaged
from zero.storage.array_names import named_leaves

Arrays = dict[str, np.ndarray]


def to_arrays(tree: Any) -> Arrays:
    return {name: np.asarray(leaf) for name, leaf in named_leaves(tree).items()}


def from_arrays(template: Any, arrays: Arrays) -> Any:
    """`template` with its leaves replaced. Raises ValueError unless every name, shape and dtype matches."""
    wanted = named_leaves(template)
    check_names(wanted, arrays)
    for name, leaf in wanted.items():
        check_array(name, arrays[name], leaf)
    return jax.tree.unflatten(jax.tree.structure(template), [arrays[name] for name in wanted])


def check_names(wanted: Collection[str], found: Collection[str]) -> None:
    if odd := sorted(set(wanted) ^ set(found)):
        raise ValueError(f"the array {odd[0]!r} is {'missing' if odd[0] in wanted else 'not expected'}")


def check_array(name: str, found: np.ndarray, like: Any) -> None:
    if (found.shape, found.dtype) != (like.shape, like.dtype):
        raise ValueError(f"the array {name!r} is {found.dtype}{found.shape}, not {like.dtype}{like.shape}")


def digest(arrays: Arrays) -> str:
    """SHA-256 of the contents, the same whichever file format holds them."""
    sha = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        sha.update(f"{name}:{array.dtype}:{','.join(map(str, array.shape))}\n".encode())
        sha.update(np.ascontiguousarray(array).data)
    return sha.hexdigest()


def save_arrays(folder: Path, arrays: Arrays) -> None:
    """To a new folder, always: killed while it overwrites, Orbax has already deleted the old one."""
    try:
        with _checkpointer() as checkpointer:
            checkpointer.save(folder, arrays)
    except ValueError as error:  # how TensorStore reports a full disk
        cause = re.search(r"os_error_code='(\d+)'", str(error))
        raise OSError(os.strerror(int(cause[1])) if cause else str(error).splitlines()[0]) from error


def load_arrays(folder: Path, sha256: str) -> Arrays:
    with _checkpointer() as checkpointer:
        try:
            arrays = jax.tree.map(np.asarray, checkpointer.restore(folder))
        except Exception as error:  # Orbax and TensorStore raise many kinds, bare Exception among them
            raise Damaged(f"{folder} is missing or damaged: Orbax cannot read it.") from error
    if digest(arrays) != sha256:  # Orbax restores flipped bits without complaint
        raise Damaged(f"{folder} is damaged: its SHA-256 is not the one recorded.")
    return arrays


@contextmanager
def _checkpointer() -> Iterator[Any]:
    import orbax.checkpoint as ocp  # takes up to two seconds, and matches between anchors do without it

    _quieten_orbax()
    # Left to itself, Orbax waits for every process of a run, and only one has the home folder.
    alone = ocp.options.MultiprocessingOptions(jax.process_index(), {jax.process_index()})
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone)
    with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
        yield checkpointer


@cache
def _quieten_orbax() -> None:
    """It logs a traceback for each error that it also raises, and TensorStore one for each write still under way."""
    logging.getLogger("absl").setLevel(logging.CRITICAL)
    report = sys.unraisablehook
    sys.unraisablehook = lambda each: None if str(each.exc_value) == "Event loop is closed" else report(each)
