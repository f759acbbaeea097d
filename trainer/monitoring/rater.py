"""Rating a run's checkpoints as it goes."""

import time
from collections.abc import Callable
from functools import cached_property

from zero.arena.arena import Arena
from zero.arena.schedule.partners import enter_partners
from zero.arena.schedule.rounds import Goal, play_rounds
from zero.games.game import Game
from zero.players.spec import CheckpointSpec
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Run
from zero.runtime.devices import Devices

_SHARE = 0.09  # of training time; the closing games bring it to about a tenth
_EACH, _NEWEST = Goal(games=16), Goal(games=32)
_CLOSE_ENOUGH = Goal(precision=40)
_ENOUGH_EPISODES = Goal(games=256)  # a return has no known size
_LONGEST_GAME = 5000  # plies; a game of Atari can take minutes, so only the last checkpoint plays


class Rater:
    def __init__(self, registry: Registry, run: Run, game: Game, devices: Devices, stop: Callable[[], bool]) -> None:
        self._registry, self._run, self._stop = registry, run, stop
        self._game, self._devices, self._seconds = game, devices, 0.0

    @cached_property
    def _arena(self) -> Arena:
        """Made at first use, since it refits the whole rating list, and that is not training time."""
        return Arena(self._registry, self._game, self._devices)

    def catch_up(self, trained_seconds: float) -> None:
        """Give each checkpoint a rating, whatever that takes. Then narrow the intervals, if time is left over."""
        if self._game.max_plies > _LONGEST_GAME:
            return
        started = time.monotonic()
        deadline = started + _SHARE * trained_seconds - self._seconds
        everyone = self._everyone()
        self._play(everyone, _EACH)
        self._play(
            everyone,
            _CLOSE_ENOUGH if self._game.seats > 1 else _ENOUGH_EPISODES,
            lambda: time.monotonic() > deadline,
        )
        self._seconds += time.monotonic() - started

    def finish(self) -> None:
        """The newest checkpoint gets a few more games, and a rating without search."""
        everyone = self._everyone()
        if self._game.max_plies > _LONGEST_GAME:
            self._play(everyone[-1:], _EACH)
            return
        self._play(everyone, _EACH)
        self._play(everyone[-1:], _NEWEST)
        self._play(self._arena.pool.enter(self._checkpoints(sims=0)[-1:]), _EACH)

    def _checkpoints(self, sims: int = RATED_SIMS) -> list[CheckpointSpec]:
        return [CheckpointSpec(each, sims) for each in self._registry.runs.playable(self._run)]

    def _everyone(self) -> list[int]:
        return [
            *self._arena.anchors[1:],
            *filter(self._arena.pool.can_play, self._arena.pool.enter(self._checkpoints())),
        ]

    def _play(self, focus: list[int], goal: Goal, enough: Callable[[], bool] = lambda: False) -> None:
        partners = enter_partners(self._arena, self._checkpoints()[-1:])
        play_rounds(self._arena, focus, goal, partners, stop=self._stop, enough=enough)
