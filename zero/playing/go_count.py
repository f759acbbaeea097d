"""Counting a game of Go as people do: dead stones come off, and then stones and territory both count."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from zero.games.builtin.go import EMPTY
from zero.games.standards import go_score


@dataclass(frozen=True, eq=False)
class AreaCount:
    stones: np.ndarray  # [size, size], a picture
    dead: np.ndarray  # [size, size] bool
    komi: float

    @cached_property
    def area(self) -> np.ndarray:
        """[size, size]: 1 on Black's points, -1 on White's, and 0 on those that both reach."""
        alive = np.where(self.dead, EMPTY, self.stones)
        black, white = (ndimage.binary_propagation(alive == seat, mask=alive != 1 - seat) for seat in (0, 1))
        return black.astype(int) - white

    @property
    def lead(self) -> float:
        """Black's lead in points, after komi."""
        return float(self.area.sum() - self.komi)

    @property
    def score(self) -> str:
        return go_score(self.lead)

    @property
    def returns(self) -> np.ndarray:
        return np.sign([self.lead, -self.lead]) + 0.0


def chains(stones: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each chain's seat, and its points as [size, size] bool."""
    for seat in (0, 1):
        labels, count = ndimage.label(stones == seat)
        yield from ((seat, labels == number) for number in range(1, count + 1))
