"""Which planes of the observation are pieces, and whose.

A piece stays where it is for most moves. So a plane of pieces looks much like a plane of the next observation: the same
one, or another where the game shows each seat its own pieces first. It may be turned too, for the other seat. Planes of
earlier positions, of legal moves or of the last move never come round again in that way.
"""

from typing import Any, NamedTuple

import numpy as np

from zero.games.grid import reflections
from zero.recipes.structure.sample import Sample

_STEPS = 1500  # moves that are compared
_MOST_VALUES = 16  # a plane with more holds amounts, and not kinds of piece
_MOST_CHANGE = 0.55  # of a plane of pieces over one move, as a share of its marks


class Pieces(NamedTuple):
    indicators: tuple[tuple[int, float], ...]
    turn_cells: np.ndarray
    owners: np.ndarray  # these three are as in `Structure`

    def marks(self, seen: np.ndarray) -> np.ndarray:
        """[..., cells, features] bool"""
        return marks_of(seen, self.indicators)

    def holders(self, sample: Sample) -> np.ndarray:
        """[plies, games, cells] int8: 1 where the mover has a piece, -1 where its opponent has, and else 0."""
        marks = self.marks(sample.seen)
        by_seat = [marks[..., each > 0].any(-1).astype(np.int8) - marks[..., each < 0].any(-1) for each in self.owners]
        return np.where(sample.seat[..., None] == 0, *by_seat)


def find_pieces(sample: Sample) -> Pieces | None:
    """None if the seats have no pieces of their own."""
    plies, games = sample.steps()
    turns = np.flatnonzero(sample.seat[plies, games] != sample.seat[plies + 1, games])
    chosen = np.random.default_rng(0).permutation(turns)[:_STEPS]
    plies, games = plies[chosen], games[chosen]
    if len(np.unique(seats := sample.seat[plies, games])) < 2:
        return None
    indicators, may_be_pieces = _features(sample.seen[plies, games])
    if not len(features := np.flatnonzero(may_be_pieces)):
        return None
    before, after = (marks_of(sample.seen[plies + n, games], indicators)[..., features] for n in (0, 1))

    changes = [differences(before, after[:, cells]) for cells in reflections(*sample.shape)]
    best = int(np.argmin([each.min(axis=0).sum() for each in changes]))
    turn_cells, source, change = (
        reflections(*sample.shape)[best],
        changes[best].argmin(axis=0),
        changes[best].min(axis=0),
    )
    is_piece = (source[source] == np.arange(len(source))) & (change + change[source] < 2 * _MOST_CHANGE)

    # A seat's own pieces are those that arrive on new cells by its moves, and seldom by the other's.
    arrivals = (after[:, turn_cells][..., source] & ~before).sum(axis=1)
    rates = np.array([arrivals[seats == seat].mean(axis=0) for seat in (0, 1)])
    is_own = is_piece & (rates > 2 * rates[::-1, source])
    owners = np.zeros((2, len(may_be_pieces)), np.int8)
    owners[:, features] = is_own.astype(np.int8) - (is_piece & is_own[::-1, source])
    return Pieces(indicators, turn_cells, owners) if is_own.any(axis=1).all() else None


def lead_wins(sample: Sample, holders: np.ndarray) -> int:
    """See `Structure`. Two wins and two losses are added, so that a few games say little."""
    returns = np.where(sample.live[..., None], sample.rewards, 0).cumsum(axis=0)[sample.ends]
    results, leads = np.sign(returns[:, 0] - returns[:, 1]), holders[sample.ends].sum(axis=1)
    agree = (results * np.sign(leads) * (1 - 2 * sample.seat[sample.ends]))[(abs(leads) > 1) & (results != 0)]
    return round(100 * (int((agree > 0).sum()) + 2) / (len(agree) + 4))


def _features(seen: np.ndarray) -> tuple[tuple[tuple[int, float], ...], np.ndarray]:
    """An indicator for each value of a plane that has a few, and which features could be pieces."""
    varies = (seen != seen[:, :1]).any(axis=(0, 1)) & (seen != seen[:1]).any(axis=(0, 1))
    indicators, is_binary = [], np.zeros(len(varies), bool)
    for plane in np.flatnonzero(varies).tolist():
        values = np.unique(seen[..., plane]).tolist()
        is_binary[plane] = len(values) == 2 and 0 in values
        if not is_binary[plane] and len(values) <= _MOST_VALUES:
            indicators += [(plane, float(value)) for value in values]
    return tuple(indicators), np.append(is_binary, np.ones(len(indicators), bool))


def marks_of(seen: Any, indicators: tuple[tuple[int, float], ...], numpy: Any = np) -> Any:
    """From [..., planes] to [..., features] bool, with NumPy or with JAX."""
    return numpy.concatenate([seen != 0, *(seen[..., plane, None] == value for plane, value in indicators)], axis=-1)


def differences(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """[features before, features after]: the share of the two features' marks that only one of them has."""
    first, second = (each.reshape(-1, each.shape[-1]).astype(np.float32) for each in (before, after))
    return 1 - 2 * (first.T @ second) / np.maximum(1, first.sum(axis=0)[:, None] + second.sum(axis=0)[None])
