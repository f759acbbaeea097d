"""`zero gc` and `zero rm`. They delete weights, never history: costs, games and ratings stay."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct, structs

from zero.errors import Damaged, DiskFull, UsageError, ZeroError
from zero.players.budgets import split_budget
from zero.players.parse import expand_patterns, find_checkpoint
from zero.registry import Registry, locks
from zero.registry.game_names import game_name
from zero.registry.ratings import HomeRatings
from zero.registry.records import Checkpoint, Run
from zero.registry.selectors import best_first, check_plays, find_runs
from zero.storage.folders import PARTIAL, discard, erase, numbered, size
from zero.storage.manifest import WEIGHTS
from zero.storage.resume import newest_state
from zero.trainer.saving.resume import teammates
from zero.upkeep.room import explaining_full_disk

DEFAULT_KEEP = 3
_log = logging.getLogger("zero")


class Removal(Struct, frozen=True):
    """What is to go from one run."""

    run: Run
    checkpoints: list[Checkpoint]
    others: list[Path] = []  # resume states and leftovers
    whole_run: bool = False

    def paths(self, home: Path) -> list[Path]:
        if self.whole_run:
            return [home / self.run.folder]
        return [*(home / each.path / WEIGHTS for each in self.checkpoints), *self.others]


class Freed(Struct, frozen=True):
    """Fields may be added, never renamed."""

    run: str
    checkpoints: list[str]  # those whose weights are deleted
    tags: list[str]  # the tags of those checkpoints
    resume_states: int
    bytes: int
    skipped: bool = False  # another process is training the run, or playing its agents
    comparisons: int = 0  # stored by the run's judge
    teammates: list[str] = []  # runs that cannot go on without this one


class _Retention:
    """What `zero gc` keeps. Nothing is deleted until what stays in its place has been read and found sound.

    A checkpoint that would stay but cannot be read is left alone, and the next in line stays beside it.
    """

    def __init__(self, registry: Registry, keep: int) -> None:
        self._registry, self._keep, self._is_sound = registry, keep, dict[int, bool]()
        by_game: dict[str, list[Checkpoint]] = defaultdict(list)
        for each in registry.runs.playable():
            by_game[each.run.game].append(each)
        self._ratings = HomeRatings(registry)
        self._ranked = {game: best_first(registry, each, self._ratings) for game, each in by_game.items()}

    def surplus(self, run: Run) -> list[Checkpoint]:
        playable, tagged = self._registry.runs.playable(run), set(self._registry.runs.tags().values())
        if len(playable) <= self._keep + 1:
            return []
        lines = [playable[::-1], best_first(self._registry, playable, self._ratings), self._ranked.get(run.game, [])]
        lines += [playable[place::-1] for place, each in enumerate(playable) if each.id in tagged]
        special = {first.id for line in lines if (first := next(filter(self._check, line), None))}
        while True:
            others = [each for each in playable if each.id not in special and self._is_sound.get(each.id, True)]
            if len(others) <= self._keep:
                return []
            places = {(2 * n + 1) * len(others) // (2 * self._keep) for n in range(self._keep)}
            if all(self._check(others[place]) for place in places):
                return [each for place, each in enumerate(others) if place not in places]

    def leftovers(self, run: Run) -> list[Path]:
        """The resume states before the newest whole one, and what killed processes left half written."""
        folder = self._registry.home / run.folder
        partial = [*folder.glob(f"*/*{PARTIAL}/"), *folder.glob(f"checkpoints/*/*{PARTIAL}/")]
        try:
            newest = newest_state(folder / "resume", lambda _, error: _log.warning(f"{error} It stays."))
        except ZeroError as error:
            _log.warning(f"{error} The resume states of {run.name} all stay.")
            return partial
        states = numbered(folder / "resume")
        return [*states[: states.index(newest.folder) if newest else 0], *partial]

    def _check(self, checkpoint: Checkpoint) -> bool:
        from zero.players.loading import why_unusable  # with JAX, which `zero ls` must not wait for

        if checkpoint.id not in self._is_sound:
            if problem := why_unusable(self._registry, checkpoint):
                advice = " `zero doctor --repair` writes it off." * isinstance(problem, Damaged)
                _log.warning(f"{problem} So another checkpoint stays beside {checkpoint.name}.{advice}")
            self._is_sound[checkpoint.id] = problem is None
        return self._is_sound[checkpoint.id]


@explaining_full_disk()
def thin(registry: Registry, runs: Sequence[str], keep: int, dry_run: bool) -> list[Freed]:
    """Each run keeps its best, latest, tagged and `keep` more checkpoints, and its newest whole resume state."""
    if keep < 0:
        raise UsageError(f"--keep cannot be negative, as {keep} is.")
    freed, policy = [], _Retention(registry, keep)
    for run in find_runs(registry, runs) or registry.runs.all():
        if not (folder := registry.home / run.folder).exists():
            continue
        with ExitStack() as stack:
            try:
                locks.check_free(folder) if dry_run else stack.enter_context(locks.hold(folder))
                stack.enter_context(locks.deleting_weights(folder))
            except locks.Busy:
                freed.append(Freed(run.name, [], [], 0, 0, skipped=True))
                continue
            if (removal := Removal(run, policy.surplus(run), policy.leftovers(run))).paths(registry.home):
                freed.append(describe(registry, removal))
                if not dry_run:
                    _delete(registry, removal)
    registry.database.snapshot()
    return freed


def plan_removals(registry: Registry, references: Sequence[str], game: str | None = None) -> list[Removal]:
    """A run's name means all of it. Any other reference means the weights of that one checkpoint."""
    removals: dict[tuple[int, int | None], Removal] = {}
    for reference in expand_patterns(registry, references, game and game_name(registry, game)):
        if run := registry.runs.named(reference.removesuffix("@*")):
            check_plays(run, game and game_name(registry, game))
            if run.status == "removed" and not (registry.home / run.folder).exists():
                raise UsageError(f"{run.name} is already removed. `zero show {run.name}` has its history.")
            removals[run.id, None] = Removal(run, registry.runs.playable(run), whole_run=True)
        else:
            one = find_checkpoint(registry, reference, game)
            if split_budget(reference)[1] is not None:
                raise UsageError(f"Deleting weights ends their play at every budget. To do that: zero rm {one.name}")
            removals[one.run.id, one.id] = Removal(one.run, [one])
    for removal in removals.values():
        with locks.deleting_weights(folder := registry.home / removal.run.folder):
            locks.check_free(folder)
    return [each for (run_id, _), each in removals.items() if each.whole_run or (run_id, None) not in removals]


