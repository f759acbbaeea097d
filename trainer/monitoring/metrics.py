"""From the reports of steps to the metrics of an iteration, in memory that does not grow with it."""

from collections import Counter, defaultdict, deque

import numpy as np

from zero.games.game import Game
from zero.storage.manifest import Cost
from zero.trainer.runner import StepReport

_FEWEST_GAMES, _RECENT_GAMES = 16, 256
_ODD = np.uint64(0x9E3779B97F4A7C15)  # any large odd number mixes the moves


class MetricsTracker:
    def __init__(self, game: Game, resumed: bool = False) -> None:
        self._sums, self._counts = defaultdict[str, float](float), Counter[str]()
        # By actor, for each slot: a hash of its game's moves so far, and seat 0's rewards, unless it began before.
        self._hashes = defaultdict[int, np.ndarray](lambda: np.zeros(1, np.uint64))
        self._earned = defaultdict[int, np.ndarray](lambda: np.full(1, np.nan if resumed else 0))
        self._recent: deque[tuple[int, bool]] = deque(maxlen=_RECENT_GAMES)  # each game's hash, and if it was capped
        self._returns: deque[float] = deque(maxlen=_RECENT_GAMES * (game.seats == 1))
        # With chance, equal moves make different games; and a single player does well to repeat the best line.
        self._must_repeat = game.chance or game.seats == 1
        self._must_repeat |= game.num_moves ** min(game.max_plies, 16) < 16 * _RECENT_GAMES

    def add(self, report: StepReport) -> None:
        for values in (*report.losses, *report.measures):
            for name, value in values.items():
                self._sums[name] += value
                self._counts[name] += 1
        for *arrays, actor in report.played:
            for moves, done, capped, rewards in zip(*arrays, strict=True):
                hashes = (self._hashes[actor] + moves.astype(np.uint64) + 1) * _ODD
                earned = self._earned[actor] + rewards
                self._recent.extend(zip(hashes[done].tolist(), capped[done].tolist(), strict=True))
                self._returns.extend(earned[done & np.isfinite(earned)].tolist())
                self._hashes[actor], self._earned[actor] = hashes * ~done, np.where(done, 0, earned)

    def take(self) -> dict[str, float]:
        """Means since the last call, and shares of the most recent games once there are enough."""
        metrics = {name: total / self._counts[name] for name, total in self._sums.items()}
        self._sums.clear()
        self._counts.clear()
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
    totals |= {"comparisons": ended.comparisons} if ended.comparisons else {}
    if (seconds := ended.seconds - began.seconds) <= 0:  # a tracked run can log while its clock is paused
        return totals
    return totals | {
        "games_per_second": (ended.games - began.games) / seconds,
        "positions_per_second": (ended.positions - began.positions) / seconds,
    }
