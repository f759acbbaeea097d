"""Learning-curve extrapolation: a posterior over a run's future strength, given its ratings so far.

Strength rises with the logarithm of training time. It may begin with a steep phase, and it may end on a plateau. In
between, the slope slowly falls, and wanders at random. Many such curves are drawn, each is fitted to the ratings, and
each is weighted by how well it fits (importance sampling).
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from zero.arena.rating.fit import Z95
from zero.registry.records import Rating

HORIZON = 20  # how far a forecast looks, as a multiple of the training so far
QUANTILES = (0.1, 0.5, 0.9)

_CURVES = 4000
_DEGREES_OF_FREEDOM = 3  # of Student's t: heavy tails, since some runs stop learning
_BEND = 0.15  # how gradually a phase ends, in units of log time
_STEP, _PAST_STEPS, _FUTURE_STEPS = np.log(HORIZON) / 12, 14, 12
_LOG_TIME = _STEP * np.arange(-_PAST_STEPS, _FUTURE_STEPS + 1)  # 0 is now

# The prior. One unit of log time multiplies the training by e.
_SLOPE = 125  # the typical gain in Elo per unit, between the steep phase and any plateau
_SLOPE_SPREAD = 0.25  # the scale of the log slope among runs, which follows Student's t
_STEEPEST = 2.3  # how much higher the log slope can be in the steep phase
_LATEST_BEND = 1.0  # how many units ahead the steep phase can end
_PLATEAU_SHARE = 0.2  # the share of runs that level off at some time up to the HORIZON
_DECAY, _DECAY_SPREAD = 0.05, 0.05  # the mean and deviation of the log slope's fall per unit
_WANDER = 0.08  # the deviation that the log slope's random walk gains per unit
_JITTER = 25  # Elo; how far a checkpoint's true strength is from the smooth curve
_RATING_ERROR = 30  # Elo; the error of a future rating, which counts because a target is reached by the rating


class CurvePosterior:
    """Weighted learning curves. Times are multiples of the training so far. Each method returns the QUANTILES."""

    horizon = HORIZON

    def __init__(self, times: Sequence[float], ratings: Sequence[Rating]) -> None:
        shapes, steepness, draws = _sample()
        x, y = _at(shapes, np.log(times)), np.array([each.value for each in ratings])  # x is [curves, ratings]
        weights = 1 / np.array([(each.margin / Z95) ** 2 + _JITTER**2 for each in ratings])
        mean_x, mean_y = x @ weights / weights.sum(), y @ weights / weights.sum()
        x, y = x - mean_x[:, None], y - mean_y
        # Each curve's slope is drawn from its least-squares fit, folded over to be positive.
        precision = x**2 @ weights
        fitted = x @ (weights * y) / precision
        slope = np.abs(fitted + draws[0] / np.sqrt(precision))
        log_proposal = np.logaddexp(*(-precision * (slope - each) ** 2 / 2 for each in (fitted, -fitted)))
        t_score = (np.log(slope / _SLOPE) - steepness) / _SLOPE_SPREAD
        log_prior = -(_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(t_score**2 / _DEGREES_OF_FREEDOM) - np.log(slope)
        log_likelihood = -((y - slope[:, None] * x) ** 2) @ weights / 2
        log_weight = log_likelihood + log_prior - log_proposal - np.log(precision) / 2
        self._weights = np.exp(log_weight - log_weight.max())
        self._level = mean_y - slope * mean_x + draws[1] * np.sqrt(1 / weights.sum() + _JITTER**2 + _RATING_ERROR**2)
        self._gains = slope[:, None] * shapes[:, _PAST_STEPS:]  # [curves, future steps + 1]

    def elo_at(self, time: float) -> list[float]:
        return self._quantiles(self._level + self._gain_by(time))

    def gain_by(self, time: float) -> list[float]:
        return self._quantiles(self._gain_by(time))

    def time_to(self, elo: float) -> list[float]:
        """The time to reach `elo`, which is infinite beyond the HORIZON.

        No checkpoint has reached `elo` yet, so a curve that is already above it is mirrored below it.
        """
        gap = np.abs(elo - self._level)[:, None]
        steps = ((gap - self._gains[:, :-1]) / np.diff(self._gains)).clip(0, 1).sum(axis=1)
        return self._quantiles(np.where(steps < _FUTURE_STEPS, np.exp(_STEP * steps), np.inf))

    def _gain_by(self, time: float) -> np.ndarray:
        return _at(self._gains, np.log([time]), _LOG_TIME[_PAST_STEPS:])[:, 0]

    def _quantiles(self, values: np.ndarray) -> list[float]:
        order = values.argsort()
        shares = self._weights[order].cumsum() / self._weights.sum()
        return values[order[shares.searchsorted(QUANTILES)]].tolist()


@cache
def _sample() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw from the prior.

    Returns curves [curves, _LOG_TIME] that are now at 0 with a slope of 1; the part of the present log slope that is
    owed to a steep phase or a plateau [curves]; and standard normal draws [2, curves].
    """
    rng = np.random.default_rng(0)  # the same ratings always give the same forecast
    decay = rng.normal(_DECAY, _DECAY_SPREAD, (_CURVES, 1))
    log_slope = rng.normal(-decay * _STEP, _WANDER * np.sqrt(_STEP), (_CURVES, len(_LOG_TIME))).cumsum(axis=1)
    bends, plateaus = (rng.uniform(_LOG_TIME[0], last, (_CURVES, 1)) for last in (_LATEST_BEND, _LOG_TIME[-1]))
    heights = rng.uniform(-_STEEPEST / 2, _STEEPEST, (_CURVES, 1)).clip(min=0)  # a third have no such phase
    drops = rng.uniform(1, 3, (_CURVES, 1)) * (rng.random((_CURVES, 1)) < _PLATEAU_SHARE)
    steepness = heights * (1 - _sigmoid(bends)) - drops * _sigmoid(plateaus)
    log_slope += steepness
    shapes = np.exp(log_slope - log_slope[:, [_PAST_STEPS]]).cumsum(axis=1) * _STEP
    return shapes - shapes[:, [_PAST_STEPS]], steepness[:, _PAST_STEPS], rng.normal(size=(2, _CURVES))


def _sigmoid(log_times: np.ndarray) -> np.ndarray:
    """A sigmoid [curves, _LOG_TIME] that goes from 0 before each time to 1 after it."""
    return 1 / (1 + np.exp((log_times - _LOG_TIME) / _BEND))


def _at(curves: np.ndarray, log_times: np.ndarray, grid: np.ndarray = _LOG_TIME) -> np.ndarray:
    """The curves' values [curves, log_times], interpolated linearly between the points of the grid."""
    return curves @ np.array([np.interp(log_times, grid, each) for each in np.eye(len(grid))])
