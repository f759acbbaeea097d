"""One process at a time owns a run: it holds the lock, keeps the heartbeat, and hears the signals."""

import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType

import filelock

from zero.errors import UsageError, ZeroError
from zero.registry import Registry
from zero.registry.records import Run
from zero.registry.runs import HEARTBEAT_SECONDS


class StopRequest:
    """While open, Ctrl-C and SIGTERM only ask to stop. A second Ctrl-C interrupts as usual."""

    signal: int | None = None

    def __enter__(self) -> "StopRequest":
        self._undo = ExitStack()
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._undo.callback(signal.signal, number, signal.signal(number, self._heard))
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def __call__(self) -> bool:
        return self.signal is not None

    def _heard(self, number: int, _: FrameType | None) -> None:
        if self.signal == number == signal.SIGINT:
            raise KeyboardInterrupt
        self.signal = number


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
                if registry.runs.checkpoints(run):
                    registry.runs.end(run, "stopped" if isinstance(error, KeyboardInterrupt) else "failed")
                else:
                    registry.runs.discard(run)
                    shutil.rmtree(folder, ignore_errors=True)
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
