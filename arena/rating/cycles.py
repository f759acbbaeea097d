"""Rock-paper-scissors among players, which no single scale can show."""

import itertools

import numpy as np
from scipy.sparse import coo_array
from scipy.special import bdtrc, ndtr

from zero.arena.rating.fit import Evidence, Games, distinct

_ALPHA, _MOST_CYCLES = 0.05, 5


def find_cycles(games: Games, players: int) -> list[tuple[int, int, int]]:
    """Triples where the first beats the second, the second the third, and the third the first, each significantly.

    Each edge is a sign test on samples, at a level that keeps the chance of any false cycle in the list under 5%.
    """
    rows = Evidence.of(games)
    _, one, sample = distinct(rows.sample)
    low, high = np.minimum(rows.first, rows.second)[one], np.maximum(rows.first, rows.second)[one]
    lead = np.bincount(sample, np.sign(rows.second - rows.first) * (rows.score - 0.5))  # of `low`
    won = np.zeros((players, players), int)
    np.add.at(won, (low[lead > 0], high[lead > 0]), 1)
    np.add.at(won, (high[lead < 0], low[lead < 0]), 1)

    leads, squares = (coo_array((each, (low, high)), (players, players)).toarray() for each in (lead, lead**2))

    met = (won + won.T > 0).astype(np.float32)
    possible = max(1.0, float((met @ met * met).sum()) / 3)  # each triangle, both ways round
    level = min(_ALPHA / 2, (_ALPHA / possible) ** (1 / 3))
    if games.stake:  # few large wins can outweigh many small losses
        beats = ndtr((leads.T - leads) / np.sqrt(squares + squares.T + 1e-12)) < level
    else:
        beats = bdtrc(won - 1, won + won.T, 0.5) < level
    closing = beats & (beats.astype(np.float32) @ beats.astype(np.float32) > 0).T
    cycles = (
        (a, b, c)
        for a, b in np.argwhere(closing).tolist()
        for c in np.flatnonzero(beats[b] & beats[:, a]).tolist()
        if a < min(b, c)
    )
    return list(itertools.islice(cycles, _MOST_CYCLES))
