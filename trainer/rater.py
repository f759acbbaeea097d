"""Rating a run's checkpoints as it goes."""

import time
from collections.abc import Callable

from zero.arena.league import League
from zero.arena.rounds import Goal, play_rounds
from zero.devices import Devices
from zero.games.game import Game
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Agent, Run

_SHARE = 0.08  # of training time; the closing games bring it to about a tenth
_GAMES = 16  # the least for each checkpoint
_NEWEST_GAMES = 32


class Rater:
    def __init__(self, registry: Registry, run: Run, game: Game, devices: Devices, stop: Callable[[], bool]) -> None:
        self._registry, self._run, self._stop = registry, run, stop
        self._league = League(registry, game, devices)
        self._seconds = 0.0

    def catch_up(self, trained_seconds: float) -> None:
        """Spend the time that rating is owed: on those with the fewest games first."""
        started = time.monotonic()
        deadline = started + _SHARE * trained_seconds - self._seconds
        quota = _GAMES
        while time.monotonic() < deadline and not self._stop() and quota <= 1024:
            self._play(self._everyone(), quota, lambda: time.monotonic() > deadline)
            quota *= 2
        self._seconds += time.monotonic() - started

    def finish(self) -> None:
        """Whatever it takes to give each checkpoint a rating, and the newest network one without search."""
        everyone = self._everyone()
        self._play(everyone, _GAMES)
        self._play(everyone[-1:], _NEWEST_GAMES)
        self._play(self._league.enter(self._checkpoints()[-1:], sims=0), _GAMES)

    def _checkpoints(self) -> list[Agent]:
        return [Agent(each.name, each) for each in self._registry.runs.checkpoints(self._run)]

    def _everyone(self) -> list[int]:
        return [*self._league.anchors[1:], *self._league.enter(self._checkpoints(), RATED_SIMS)]

    def _play(self, focus: list[int], games: int, enough: Callable[[], bool] = lambda: False) -> None:
        play_rounds(self._league, focus, RATED_SIMS, Goal(games), stop=self._stop, enough=enough)
