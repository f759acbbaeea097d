"""Pytrees as named arrays, and named arrays on disk."""

import errno
import hashlib
import logging
import os
import re
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import jax
import numpy as np

from zero.errors import Damaged, Unreadable
from zero.storage.array_names import named_leaves
from zero.storage.folders import reading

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
    """`folder` must be new: Orbax deletes an old one before it writes, so a kill would lose both."""
    import orbax.checkpoint as ocp

    failures: list[ValueError] = []  # how TensorStore reports a full disk

    class AwaitEveryWrite(ocp.type_handlers.NumpyHandler):
        """Orbax would return at the first failure, and writes still under way would make the folder again."""

        async def _open_and_write(self, *arguments: Any) -> None:
            try:
                await super()._open_and_write(*arguments)
            except ValueError as error:
                failures.append(error)

    handlers = ocp.type_handlers.create_type_handler_registry((np.ndarray, AwaitEveryWrite()))
    try:
        with _checkpointer(type_handler_registry=handlers) as checkpointer:
            checkpointer.save(folder, arrays)
    except ValueError as error:
        failures.append(error)
    if failures:
        raise _system_error(failures[0]) or OSError(str(failures[0]).splitlines()[0]) from failures[0]


def load_arrays(folder: Path, sha256: str) -> Arrays:
    """Raises Damaged only when the files are at fault."""
    try:
        arrays = _restore(folder)
    except Exception as error:  # Orbax and TensorStore raise many kinds, bare Exception among them
        _rule_out_the_system(folder, error)
        raise Damaged(f"{folder} is missing or damaged: Orbax cannot read it.") from error
    if digest(arrays) != sha256:  # Orbax restores flipped bits without complaint
        raise Damaged(f"{folder} is damaged: its SHA-256 is not the one recorded.")
    return arrays


def _restore(folder: Path) -> Arrays:
    with _checkpointer() as checkpointer:
        return jax.tree.map(np.asarray, checkpointer.restore(folder))


def _rule_out_the_system(folder: Path, failure: Exception) -> None:
    """Raises Unreadable if a failure to restore may be due to a permission, a limit or the installation."""
    with reading(folder):
        _read_through(folder)
        if cause := _system_error(failure):
            raise cause
    try:
        with tempfile.TemporaryDirectory() as scratch:
            save_arrays(control := Path(scratch, "control"), {"array": np.zeros(1, np.float32)})
            _restore(control)
    except Exception as error:
        why = str(error).partition("\n")[0][:200] or type(error).__name__
        raise Unreadable(f"Cannot read {folder}: Orbax does not work here just now ({why}).") from failure


def _read_through(path: Path) -> None:
    if path.is_dir():
        for each in path.iterdir():
            _read_through(each)
    else:
        path.read_bytes()


def _system_error(error: BaseException | None) -> BaseException | None:
    """The system error behind `error` or its causes, if any. TensorStore gives the errno only in its text."""
    while error:
        quoted = re.search(r"os_error_code='(\d+)'", str(error))
        if (number := int(quoted[1]) if quoted else getattr(error, "errno", None)) and number != errno.ENOENT:
            return OSError(number, os.strerror(number))
        if isinstance(error, MemoryError) or re.search("RESOURCE_EXHAUSTED|can't start new thread", str(error)):
            return MemoryError()
        error = error.__cause__ or error.__context__
    return None


@contextmanager
def _checkpointer(**options: Any) -> Iterator[Any]:
    import orbax.checkpoint as ocp  # takes up to two seconds, and matches between anchors do without it

    _quieten_orbax()
    # Left to itself, Orbax waits for every process of a run, and only one has the home folder.
    alone = ocp.options.MultiprocessingOptions(jax.process_index(), {jax.process_index()})
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone, **options)
    with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
        yield checkpointer


@cache
def _quieten_orbax() -> None:
    """Orbax logs a traceback for each error that it also raises, and asyncio one for each read that Orbax abandons."""
    logging.getLogger("absl").setLevel(logging.CRITICAL)
    logging.getLogger("asyncio").addFilter(lambda record: "in OCDBT database" not in record.getMessage())
    report = sys.unraisablehook
    sys.unraisablehook = lambda each: None if str(each.exc_value) == "Event loop is closed" else report(each)
