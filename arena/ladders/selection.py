"""Choosing rungs: the cheapest path from the foot of the ladder to its top, in steps that games can measure."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit

from zero.arena.rating.fit import ELO, Z95
from zero.registry.records import RATED_SIMS

MAX_GAP = 249  # Elo; rounding the ratings may add one
_MIN_GAP = 60
_MOST_SLACK = 40  # Elo; the most by which an uncertain gap must stay inside both limits
_NEAR_THE_TOP = 75  # Elo; a candidate with a deep search must gain this much to be worth the top rung
_EACH_RUNG, _SAME_RUN, _TOO_WIDE = 0.3, 1.0, 20  # penalties, in units of the cost of calibrating one link


def games_needed(gap: np.ndarray | float, precision: float) -> np.ndarray:
    """The games that it takes to measure `gap` within `precision` Elo."""
    chance = expit(np.clip(gap, -MAX_GAP, MAX_GAP) / ELO)
    return (Z95 * ELO / precision) ** 2 / (chance * (1 - chance))


def games_left(gap: np.ndarray, margin: np.ndarray, precision: float) -> np.ndarray:
    return games_needed(gap, precision) * (1 - (precision / np.maximum(margin, precision)) ** 2)


def choose_rungs(
    elo: np.ndarray, margins: np.ndarray, foot: int, sims: np.ndarray, runs: np.ndarray, precision: float
) -> list[int]:
    """The indices of the rungs, from `foot` up. `margins` [candidates, candidates] are the margins of the gaps.

    A step costs the games that it still needs, so a path that is partly calibrated stays the cheapest. Search makes
    games dearer, for the ladder's users too. Neighbours from one of the `runs` would share their blind spots.
    """
    gap = elo[None] - elo[:, None]
    slack = np.clip(margins - precision, 0, _MOST_SLACK)
    price = np.sqrt(2 + sims)[None] + np.sqrt(2 + sims)[:, None]
    penalty = _EACH_RUNG + _SAME_RUN * (runs[None] == runs[:, None])
    penalty += (np.clip(gap + slack - MAX_GAP, 0, None) / _MOST_SLACK * 2) ** 2
    penalty += (gap > MAX_GAP) * _TOO_WIDE * price.max() / price
    cost = price * (games_left(gap, margins, precision) / games_needed(0, precision) + penalty)
    distance, before = dijkstra(cost * (gap - slack >= _MIN_GAP), indices=foot, return_predecessors=True)
    reached = np.where(np.isfinite(distance), elo, -np.inf)
    tops = np.flatnonzero(reached >= max(reached.max() - _NEAR_THE_TOP, reached[sims <= RATED_SIMS].max()))
    path = [int(tops[distance[tops].argmin()])]
    while path[-1] != foot:
        path.append(int(before[path[-1]]))
    return path[::-1]
