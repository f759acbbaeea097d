"""One side's game clock, and how long it may think about a move."""

import math
from dataclasses import dataclass, field

_QUICKEST = 0.008  # seconds for a move that is not thought about
_LEAST_MARGIN, _MOST_MARGIN = 0.04, 1.0  # seconds, for an answer to reach whoever keeps the time


@dataclass
class GameClock:
    """Main time, and then any number of periods, in each of which `stones` moves must be made (Canadian byo-yomi).

    Japanese byo-yomi has periods of one stone, and its spare periods are left alone.
    """

    main: float
    period: float = 0
    stones: int = 0  # 0 is sudden death
    left: float = field(init=False)  # of the main time, or else of this period
    stones_left: int = field(init=False)  # 0 in the main time
    _moves: int = field(default=0, init=False)  # moves charged to this clock
    _uncounted: float = field(default=0, init=False)  # seconds that the timekeeper has charged beyond our count
    _lag: float = field(default=0, init=False)  # seconds of lag for each move, estimated from `_uncounted`

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.left, self.stones_left, self._moves, self._uncounted = self.main, 0, 0, 0
        self._enter_overtime()

    def allot(self, moves: float, most_moves: int) -> float:
        """Seconds for the next move, expecting `moves` more of this side's moves, with a reserve for `most_moves`."""
        if self.stones_left:
            return self._share(self.left, self.stones_left, self.stones_left)
        if self.stones:
            return self.left / moves + self._share(self.period, self.stones, self.stones)
        return self._share(self.left, moves, most_moves)

    def spend(self, seconds: float) -> None:
        """Charge the clock for one move."""
        self.left, self._moves = self.left - seconds, self._moves + 1
        self._enter_overtime()
        if self.stones_left == 1 and self.stones:
            self.left, self.stones_left = self.period, self.stones
        elif self.stones_left > 1:
            self.stones_left -= 1

    def correct(self, left: float, stones_left: int, step: float = 0) -> None:
        """Set the clock to the timekeeper's reading, which is rounded to `step` seconds.

        A difference of less than a step is ignored, since the local count is finer, until this game has shown a lag.
        """
        gap = self.left - left if stones_left == self.stones_left else math.inf
        if -step < gap < (0 if self._uncounted else step):
            return
        if self._moves and 0 < gap < step + _MOST_MARGIN:
            self._uncounted += gap
            self._lag = min(_MOST_MARGIN, max(0, self._uncounted - step) / self._moves)
        self.left, self.stones_left = left, stones_left

    def _share(self, seconds: float, moves: float, most_moves: int) -> float:
        return max(0, with_margin(seconds) - _QUICKEST * (most_moves - 1) - self._lag * most_moves) / moves

    def _enter_overtime(self) -> None:
        if self.left <= 0 and self.stones and not self.stones_left:
            self.left, self.stones_left = self.left + self.period, self.stones


def with_margin(seconds: float) -> float:
    """How much of a limit is safe to use."""
    return max(0, seconds - min(_MOST_MARGIN, _LEAST_MARGIN + 0.1 * seconds))
