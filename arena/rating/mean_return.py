"""Strength in a single-player game: the mean return, with a 95% interval."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import stdtrit

from zero.registry.records import Outcome, Rating


def mean_returns(outcomes: Sequence[Outcome], players: Iterable[int], anchor: int) -> list[Rating]:
    """In the order of `players`. A seed that a player has met twice counts once."""
    played: dict[int, dict[int, float]] = {id_: {} for id_ in players}
    for each in outcomes:
        played[each.players[0]] |= dict.fromkeys(each.samples, each.returns[0])
    returns = {id_: np.array(list(by_sample.values())) for id_, by_sample in played.items()}
    baseline = float(returns[anchor].mean()) if len(returns[anchor]) else 0.0
    return [mean_of(own, baseline) for own in returns.values()]


def mean_of(returns: np.ndarray, baseline: float) -> Rating:
    """The mean with Student's t interval.

    The variance counts one extra game that ends at `baseline`, since a run of equal results does not show that a
    failure cannot happen. If all returns equal `baseline`, the extra game is max(1, |mean|) away.
    """
    if (count := len(returns)) < 2:
        return Rating(games=count, scale="return")
    mean = float(returns.mean())
    squares = np.square(returns - mean).sum() + (mean - baseline) ** 2
    squares = squares if np.ptp(np.append(returns, baseline)) > 1e-9 else max(1, abs(mean)) ** 2
    reach = float(stdtrit(count - 1, 0.975) * np.sqrt(squares / (count - 1) / count))
    return Rating(mean, mean - reach, mean + reach, count, "return")
