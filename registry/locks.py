"""Locks between the processes that use one home. The system frees each when its process dies, however that happens."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from zero.errors import UsageError, ZeroError

LOCK = "lock"
_PATIENCE_SECONDS = 1  # `is_held` takes the lock for an instant
_MOST_FOLDERS = 64  # each takes a file descriptor, and macOS allows a process 256


class Busy(UsageError):
    """Another process has the lock."""


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Lock a run's folder for the one process that may change it."""
    import filelock  # slow to import, and `zero ls` does without it

    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=_PATIENCE_SECONDS)
    except filelock.Timeout:
        raise _in_training(folder) from None
    except OSError as error:
        advice = "Check that the home folder is writable and its disk has room, or copy it and use --home."
        raise ZeroError(f"Cannot write to {folder}: {error.strerror}. {advice}") from error
    with lock:
        yield


def is_held(folder: Path) -> bool | None:
    """Whether a process holds the run's lock, or None if unknown. Writes nothing, so works in a read-only home."""
    try:
        with (folder / LOCK).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def check_free(folder: Path) -> None:
    if is_held(folder):
        raise _in_training(folder)


@contextmanager
def using_weights(folders: Sequence[Path]) -> Iterator[None]:
    """A shared lock that keeps these runs' weights from deletion. Waits for a deletion that is under way."""
    with ExitStack() as stack:
        for folder in folders if len(folders) <= _MOST_FOLDERS else [folders[0].parent]:
            stack.enter_context(_flock(folder, fcntl.LOCK_SH))
        yield


@contextmanager
def deleting_weights(folder: Path) -> Iterator[None]:
    """Raises Busy while another process uses that run's weights."""
    with ExitStack() as stack:
        try:
            for each in (folder.parent, folder):
                stack.enter_context(_flock(each, fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError:
            raise Busy(f"Another process is using the weights of {folder.name}. Wait for it, or stop it.") from None
        yield


@contextmanager
def reorganising(home: Path) -> Iterator[None]:
    """An exclusive lock on the home, so that imports and renames take turns."""
    with _flock(home, fcntl.LOCK_EX):
        yield


@contextmanager
def _flock(folder: Path, how: int) -> Iterator[None]:
    """Lock the folder itself, so nothing is written. Does nothing if it is missing or its drive has no `flock`."""
    with ExitStack() as stack:
        try:
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, how)
        except BlockingIOError:
            raise
        except OSError:
            pass
        yield


def _in_training(folder: Path) -> Busy:
    return Busy(f"Another process is training or tidying {folder.name}. Stop it first, or wait for it.")