@explaining_full_disk()
def remove(registry: Registry, removals: Sequence[Removal]) -> None:
    for removal in removals:
        with locks.hold(folder := registry.home / removal.run.folder), locks.deleting_weights(folder):
            if removal.whole_run:  # the run may have trained on while the user was asked
                removal = structs.replace(removal, checkpoints=registry.runs.playable(removal.run))
            _delete(registry, removal)
    registry.database.snapshot()


def describe(registry: Registry, removal: Removal) -> Freed:
    ids = {each.id for each in removal.checkpoints}
    tags = [tag for tag, id_ in registry.runs.tags().items() if id_ in ids]
    stored = numbered(registry.home / removal.run.resume_folder)
    states = [each for each in stored if removal.whole_run or each in removal.others]
    names = [each.name for each in removal.checkpoints]
    freed = Freed(removal.run.name, names, tags, len(states), sum(map(size, removal.paths(registry.home))))
    if not removal.whole_run:
        return freed
    comparisons = len(list((registry.home / removal.run.comparisons_folder).glob("*.safetensors")))
    others = [each.name for each in teammates(registry, removal.run)]
    return structs.replace(freed, comparisons=comparisons, teammates=others)


def _delete(registry: Registry, removal: Removal) -> None:
    """Update the registry before deleting files, so that after a kill it lists no weights that have gone."""

    def delete_files() -> None:
        for path in removal.paths(registry.home):
            (erase if removal.whole_run else discard)(path)

    try:
        registry.runs.drop_weights(removal.checkpoints)
    except DiskFull:
        delete_files()
        registry.runs.drop_weights(removal.checkpoints)
    delete_files()
    if removal.whole_run and registry.runs.checkpoints(removal.run):
        registry.runs.end(removal.run, "removed")
    elif removal.whole_run:
        registry.runs.discard(removal.run)
