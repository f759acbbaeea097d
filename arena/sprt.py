"""A sequential probability ratio test (SPRT) on samples of games.

Looking at an ordinary interval again and again would find false differences.
"""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.optimize import brentq

Decision = Literal["stronger", "weaker", "close"]

_ALPHA = 0.025  # each way
_BETA = 0.05
_ACCEPT = math.log((1 - _BETA) / _ALPHA)
_REJECT = math.log(_BETA / (1 - _ALPHA))


def log_likelihood_ratio(
    counts: Sequence[float] | np.ndarray, elo0: float, elo1: float, scores: np.ndarray | None = None
) -> float:
    """The log-likelihood ratio of a lead of `elo1` to a lead of `elo0`.

    `counts` is a histogram of sample scores, from all losses to all wins: five bins for a pair of games.
    `scores` are the bins' values, rising from 0 to 1, if they are not evenly spaced.
    """
    seen = np.maximum(counts, 1e-3)  # an outcome that has not happened yet still can
    scores = np.linspace(0, 1, len(seen)) if scores is None else scores
    return _best_log_likelihood(seen, scores, elo1) - _best_log_likelihood(seen, scores, elo0)


def decide(counts: Sequence[float] | np.ndarray, margin: float, scores: np.ndarray | None = None) -> Decision | None:
    """Two one-sided tests, of equality against a lead of `margin` Elo either way. None means: play on."""
    ahead, behind = (log_likelihood_ratio(counts, 0, lead, scores) for lead in (margin, -margin))
    if max(ahead, behind) >= _ACCEPT:
        return "stronger" if ahead > behind else "weaker"
    return "close" if max(ahead, behind) <= _REJECT else None


def decide_on_payoff(leads: np.ndarray, bound: float, margin: float) -> Decision | None:
    """`decide` for each sample's lead in payoff. `bound` limits the size of every lead and of `margin`."""
    values, counts = np.unique(np.concatenate([leads, [-bound, bound]]), return_counts=True)
    counts[[0, -1]] -= 1
    return decide(counts, 400 * math.log10((bound + margin) / (bound - margin)), (1 + values / bound) / 2)


def _best_log_likelihood(counts: np.ndarray, scores: np.ndarray, elo: float) -> float:
    """The maximum log-likelihood, up to a constant, over distributions with the mean score that `elo` implies."""
    excess = scores - 1 / (1 + 10 ** (-elo / 400))
    inside = 1 - 1e-13
    # The maximiser is the observed shares divided by (1 + tilt * excess), for the tilt that gives it that mean.
    tilt = brentq(lambda t: counts @ (excess / (1 + t * excess)), -inside / excess[-1], -inside / excess[0], xtol=1e-14)
    return float(-counts @ np.log1p(tilt * excess))
