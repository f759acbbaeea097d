"""From the reports of steps to the metrics of an iteration, in memory that does not grow with it."""

from collections import deque

import numpy as np

from zero.games.game import Game
from zero.storage.manifest import Cost
from zero.trainer.runner import StepReport

_FEWEST_GAMES, _RECENT_GAMES = 16, 256
_ODD = np.uint64(0x9E3779B97F4A7C15)  # any large odd number mixes the moves


class MetricsTracker:
    def __init__(self, game: Game, resumed: bool = False) -> None:
        self._sums: dict[str, float] = {}
        self._updates = 0
        self._hashes = np.zeros(1, np.uint64)  # for each slot, a hash of its game's moves so far
        self._recent: deque[tuple[int, bool]] = deque(maxlen=_RECENT_GAMES)  # each game's hash, and if it was capped
        self._earned = np.full(1, np.nan if resumed else 0)  # likewise, seat 0's rewards; unknown if it began before
        self._returns: deque[float] = deque(maxlen=_RECENT_GAMES * (game.seats == 1))
        # With chance, equal moves make different games; and a single player does well to repeat the best line.
        self._must_repeat = game.chance or game.seats == 1
        self._must_repeat |= game.num_moves ** min(game.max_plies, 16) < 16 * _RECENT_GAMES

    def add(self, report: StepReport) -> None:
        for losses in report.losses:
            self._sums = {name: self._sums.get(name, 0) + value for name, value in losses.items()}
            self._updates += 1
        for moves, done, capped, rewards in zip(*report[:4], strict=True):
            hashes, earned = (self._hashes + moves.astype(np.uint64) + 1) * _ODD, self._earned + rewards
            self._recent.extend(zip(hashes[done].tolist(), capped[done].tolist(), strict=True))
            self._returns.extend(earned[done & np.isfinite(earned)].tolist())
            self._hashes, self._earned = hashes * ~done, np.where(done, 0, earned)

    def take(self) -> dict[str, float]:
        """Mean losses since the last call, and shares of the most recent games once there are enough."""
        metrics = {name: total / self._updates for name, total in self._sums.items()}
        self._sums, self._updates = {}, 0
        if len(self._recent) >= _FEWEST_GAMES:
            hashes, capped = zip(*self._recent, strict=True)
            metrics["capped_share"] = sum(capped) / len(capped)
            if len(hashes) == _RECENT_GAMES and not self._must_repeat:
                metrics["distinct_share"] = len(set(hashes)) / _RECENT_GAMES
        if len(self._returns) >= _FEWEST_GAMES:
            metrics["mean_return"] = sum(self._returns) / len(self._returns)
        return metrics


def throughput(began: Cost, ended: Cost) -> dict[str, float]:
    """The run's totals at the end of an iteration, and its speed within it."""
    totals = {"train_seconds": ended.seconds, "train_games": ended.games}
    if (seconds := ended.seconds - began.seconds) <= 0:  # a tracked run can log while its clock is paused
        return totals
    return totals | {
        "games_per_second": (ended.games - began.games) / seconds,
        "positions_per_second": (ended.positions - began.positions) / seconds,
    }
