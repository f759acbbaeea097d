"""Where a run goes on from: its newest whole resume state, or else its last sound checkpoint, or else the beginning."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from zero.errors import Damaged
from zero.players.loading import why_unusable
from zero.registry import Registry
from zero.registry.records import Checkpoint, Run
from zero.storage.folders import set_aside
from zero.storage.manifest import Cost, Size
from zero.storage.resume import newest_state
from zero.trainer.saving.resume import cannot_continue


class Start(NamedTuple):
    cost: Cost = Cost()
    steps: int = 0
    first_step: int = 0  # see `ResumeManifest`
    state: Path | None = None
    checkpoint: Checkpoint | None = None  # if there is no state
    size: Size | None = None  # of the state


def find_start(registry: Registry, run: Run, positions_a_step: int, warn: Callable[[str], None]) -> Start:
    """Damaged states that it passes over are set aside, or the next saves would take their place."""
    damaged: dict[Path, Damaged] = {}
    resume = newest_state(registry.home / run.resume_folder, damaged.__setitem__)
    if resume:
        manifest = resume.manifest
        start = Start(manifest.cost, manifest.steps, manifest.first_step, resume.folder, size=manifest.size)
    elif run.info.team and registry.runs.checkpoints(run):
        raise cannot_continue(registry, run, "it has no whole resume state, and its team cannot go on without one")
    elif checkpoint := _last_sound(registry, run, warn):
        steps = checkpoint.cost.positions // positions_a_step
        start = Start(checkpoint.cost, steps, steps, checkpoint=checkpoint)
    elif damaged or registry.runs.checkpoints(run):
        raise cannot_continue(registry, run, "it has no whole resume state, and no sound weights", has_weights=False)
    else:
        start = Start()
    for folder, error in damaged.items():
        warn(f"{error} That state is kept as {set_aside(folder).name}.")
    if start.checkpoint:
        warn(f"{run.name} has no resume state, so it goes on from {start.checkpoint.name} with an empty replay buffer.")
    elif damaged and resume:
        warn(f"Going on from the resume state before it, at iteration {start.cost.iteration}.")
    return start


def _last_sound(registry: Registry, run: Run, warn: Callable[[str], None]) -> Checkpoint | None:
    for checkpoint in reversed(registry.runs.playable(run)):
        if (problem := why_unusable(registry, checkpoint)) is None:
            return checkpoint
        if not isinstance(problem, Damaged):
            raise problem
        warn(str(problem))
    return None
