"""One side's game clock, and how long it may think about a move."""

from dataclasses import dataclass, field

_QUICKEST = 0.015  # seconds for a move that is not thought about
_LEAST_MARGIN, _MOST_MARGIN = 0.04, 1.0  # seconds, for an answer to reach whoever keeps the time


@dataclass
class Clock:
    """Main time, and then any number of periods, in each of which so many stones must be played (Canadian byo-yomi).

    Japanese byo-yomi has periods of one stone, and its spare periods are left alone.
    """

    main: float
    period: float = 0
    stones: int = 0  # 0 is sudden death
    left: float = field(init=False)  # of the main time, or else of this period
    stones_left: int = field(init=False)  # 0 in the main time

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.left, self.stones_left = self.main, 0
        self._enter_overtime()

    def allot(self, moves: float, most_moves: int) -> float:
        """Seconds for the next move. It should plan for so many `moves` of its own, and survive `most_moves`."""
        if self.stones_left:
            return max(0, with_margin(self.left) - _QUICKEST * (self.stones_left - 1)) / self.stones_left
        if self.stones:
            return self.left / moves + with_margin(self.period) / self.stones
        return max(0, with_margin(self.left) - _QUICKEST * most_moves) / moves

    def spend(self, seconds: float) -> None:
        """A move took so long."""
        self.left -= seconds
        self._enter_overtime()
        if self.stones_left == 1 and self.stones:
            self.left, self.stones_left = self.period, self.stones
        elif self.stones_left > 1:
            self.stones_left -= 1

    def correct(self, left: float, stones_left: int, step: float = 0) -> None:
        """To what the timekeeper says. If that counts in steps of so many seconds, it may have rounded up."""
        is_rounded = stones_left == self.stones_left and 0 < left - self.left < step
        self.left, self.stones_left = self.left if is_rounded else left, stones_left

    def _enter_overtime(self) -> None:
        if self.left <= 0 and self.stones and not self.stones_left:
            self.left, self.stones_left = self.left + self.period, self.stones


def with_margin(seconds: float) -> float:
    """How much of a limit is safe to use."""
    return max(0, seconds - min(_MOST_MARGIN, _LEAST_MARGIN + 0.1 * seconds))
