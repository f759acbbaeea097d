"""One process at a time owns a run: it holds the lock and keeps the heartbeat."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import filelock

from zero.errors import UsageError, ZeroError
from zero.registry import Registry
from zero.registry.records import Run
from zero.registry.runs import HEARTBEAT_SECONDS


@contextmanager
def own(registry: Registry, run: Run) -> Iterator[None]:
    """If the work fails before a first checkpoint, nothing of the run is left."""
    folder = registry.home / run.folder
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / "lock").acquire(timeout=0)
    except filelock.Timeout:
        raise UsageError(f"Another process is training {run.name}. Stop it, or choose another --name.") from None
    with lock:
        try:
            with _heartbeat(registry, run):
                yield
        except BaseException as error:
            with suppress(ZeroError):  # the registry itself may be what failed
                if not registry.runs.checkpoints(run):
                    registry.runs.discard(run)
                    shutil.rmtree(folder, ignore_errors=True)
                elif (now := registry.runs.named(run.name)) and now.status == "running":
                    registry.runs.end(run, "stopped" if isinstance(error, KeyboardInterrupt) else "failed")
            raise


@contextmanager
def _heartbeat(registry: Registry, run: Run) -> Iterator[None]:
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT_SECONDS):
            with suppress(ZeroError):  # the loop's own next write will report it
                registry.runs.beat(run)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
