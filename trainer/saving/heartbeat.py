"""One process at a time owns a run: it holds the lock and keeps the heartbeat."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from zero.errors import ContactLost, ZeroError
from zero.registry import Registry, locks
from zero.registry.records import Run
from zero.registry.runs import HEARTBEAT_SECONDS
from zero.trainer.saving.resume import has_saved

_INTERRUPTIONS = (KeyboardInterrupt, SystemExit, ContactLost)  # a closed terminal is SystemExit


@contextmanager
def hold_run(registry: Registry, run: Run) -> Iterator[None]:
    """If the work fails before anything is saved, nothing of the run is left."""
    folder = registry.home / run.folder
    with locks.hold(folder):
        if (now := registry.runs.named(run.name)) is None or now.id != run.id:
            raise ZeroError(f"Another process has just renamed or removed {run.name}. `zero ls` lists the runs.")
        try:
            with _heartbeat(registry, run):
                yield
        except BaseException as error:
            with suppress(ZeroError):  # the registry itself may be what failed
                if not _has_anything(registry, run):
                    shutil.rmtree(folder, ignore_errors=True)
                    registry.runs.discard(run)
                elif (now := registry.runs.named(run.name)) and now.status == "running":
                    registry.runs.end(run, "interrupted" if isinstance(error, _INTERRUPTIONS) else "failed")
            raise


def _has_anything(registry: Registry, run: Run) -> bool:
    """What a user's own loop has logged counts too, as do a judge's answers."""
    has_logged = run.info.player and registry.runs.metrics(run, newest=1)
    kept = [*(registry.home / run.folder).glob("*/*.damaged-*"), *(registry.home / run.comparisons_folder).glob("*")]
    return bool(has_logged or kept or has_saved(registry, run))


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
