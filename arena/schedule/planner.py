"""Choosing the pairings whose games would tell the most."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from zero.arena.rating.fit import ELO, Estimate, Evidence, Games, Link, estimate

_VAGUE_ELO = 5000
_WEIGHTS = np.array([1, 4, 1]) / 6


def rough_estimate(games: Games, players: int, anchor: int, links: Sequence[Link]) -> Estimate:
    """A finite guess for everybody, played or not. It steers the schedule and is never shown."""
    vague = [Link(anchor, player, _VAGUE_ELO) for player in range(players) if player != anchor]
    return estimate(Evidence.of(games), players, anchor, [*links, *vague])


class Planner:
    """Greedy design: each pick is the pairing that most lowers the variance of the players in `focus`.

    Both their distance from the anchor and their distances from each other count. A weak link far down the chain of
    checkpoints blurs everyone above it, so links to older checkpoints and to anchors get picked when they matter.
    """

    def __init__(self, guess: Estimate, focus: Sequence[int], among_themselves: float, widest: np.ndarray) -> None:
        """No gap is taken to be wider than `widest` [players, players], in log-odds."""
        self._covariance = guess.covariance / ELO**2
        # Three gaps for each pairing stand for its uncertainty (Gauss-Hermite quadrature).
        deviation = np.sqrt(3 * _of_differences(self._covariance).clip(min=0))
        gap = (guess.elo[:, None] - guess.elo[None]) / ELO
        self._chances = expit(np.stack([gap - deviation, gap, gap + deviation]).clip(-widest, widest))
        self._focus = list(focus)
        self._aim = (1 + among_themselves) * np.eye(len(focus)) - among_themselves / len(focus)

    def pick(self, allowed: np.ndarray, games: int) -> tuple[int, int] | None:
        """The best pairing that the mask `allowed` offers. Later picks assume that its `games` get played."""
        if not allowed.any():
            return None
        covariance, chances = self._covariance, self._chances
        toward = covariance[:, self._focus]
        information = games * chances * (1 - chances)
        shrink = np.tensordot(_WEIGHTS, information / (1 + information * _of_differences(covariance)), 1)
        # A sweep gives only a bound. Variances alone would favour long shots, which mostly end in one.
        contested = np.tensordot(_WEIGHTS, 1 - chances ** max(games, 8) - (1 - chances) ** max(games, 8), 1)
        gain = np.where(allowed, contested**3 * shrink * _of_differences(toward @ self._aim @ toward.T), -np.inf)
        a, b = np.unravel_index(gain.argmax(), gain.shape)
        moved = covariance[a] - covariance[b]
        self._covariance = covariance - shrink[a, b] * np.outer(moved, moved)
        return int(a), int(b)


def _of_differences(matrix: np.ndarray) -> np.ndarray:
    """The quadratic form of `matrix` at each difference of two unit vectors."""
    return matrix.diagonal()[:, None] + matrix.diagonal()[None] - 2 * matrix
