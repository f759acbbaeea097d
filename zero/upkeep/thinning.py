"""`zero gc` and `zero rm`. They delete weights, never history: costs, games and ratings stay."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct, structs

from zero.errors import UsageError
from zero.players.parse import find_checkpoint, split_budget
from zero.registry import Registry, locks
from zero.registry.names import name_key
from zero.registry.records import Checkpoint, Run
from zero.registry.selectors import best_first, find_run
from zero.storage.folders import PARTIAL, numbered, size
from zero.storage.manifest import WEIGHTS
from zero.trainer.saving.resume import newest_state

DEFAULT_KEEP = 3


class Removal(Struct, frozen=True):
    """What is to go from one run."""

    run: Run
    checkpoints: list[Checkpoint]
    paths: list[Path]
    whole_run: bool = False


class Freed(Struct, frozen=True):
    """Fields may be added, never renamed."""

    run: str
    checkpoints: list[str]  # whose weights go
    tags: list[str]  # that go with them
    resume_states: int
    bytes: int
    skipped: bool = False  # another process is training it


def thin(registry: Registry, runs: Sequence[str] = (), keep: int = DEFAULT_KEEP, dry_run: bool = False) -> list[Freed]:
    """Each run keeps its best, latest, tagged and `keep` more checkpoints, and its newest whole resume state."""
    if keep < 0:
        raise UsageError(f"--keep cannot be negative, as {keep} is.")
    freed = []
    for run in {run.id: run for run in [find_run(registry, name) for name in runs] or registry.runs.all()}.values():
        if not (folder := registry.home / run.folder).exists():
            continue
        with ExitStack() as stack:
            try:
                locks.check_free(folder) if dry_run else stack.enter_context(locks.hold(folder))
            except locks.Busy:
                freed.append(Freed(run.name, [], [], 0, 0, skipped=True))
                continue
            if (removal := _surplus(registry, run, keep)).paths:
                freed.append(describe(registry, removal))
                if not dry_run:
                    _delete(registry, removal)
    registry.database.snapshot()
    return freed


def plan_removals(registry: Registry, references: Sequence[str]) -> list[Removal]:
    """A run's name means all of it. Any other reference means the weights of that one checkpoint."""
    removals: dict[tuple[int, int | None], Removal] = {}
    for reference in references:
        if name_key(reference.strip()).endswith("@*"):
            reference = reference.strip()[:-2]
        if run := registry.runs.named(reference.strip()):
            if run.status == "removed" and not (registry.home / run.folder).exists():
                raise UsageError(f"{run.name} is already removed. `zero show {run.name}` has its history.")
            removals[run.id, None] = Removal(run, registry.runs.playable(run), [registry.home / run.folder], True)
        else:
            one = find_checkpoint(registry, reference)
            if split_budget(reference)[1] is not None:
                raise UsageError(f"Deleting weights ends their play at every budget. To do that: zero rm {one.name}")
            removals[one.run.id, one.id] = Removal(one.run, [one], [registry.home / one.path / WEIGHTS])
    for removal in removals.values():
        locks.check_free(registry.home / removal.run.folder)
    return [each for (run_id, _), each in removals.items() if each.whole_run or (run_id, None) not in removals]


def remove(registry: Registry, removals: Sequence[Removal]) -> None:
    for removal in removals:
        with locks.hold(registry.home / removal.run.folder):
            if removal.whole_run:  # it may have gone on while the user was asked
                removal = structs.replace(removal, checkpoints=registry.runs.playable(removal.run))
            _delete(registry, removal)
    registry.database.snapshot()


def describe(registry: Registry, removal: Removal) -> Freed:
    ids = {each.id for each in removal.checkpoints}
    tags = [tag for tag, id_ in registry.runs.tags().items() if id_ in ids]
    states = [
        each
        for each in numbered(registry.home / removal.run.resume_folder)
        if removal.whole_run or each in removal.paths
    ]
    names = [each.name for each in removal.checkpoints]
    return Freed(removal.run.name, names, tags, len(states), sum(map(size, removal.paths)))


def _surplus(registry: Registry, run: Run, keep: int) -> Removal:
    playable, tagged = registry.runs.playable(run), set(registry.runs.tags().values())
    same_game = [each for each in registry.runs.playable() if each.run.game == run.game]
    special = [*playable[-1:], *best_first(registry, playable)[:1], *best_first(registry, same_game)[:1]]
    others = [each for each in playable if each not in special and each.id not in tagged]
    spread = {(2 * number + 1) * len(others) // (2 * keep) for number in range(min(keep, len(others)))}
    going = [each for number, each in enumerate(others) if number not in spread] if keep < len(others) else []

    states = registry.home / run.resume_folder
    newest = newest_state(states)  # with none whole, someone may still want to look at them
    paths = [registry.home / each.path / WEIGHTS for each in going]
    paths += [each for each in states.glob("*/") if (each != newest.folder if newest else each.suffix == PARTIAL)]
    return Removal(run, going, [*paths, *(registry.home / run.checkpoints_folder).glob(f"*{PARTIAL}")])


def _delete(registry: Registry, removal: Removal) -> None:
    """Files first: on a full disk, the registry cannot be written until they have gone."""
    try:
        for path in removal.paths:
            with suppress(FileNotFoundError):
                shutil.rmtree(path)
    finally:
        gone = [each for each in removal.checkpoints if not (registry.home / each.path / WEIGHTS).exists()]
        registry.runs.drop_weights(gone)
    if removal.whole_run and registry.runs.checkpoints(removal.run):
        registry.runs.end(removal.run, "removed")
    elif removal.whole_run:
        registry.runs.discard(removal.run)
