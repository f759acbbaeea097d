"""What `zero gc` keeps. Nothing goes before what stays in its place has been read and found sound."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from zero.errors import Damaged, ZeroError
from zero.registry import Registry
from zero.registry.ratings import HomeRatings
from zero.registry.records import Checkpoint, Run
from zero.registry.selectors import best_first
from zero.storage.folders import PARTIAL, numbered
from zero.storage.resume import newest_state

_log = logging.getLogger("zero")


class Retention:
    """A checkpoint that would stay but cannot be read is left alone, and the next in line stays beside it."""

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
        special = {first.id for line in lines if (first := self._first_sound(line))}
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

    def _first_sound(self, checkpoints: Iterable[Checkpoint]) -> Checkpoint | None:
        return next(filter(self._check, checkpoints), None)

    def _check(self, checkpoint: Checkpoint) -> bool:
        from zero.players.loading import why_unusable  # with JAX, which `zero ls` must not wait for

        if checkpoint.id not in self._is_sound:
            if problem := why_unusable(self._registry, checkpoint):
                advice = " `zero doctor --repair` writes it off." * isinstance(problem, Damaged)
                _log.warning(f"{problem} So another checkpoint stays beside {checkpoint.name}.{advice}")
            self._is_sound[checkpoint.id] = problem is None
        return self._is_sound[checkpoint.id]
