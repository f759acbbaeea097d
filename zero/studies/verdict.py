"""Which variant is best, if the data can tell. A seed is the unit of evidence, however many games it has played."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

ALPHA = 0.05
MOST_SEEDS = 100  # a forecast of more says only that the variants are close
GAMES = (128, 320, 640)  # for each run: at first, and then while `needs_games` names its variant
_POWER = 0.8
_MOSTLY_SEEDS = 0.25  # if games make less of the variance than this, more of them would tell little


class Seeds(NamedTuple):
    """The ratings of one variant's seeds."""

    ratings: Sequence[float]
    noise: float  # the sampling variance of one rating, from its games alone


class Lead(NamedTuple):
    """The leader's lead on another variant. The margins of all leads hold simultaneously, with 95% confidence."""

    variant: int
    lead: float
    margin: float

    @property
    def is_shown(self) -> bool:
        return self.lead > self.margin


class Ranking(NamedTuple):
    leader: int
    leads: list[Lead]  # the least sure first
    more_seeds: int | None  # for each variant, to show the leads as they stand; None if that takes over MOST_SEEDS
    needs_games: list[int]  # the variants that could still be best, if their ratings are rough enough to matter

    @property
    def is_decided(self) -> bool:
        return all(each.is_shown for each in self.leads)


def alpha_for(seeds: np.ndarray) -> np.ndarray:
    """The chance of a false winner that a verdict on so many seeds may take (alpha spending).

    Over all numbers of seeds it adds up to ALPHA, so the promise holds however often seeds are added.
    """
    return ALPHA * np.where(seeds < 3, 0.1, 2.7 / (seeds * (seeds + 1)))


def margins(variants: Sequence[Seeds]) -> list[float]:
    """The margin of each variant's mean, Bonferroni-corrected so that the highest mean keeps its 95% coverage."""
    counts = np.array([len(each.ratings) for each in variants])
    return _margin(_variances(variants) / counts, (counts - 1).sum(), ALPHA / len(variants)).tolist()


def rank(variants: Sequence[Seeds]) -> Ranking:
    means, variances = np.array([np.mean(each.ratings) for each in variants]), _variances(variants)
    counts, leader = np.array([len(each.ratings) for each in variants]), int(means.argmax())
    others = [each for each in range(len(variants)) if each != leader]
    gaps = means[leader] - means[others]
    seeds = counts[None] + np.arange(MOST_SEEDS + 1)[:, None]  # [how many more, variants]
    freedom = (seeds - 1).sum(axis=1, keepdims=True)
    of_gaps = variances[leader] / seeds[:, [leader]] + variances[others] / seeds[:, others]
    of_leads = _margin(of_gaps, freedom, alpha_for(seeds.min(axis=1, keepdims=True)) / max(1, len(others)))
    would_show = (gaps > of_leads + stdtrit(freedom, _POWER) * np.sqrt(of_gaps)).all(axis=1)
    leads = sorted(map(Lead, others, gaps.tolist(), of_leads[0].tolist()), key=lambda each: (each.is_shown, each.lead))
    more = next((n for n in range(1, MOST_SEEDS + 1) if would_show[n]), None)
    contenders = [each.variant for each in leads if not each.is_shown]
    contenders += [leader] * bool(contenders)
    rough = [each for each in contenders if variants[each].noise > _MOSTLY_SEEDS * variances[each]]
    return Ranking(leader, leads, more, rough)


def _variances(variants: Sequence[Seeds]) -> np.ndarray:
    """The variance of one seed's rating, for each variant.

    A few seeds often agree by luck, so it is at least the pooled variance, and at least the noise of the games.
    """
    squares = np.array([np.var(each.ratings) * len(each.ratings) for each in variants])
    freedom = np.array([len(each.ratings) - 1 for each in variants])
    own, pooled = squares / freedom.clip(min=1), squares.sum() / max(1, freedom.sum())
    return np.maximum(own.clip(min=pooled), [each.noise for each in variants])


def _margin(variance: np.ndarray, freedom: np.ndarray, alpha: np.ndarray | float) -> np.ndarray:
    """The half-width of Student's t interval. With one seed each the variance is unknown, so it is infinite."""
    return np.where(freedom > 0, stdtrit(freedom, 1 - alpha / 2) * np.sqrt(variance), math.inf)
