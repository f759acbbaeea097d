"""Rating a run's checkpoints as it goes."""

import time
from collections.abc import Callable
from functools import cached_property

from zero.arena.league import League
from zero.arena.rounds import Goal, play_rounds
from zero.devices import Devices
from zero.games.game import Game
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Agent, Run

_SHARE = 0.09  # of training time; the closing games bring it to about a tenth
_EACH, _NEWEST = Goal(games=16), Goal(games=32)
_CLOSE_ENOUGH = Goal(precision=40)
_ENOUGH_ALONE = Goal(games=256)  # a return has no known size
_LONGEST_GAME = 5000  # plies; a game of Atari can take minutes, so only the last checkpoint plays


class Rater:
    def __init__(self, registry: Registry, run: Run, game: Game, devices: Devices, stop: Callable[[], bool]) -> None:
        self._registry, self._run, self._stop = registry, run, stop
        self._game, self._devices, self._seconds = game, devices, 0.0

    @cached_property
    def _league(self) -> League:
        """Made at first use, since it refits the whole pool, and that is not training time."""
        return League(self._registry, self._game, self._devices)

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
            _CLOSE_ENOUGH if self._game.seats > 1 else _ENOUGH_ALONE,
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
        self._play(self._league.enter(self._checkpoints()[-1:], sims=0), _EACH)

    def _checkpoints(self) -> list[Agent]:
        return [Agent(each.name, each) for each in self._registry.runs.playable(self._run)]

    def _everyone(self) -> list[int]:
        return [
            *self._league.anchors[1:],
            *filter(self._league.can_play, self._league.enter(self._checkpoints(), RATED_SIMS)),
        ]

    def _play(self, focus: list[int], goal: Goal, enough: Callable[[], bool] = lambda: False) -> None:
        play_rounds(self._league, focus, RATED_SIMS, goal, stop=self._stop, enough=enough)
