"""Saving a run. The resume state comes first, then the checkpoint, then its row: a kill at any moment loses none."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from zero.errors import Damaged, Diverged, ZeroError
from zero.registry import Registry
from zero.registry.records import Checkpoint, Run
from zero.runtime import usercode
from zero.storage import resume
from zero.storage.checkpoints import load_checkpoint, save_checkpoint
from zero.storage.folders import PARTIAL, discard, new_folder, numbered, seal, set_aside, size
from zero.storage.manifest import FORMAT, MANIFEST, Budget, Cost, Manifest, encode_manifest, read_manifest
from zero.storage.weights import Arrays, digest
from zero.trainer.runner import Runner
from zero.trainer.saving.start import Start

_SMALL_STATE_BYTES = 5e6


class Saver:
    def __init__(self, registry: Registry, run: Run, budget: Budget, runner: Runner, start: Start) -> None:
        self._registry, self._run, self._budget, self._runner = registry, run, budget, runner
        self._previous, self._first_step = start.state, start.first_step

    @property
    def is_state_wanted(self) -> bool:
        """With a checkpoint. Large ones keep to their own timer, or early checkpoints would write gigabytes."""
        return self._previous is None or size(self._previous) < _SMALL_STATE_BYTES

    def save_state(self, steps: int, cost: Callable[[], Cost]) -> Cost:
        """Returns the cost that it recorded. The state before it stays, in case this one comes to harm."""
        for member in range(len(self._runner.learners)):
            self._finite_weights(member)
        folder = self._registry.home / self._run.resume_folder / f"{steps:09}"
        with self._explained(), new_folder(folder) as partial:
            self._runner.save(partial)
            manifest = resume.ResumeManifest(
                resume.FORMAT,
                self._run.origin,
                self._budget,
                cost(),
                steps,
                self._first_step,
                self._runner.learner.size,
            )
            (partial / MANIFEST).write_bytes(encode_manifest(manifest))
            seal(partial)
        for old in {*numbered(folder.parent), *folder.parent.glob(f"*{PARTIAL}/")} - {folder, self._previous}:
            with suppress(OSError):  # the next save tries again
                discard(old)
        self._previous = folder
        return manifest.cost

    def save_checkpoint(self, cost: Cost, run: Run | None = None) -> Checkpoint:
        """`run` may be a teammate's."""
        run = run or self._run
        member = run.origin.team.member if run.origin.team else 0
        weights, path = self._finite_weights(member), run.checkpoint_folder(cost.iteration)
        network = self._runner.learners[member].network_spec
        network = replace(network, kind=usercode.name_of(network.kind))
        manifest = Manifest(FORMAT, run.origin, network, cost, digest(weights))
        with self._explained():
            if (folder := self._registry.home / path).exists():  # with a damaged manifest, or it would be registered
                set_aside(folder)
            save_checkpoint(folder, manifest, weights)
        return self._registry.runs.add_checkpoint(run, cost, path, manifest.sha256)

    def _finite_weights(self, member: int) -> Arrays:
        weights = self._runner.weights(member)
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise diverged(self._run, "weights are")
        return weights

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ZeroError(
                f"Cannot save {self._run.name} in {self._registry.home}: {error.strerror or error}. What it saved "
                "before is whole. Make room, as with `zero gc`, or make the folder writable, and run the command again."
            ) from error


def diverged(run: Run, what: str) -> Diverged:
    return Diverged(
        f"In {run.name}, the {what} no longer finite, so it has stopped without saving. Start a run with a lower "
        f"learning_rate; --from {run.name} takes its last good checkpoint, if it has one."
    )


def register_found(registry: Registry, run: Run) -> list[Checkpoint]:
    """The run's checkpoints that are on disk but not in the registry. Without sound weights, only their cost counts."""
    known, found = {each.cost.iteration for each in registry.runs.checkpoints(run)}, []
    for folder in numbered(registry.home / run.checkpoints_folder):
        if int(folder.name) in known:
            continue
        try:
            manifest = read_manifest(folder, Manifest, FORMAT)
        except Damaged:
            continue
        if (manifest.run, manifest.cost.iteration) == (run.origin, int(folder.name)):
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
