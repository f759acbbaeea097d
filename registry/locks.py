"""A lock in each run's folder. The system frees it when its process dies, however that happens."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zero.errors import UsageError, ZeroError

LOCK = "lock"
_PATIENCE_SECONDS = 1  # `is_held` takes the lock for an instant


class Busy(UsageError):
    def __init__(self, run: str) -> None:
        super().__init__(f"Another process is training {run}. Stop it first, or wait for it.")


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    import filelock  # slow to import, and `zero ls` does without it

    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=_PATIENCE_SECONDS)
    except filelock.Timeout:
        raise Busy(folder.name) from None
    except OSError as error:
        advice = "Check that the home folder is writable and its disk has room, or copy it and use --home."
        raise ZeroError(f"Cannot write to {folder}: {error.strerror}. {advice}") from error
    with lock:
        yield


def is_held(folder: Path) -> bool | None:
    """None if that cannot be told. Unlike `hold`, this writes nothing, so it works in a read-only home."""
    if sys.platform == "win32":
        return None
    import fcntl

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
        raise Busy(folder.name)
