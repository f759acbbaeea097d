"""Choosing the most informative pairings. The priors here only steer the schedule, and enter no rating."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from zero.arena.rating.fit import ELO, Evidence, Link, estimate
from zero.arena.rating.rating_list import RatingList

_VAGUE_ELO = 5000
_CHECKPOINT_STEP, _ANCHOR_STEP, _DEVIATION = 150, 250, 250  # Elo
_TELLING_GAMES = 64  # of the top anchor, against its strongest opponents
_WEIGHTS = np.array([1, 4, 1]) / 6


class Planner:
    """Greedy design: each pick is the pairing that most lowers the variance of the players in `focus`.

    Distances from `origin` have weight 1, and those between the players `mutual_weight`. A weak link in the chain of
    checkpoints blurs everyone above it, so links to older checkpoints and to anchors get picked when they matter.
    """

    def __init__(
        self, rating_list: RatingList, anchors: Sequence[int], origin: int, focus: Sequence[int], mutual_weight: float
    ) -> None:
        index = rating_list.index
        numbers, root = [index[id_] for id_ in anchors], index[origin]
        # A vague prior gives every player a finite estimate, even one that has no games.
        vague = [Link(root, player, _VAGUE_ELO) for player in range(len(index)) if player != root]
        guess = estimate(Evidence.of(rating_list.games), len(index), root, _prior_links(rating_list, numbers) + vague)
        widest = _widest_gaps(rating_list, numbers[-1], guess.elo)
        self._covariance = guess.covariance / ELO**2
        # Three gaps for each pairing stand for its uncertainty (Gauss-Hermite quadrature).
        deviation = np.sqrt(3 * _of_differences(self._covariance).clip(min=0))
        gap = (guess.elo[:, None] - guess.elo[None]) / ELO
        self._chances = expit(np.stack([gap - deviation, gap, gap + deviation]).clip(-widest, widest))
        self._focus = [index[id_] for id_ in focus]
        self._objective = (1 + mutual_weight) * np.eye(len(focus)) - mutual_weight / len(focus)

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
        gain = np.where(allowed, contested**3 * shrink * _of_differences(toward @ self._objective @ toward.T), -np.inf)
        a, b = np.unravel_index(gain.argmax(), gain.shape)
        moved = covariance[a] - covariance[b]
        self._covariance = covariance - shrink[a, b] * np.outer(moved, moved)
        return int(a), int(b)


def _of_differences(matrix: np.ndarray) -> np.ndarray:
    """The quadratic form of `matrix` at each difference of two unit vectors."""
    return matrix.diagonal()[:, None] + matrix.diagonal()[None] - 2 * matrix


def _prior_links(rating_list: RatingList, anchors: Sequence[int]) -> list[Link]:
    """Priors: anchors and a run's checkpoints rise in order, and a run starts near the top anchor.

    The same weights are stronger with less weakening and more search.
    """
    same_weights: dict[int, list[int]] = {}  # weakest first
    ranks = {id_: (not each.is_weakened, each.is_timed, each.sims or 0) for id_, each in rating_list.players.items()}
    for id_, each in sorted(rating_list.players.items(), key=lambda item: ranks[item[0]]):
        if each.checkpoint_id:
            same_weights.setdefault(each.checkpoint_id, []).append(rating_list.index[id_])
    is_weakened, steps = [each.is_weakened for each in rating_list.players.values()], rating_list.links
    firsts = {link.a for link in steps} - {link.b for link in steps}
    firsts |= {group[0] for group in same_weights.values() if is_weakened[group[0]]}
    return [
        *(Link(anchors[0], rating_list.index[rung], 1, elo) for rung, elo in rating_list.rungs.items()),
        *(Link(anchors[-1], first) for first in firsts),
        *(Link(link.a, link.b, _DEVIATION, _CHECKPOINT_STEP) for link in steps),
        *(
            Link(a, b, _DEVIATION, _ANCHOR_STEP)
            for group in (anchors, *same_weights.values())
            for a, b in itertools.pairwise(group)
        ),
    ]


def _widest_gaps(rating_list: RatingList, top: int, elo: np.ndarray) -> np.ndarray:
    """[players, players]: the widest gap that the planner may assume, in log-odds.

    Wins over a run's own past overstate its lead on outsiders, and a schedule that trusted them would never find out.
    So a rated player is expected to beat the top anchor no more often than its strongest opponents did.
    """
    games = rating_list.games
    first = games.first == top
    met = np.flatnonzero(first != (games.second == top))
    met = met[np.argsort(elo[np.where(first, games.second, games.first)[met]])[-_TELLING_GAMES:]]
    taken = np.where(first, games.score, 1 - games.score)[met].sum()
    above = (elo > elo[top]) & np.array([rating.value is not None for rating in rating_list.ratings.values()])
    widest = np.full((len(elo), len(elo)), np.inf)
    if taken or len(met) < _TELLING_GAMES:
        widest[top, above] = widest[above, top] = abs(logit((taken + 0.5) / (len(met) + 1)))
    return widest
