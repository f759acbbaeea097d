"""Where the loop records a run: its status, its metrics and its checkpoints."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import final

from msgspec.structs import replace

from zero.errors import Damaged
from zero.registry import Registry
from zero.registry.records import Checkpoint, Run, Status
from zero.runtime import usercode
from zero.storage.checkpoints import load_checkpoint, save_checkpoint
from zero.storage.folders import numbered, set_aside
from zero.storage.manifest import FORMAT, Budget, Cost, Manifest, read_manifest
from zero.storage.weights import digest
from zero.trainer.monitoring.metrics import throughput
from zero.trainer.runner import Snapshot
from zero.trainer.saving.states import check_finite, explaining_failure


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
        check_finite(run, weights)
        recipe = run.info.recipe_with(replace(network, kind=usercode.name_of(network.kind)))
        manifest = Manifest(FORMAT, run.info, cost, digest(weights), recipe)
        path = run.checkpoint_folder(cost.iteration)
        with explaining_failure(registry, run):
            if (folder := registry.home / path).exists():  # with a damaged manifest, or it would be registered
                set_aside(folder)
            save_checkpoint(folder, manifest, weights)
        self._newest = [registry.runs.add_checkpoint(run, cost, path, manifest.sha256)]
        return self._newest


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
