"""Saving a run and picking it up again. The large resume state lives apart from the checkpoints."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from msgspec import Struct

from zero.agents.checkpoints import MANIFEST, encode_manifest, new_folder, read_manifest, save_checkpoint
from zero.agents.weights import digest, to_arrays
from zero.errors import ZeroError
from zero.manifest import FORMAT, Cost, Manifest
from zero.registry import Registry
from zero.registry.records import Checkpoint, Run
from zero.trainer.algorithms.algorithm import Algorithm
from zero.trainer.shards import load_shards, save_shards

RESUME_FORMAT = 1
_RESUME_STATES_KEPT = 2


class ResumeManifest(Struct, frozen=True):
    format: int
    steps: int
    sha256: tuple[str, ...]  # of each device's file


def save(
    registry: Registry, run: Run, algorithm: Algorithm, state: Any, steps: int, cost: Callable[[], Cost]
) -> Checkpoint:
    """Registering comes last, so a kill at any moment leaves the checkpoint before this one whole and resumable."""
    weights = to_arrays(algorithm.network(state))
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ZeroError(f"The weights of {run.name} are no longer finite. Start a run with a lower learning_rate.")
    resume = _resume_folder(registry, run, cost().iteration)
    with new_folder(resume) as partial:
        hashes = save_shards(partial, state, algorithm.devices)
        (partial / MANIFEST).write_bytes(encode_manifest(ResumeManifest(RESUME_FORMAT, steps, hashes)))

    manifest = Manifest(FORMAT, run.origin, algorithm.network_spec, cost(), digest(weights))
    path = run.checkpoint_folder(manifest.cost.iteration)
    save_checkpoint(registry.home / path, manifest, weights)
    checkpoint = registry.runs.add_checkpoint(run, manifest.cost, path, manifest.sha256)

    kept = {
        _resume_folder(registry, run, each.cost.iteration)
        for each in registry.runs.checkpoints(run)[-_RESUME_STATES_KEPT:]
    }
    for folder in set(resume.parent.iterdir()) - kept:
        shutil.rmtree(folder, ignore_errors=True)
    return checkpoint


def restore(registry: Registry, checkpoint: Checkpoint, algorithm: Algorithm) -> tuple[Any, int]:
    """The learner's state at a checkpoint, laid out for today's devices, and the steps taken until then."""
    folder = _resume_folder(registry, checkpoint.run, checkpoint.cost.iteration)
    template = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=x.sharding), algorithm.init())
    try:
        manifest = read_manifest(folder, ResumeManifest, RESUME_FORMAT)
        return load_shards(folder, manifest.sha256, template), manifest.steps
    except (ZeroError, ValueError) as error:
        advice = f"To go on from its weights, use --from {checkpoint.name} and a new --name."
        raise ZeroError(f"Cannot continue {checkpoint.run.name}: {str(error).rstrip('.')}.\n{advice}") from error


def _resume_folder(registry: Registry, run: Run, iteration: int) -> Path:
    return registry.home / run.folder / "resume" / f"{iteration:06}"
