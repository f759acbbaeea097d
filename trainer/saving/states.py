"""Writing a run's resume states."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from zero.errors import Diverged, ZeroError
from zero.registry import Registry
from zero.registry.records import Run
from zero.storage.folders import PARTIAL, discard, new_folder, numbered, seal, size
from zero.storage.manifest import MANIFEST, Budget, Cost, encode_manifest
from zero.storage.resume import FORMAT, ResumeManifest
from zero.storage.weights import Arrays
from zero.trainer.runner import Runner
from zero.trainer.saving.start import Start

_SMALL_STATE_BYTES = 5e6


class StateSaver:
    def __init__(self, registry: Registry, run: Run, budget: Budget, start: Start) -> None:
        self._registry, self._run, self._budget = registry, run, budget
        self._previous, self._first_step = start.state, start.first_step

    @property
    def is_cheap(self) -> bool:
        """Whether to save one with each checkpoint. Early checkpoints are many, and large states would be gigabytes."""
        return self._previous is None or size(self._previous) < _SMALL_STATE_BYTES

    def save(self, runner: Runner, steps: int, cost: Callable[[], Cost]) -> Cost:
        """Returns the cost that it recorded. The previous state is kept, in case this one is damaged later."""
        run = self._run
        for snapshot in runner.snapshots():
            check_finite(run, snapshot.weights)
        folder = self._registry.home / run.resume_folder / f"{steps:09}"
        with explaining_failure(self._registry, run), new_folder(folder) as partial:
            runner.save(partial)
            where = (cost(), steps, self._first_step, runner.learner.size)
            manifest = ResumeManifest(FORMAT, run.info, self._budget, *where)
            (partial / MANIFEST).write_bytes(encode_manifest(manifest))
            seal(partial)
        for old in {*numbered(folder.parent), *folder.parent.glob(f"*{PARTIAL}/")} - {folder, self._previous}:
            with suppress(OSError):  # the next save tries again
                discard(old)
        self._previous = folder
        return manifest.cost


@contextmanager
def explaining_failure(registry: Registry, run: Run) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ZeroError(
            f"Cannot save {run.name} in {registry.home}: {error.strerror or error}. What it saved "
            "before is whole. Make room, as with `zero gc`, or make the folder writable, and run the command again."
        ) from error


def check_finite(run: Run, weights: Arrays) -> None:
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise diverged(run, "weights are")


def diverged(run: Run, what: str) -> Diverged:
    return Diverged(
        f"In {run.name}, the {what} no longer finite, so it has stopped without saving. Start a run with a lower "
        f"learning_rate; --from {run.name} takes its last good checkpoint, if it has one."
    )
