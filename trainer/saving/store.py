"""Where the loop records a run: its status, its metrics and its checkpoints."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import final

import numpy as np
from msgspec.structs import replace

from zero.errors import Damaged, Diverged, ZeroError
from zero.registry import Registry
from zero.registry.records import Checkpoint, Run, Status
from zero.runtime import usercode
from zero.storage.checkpoints import load_checkpoint, save_checkpoint
from zero.storage.folders import PARTIAL, discard, new_folder, numbered, seal, set_aside, size
from zero.storage.manifest import FORMAT, MANIFEST, Budget, Cost, Manifest, encode_manifest, read_manifest
from zero.storage.resume import FORMAT, ResumeManifest
from zero.storage.weights import Arrays, digest
from zero.trainer.monitoring.metrics import throughput
from zero.trainer.runner import Runner, Snapshot
from zero.trainer.saving.start import Start

_SMALL_STATE_BYTES = 5e6


class Store(ABC):
    run: Run  # the one that holds the resume states

    @property
    @abstractmethod
    def checkpointed(self) -> Cost | None:
        """The cost up to the newest checkpoint, if there is one."""

    @property
    @abstractmethod
    def newest(self) -> list[Checkpoint]:
        """The newest checkpoint of each learner."""

    @abstractmethod
    def begin(self, budget: Budget, iteration: int) -> None: ...

    @abstractmethod
    def end(self, status: Status) -> None: ...

    @abstractmethod
    def add_metrics(self, began: Cost, ended: Cost, metrics: Mapping[str, float]) -> None:
        """For the iteration between those two costs."""

    @abstractmethod
    def save_checkpoints(self, snapshots: Sequence[Snapshot], cost: Cost) -> list[Checkpoint]: ...


@final
class RunStore(Store):
    def __init__(self, registry: Registry, run: Run) -> None:
        self._registry, self.run = registry, run
        register_found(registry, run)
        self._newest = registry.runs.checkpoints(run)[-1:]

    @property
    def checkpointed(self) -> Cost | None:
        return self._newest[0].cost if self._newest else None

    @property
    def newest(self) -> list[Checkpoint]:
        return self._newest

    def begin(self, budget: Budget, iteration: int) -> None:
        self._registry.runs.begin(self.run, budget, iteration)

    def end(self, status: Status) -> None:
        self._registry.runs.end(self.run, status)

    def add_metrics(self, began: Cost, ended: Cost, metrics: Mapping[str, float]) -> None:
        self._registry.runs.add_metrics(self.run, ended.iteration, {**metrics, **throughput(began, ended)})

    def save_checkpoints(self, snapshots: Sequence[Snapshot], cost: Cost) -> list[Checkpoint]:
        """The folder is written first and registered last, so a kill at any moment loses nothing."""
        ((network, weights),), run, registry = snapshots, self.run, self._registry
        _check_finite(run, weights)
        recipe = run.info.recipe_with(replace(network, kind=usercode.name_of(network.kind)))
        manifest = Manifest(FORMAT, run.info, cost, digest(weights), recipe)
        path = run.checkpoint_folder(cost.iteration)
        with _explaining_failure(registry, run):
            if (folder := registry.home / path).exists():  # with a damaged manifest, or it would be registered
                set_aside(folder)
            save_checkpoint(folder, manifest, weights)
        self._newest = [registry.runs.add_checkpoint(run, cost, path, manifest.sha256)]
        return self._newest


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
            _check_finite(run, snapshot.weights)
        folder = self._registry.home / run.resume_folder / f"{steps:09}"
        with _explaining_failure(self._registry, run), new_folder(folder) as partial:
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
def _explaining_failure(registry: Registry, run: Run) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ZeroError(
            f"Cannot save {run.name} in {registry.home}: {error.strerror or error}. What it saved "
            "before is whole. Make room, as with `zero gc`, or make the folder writable, and run the command again."
        ) from error


def _check_finite(run: Run, weights: Arrays) -> None:
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise diverged(run, "weights are")


def diverged(run: Run, what: str) -> Diverged:
    return Diverged(
        f"In {run.name}, the {what} no longer finite, so it has stopped without saving. Start a run with a lower "
        f"learning_rate; --from {run.name} takes its last good checkpoint, if it has one."
    )


def register_found(registry: Registry, run: Run) -> list[Checkpoint]:
    """Registers the checkpoints that are on disk but not in the registry. One with damaged weights keeps its cost."""
    known, found = {each.cost.iteration for each in registry.runs.checkpoints(run)}, []
    for folder in numbered(registry.home / run.checkpoints_folder):
        if int(folder.name) in known:
            continue
        try:
            manifest = read_manifest(folder, Manifest, FORMAT)
        except Damaged:
            continue
        if (manifest.run, manifest.cost.iteration) == (run.info, int(folder.name)):
            path = run.checkpoint_folder(manifest.cost.iteration)
            sound = _is_sound(folder, manifest.sha256)
            found.append(registry.runs.add_checkpoint(run, manifest.cost, path, manifest.sha256, has_weights=sound))
    return found


def _is_sound(folder: Path, sha256: str) -> bool:
    try:
        load_checkpoint(folder, sha256)
    except Damaged:
        return False
    return True
