"""How a caller follows the games that are played for it, and ends them early."""

import sys
from collections.abc import Callable
from typing import NamedTuple

UNLIMITED = sys.maxsize


class Limits(NamedTuple):
    stop: Callable[[], bool] = lambda: False  # asked at each move; the games that have not ended are given up
    affordable: Callable[[], int] = lambda: UNLIMITED  # the most games that the next round may have
    on_round: Callable[[int], None] = lambda games: None
    # Like `stop`, but the whole round is given up. The games that end first are the short ones, a biased sample.
    is_late: Callable[[], bool] | None = None

    def are_reached(self) -> bool:
        return self.stop() or bool(self.is_late and self.is_late()) or self.affordable() <= 0


NO_LIMITS = Limits()
