"""The time that a run may spend on rating, and how many games that buys."""

import math
import statistics
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from zero.arena.schedule.limits import UNLIMITED, Limits
from zero.registry.records import RATED_SIMS
from zero.runtime.clock import awake_seconds
from zero.storage.manifest import Cost

SHARE = 0.24  # of a run's training time, at most
LEAST_SECONDS = 28.0  # that a short run may spend, since compiling alone can take half of that
_SHARE_MEANWHILE = 0.07  # while it trains
_CLOSING_GAMES = 250  # whose time is kept for the last checkpoint
_STINT_GAMES = 48  # the fewest that are worth a break in training
_FIRST_ROUND, _SMALLEST_ROUND = 32, 8  # games
_SLACK = 1.25  # a round may take this much longer than recent ones


class RatingBudget:
    """Rating comes in stints, between stretches of training. The learners of a team share one budget.

    Rounds are sized to end in time. One that does not is given up.
    """

    def __init__(self, stop: Callable[[], bool], on_progress: Callable[[int, float], None]) -> None:
        """`on_progress` gets the games of the stint so far, and the seconds that it has left at most."""
        self._stop, self._on_progress = stop, on_progress
        self._spent, self._games, self._round_began = 0.0, 0, 0.0
        self._seconds_a_game = deque[float](maxlen=2)  # in recent rounds
        self._enough_at = self._stop_at = math.inf
        self.limits = Limits(self._must_stop, self._affordable, self._count, lambda: awake_seconds() >= self._stop_at)

    def credit(self, trained: Cost, before: Cost, progress: float, sims: int) -> float:
        """The seconds that rating may take now, in the middle of a run. What a game costs is judged from self-play.

        `before` is the cost at which this process took over, and `sims` is the search of self-play.
        """
        seconds = trained.seconds - sum(each.startup_seconds or 0 for each in trained.segments)
        of_a_game = seconds / trained.games * (max(1, RATED_SIMS / sims) if sims else 1)
        spare = _allowance(trained.seconds / max(progress, 0.01)) - _CLOSING_GAMES * of_a_game
        credit = min(_SHARE_MEANWHILE * (trained.seconds - before.seconds), spare) - self._spent
        return credit if credit >= _STINT_GAMES * of_a_game else 0

    def meanwhile(self, credit: float) -> AbstractContextManager[None]:
        """It may overrun its credit, since the first round has to compile."""
        return self._stint(credit, max(2 * credit, LEAST_SECONDS / 2))

    def closing(self, trained: Cost, runs_waiting: int) -> AbstractContextManager[None]:
        left = (_allowance(trained.seconds) - self._spent) / runs_waiting
        return self._stint(left, left)

    def unlimited(self) -> AbstractContextManager[None]:
        """For the games of `--until`, which the user has asked for."""
        return self._stint(math.inf, math.inf)

    @contextmanager
    def _stint(self, enough: float, most: float) -> Iterator[None]:
        self._round_began = began = awake_seconds()
        self._games, self._enough_at, self._stop_at = 0, began + enough, began + most
        yield
        self._spent += awake_seconds() - began if math.isfinite(most) else 0

    def _affordable(self) -> int:
        now = self._round_began = awake_seconds()
        if math.isinf(self._enough_at):
            return UNLIMITED
        if len(self._seconds_a_game) < 2:
            return _FIRST_ROUND
        # One of the two rounds may have had to compile, or have been between quicker players.
        games = min(self._enough_at - now, (self._stop_at - now) / _SLACK) / statistics.geometric_mean(
            self._seconds_a_game
        )
        return int(games) if games >= _SMALLEST_ROUND else 0

    def _must_stop(self) -> bool:
        self._on_progress(self._games, max(0.0, self._stop_at - awake_seconds()))
        return self._stop()

    def _count(self, games: int) -> None:
        self._games += games
        if games:
            self._seconds_a_game.append((awake_seconds() - self._round_began + 1e-6) / max(games, 2 * _SMALLEST_ROUND))


def _allowance(trained_seconds: float) -> float:
    return max(LEAST_SECONDS, SHARE * trained_seconds)
