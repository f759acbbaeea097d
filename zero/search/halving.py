"""Sequential Halving (Karnin et al., 2013): how a search shares its simulations among the moves at its root."""

import math
from typing import Any, NamedTuple

import numpy as np

MOST_CONSIDERED = 16


class Halving(NamedTuple):
    """A budget as data, so that one compiled search serves every budget that fits in its tree."""

    sims: Any  # [] int
    # [MOST_CONSIDERED + 1, room] int32. With `m` moves allowed, simulation `n` goes to the best of the moves
    # that have had `visits[m, n]` visits.
    visits: Any

    @property
    def room(self) -> int:
        """The most simulations that the search tree can hold."""
        return self.visits.shape[1]


def considered_moves(sims: int) -> int:
    """How many root moves search considers: few enough to leave simulations for looking past the first move."""
    return min(MOST_CONSIDERED, max(4, sims // 4))


def sequential_halving(sims: int, room: int = 0) -> Halving:
    visits = np.zeros((MOST_CONSIDERED + 1, max(sims, room)), np.int32)
    for allowed, row in enumerate(visits):
        row[:sims] = _visits(min(allowed, considered_moves(sims)), sims)
    return Halving(sims, visits)


def _visits(moves: int, sims: int) -> np.ndarray:
    """Each phase takes an equal share of the simulations, and passes the better half of its moves on."""
    if moves < 2:
        return np.arange(sims)
    phases, passes = math.ceil(math.log2(moves)), list[int]()  # for each pass over the moves, how many are left
    while sum(passes) < sims:
        passes += [moves] * max(1, sims // (phases * moves))
        moves = max(2, moves // 2)
    return np.repeat(np.arange(len(passes)), passes)[:sims]
