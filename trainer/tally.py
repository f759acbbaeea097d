"""From the reports of steps to the metrics of an iteration, in memory that does not grow with it."""

from collections import deque

import numpy as np

from zero.games.game import Game
from zero.trainer.algorithms.algorithm import StepReport

_FEWEST_GAMES, _RECENT_GAMES = 16, 256
_ODD = np.uint64(0x9E3779B97F4A7C15)  # any large odd number mixes the moves


class Tally:
    def __init__(self, game: Game) -> None:
        self._sums: dict[str, float] = {}
        self._updates = 0
        self._trails = np.zeros(1, np.uint64)  # for each slot, a hash of its game's moves so far
        self._recent: deque[tuple[int, bool]] = deque(maxlen=_RECENT_GAMES)  # each game's hash, and if it was capped
        # With chance, equal moves make different games; and a lone player does well to repeat the best line.
        self._must_repeat = game.chance or game.seats == 1
        self._must_repeat |= game.num_moves ** min(game.max_plies, 16) < 16 * _RECENT_GAMES

    def add(self, report: StepReport) -> None:
        for losses in report.losses:
            self._sums = {name: self._sums.get(name, 0) + value for name, value in losses.items()}
            self._updates += 1
        trails = (self._trails + report.moves.astype(np.uint64) + 1) * _ODD
        self._recent.extend(zip(trails[report.done].tolist(), report.capped[report.done].tolist(), strict=True))
        self._trails = trails * ~report.done

    def take(self) -> dict[str, float]:
        """Mean losses since the last call, and shares of the most recent games once there are enough."""
        metrics = {name: total / self._updates for name, total in self._sums.items()}
        self._sums, self._updates = {}, 0
        if len(self._recent) >= _FEWEST_GAMES:
            trails, capped = zip(*self._recent, strict=True)
            metrics["capped_games"] = sum(capped) / len(capped)
            if len(trails) == _RECENT_GAMES and not self._must_repeat:
                metrics["distinct_games"] = len(set(trails)) / _RECENT_GAMES
        return metrics
