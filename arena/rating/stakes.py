"""Scores from returns. Where results have sizes, as in poker, a score follows the payoff and not who came first."""

import numpy as np


def stake_of(returns: np.ndarray) -> float | None:
    """The widest gap between two seats in these games [games, seats]. None if they pay only by the finishing order.

    They do if each seat's lead on the mean is the same multiple of the seats that it beats, less those that beat it.
    Scores by finishing order then follow the payoff already.
    """
    gaps = returns[:, :, None] - returns[:, None]
    leads, places = gaps.sum(axis=2), np.sign(gaps).sum(axis=2)
    if not places.any():
        return None
    multiple = (leads * places).sum() / np.square(places).sum()
    return None if np.allclose(leads, multiple * places, rtol=1e-4, atol=1e-4 * multiple) else float(gaps.max())


def scores_of(gaps: np.ndarray, stake: float | None) -> np.ndarray:
    """From 0 to 1, for a seat whose return is so far above another's. Only a ladder's stake can be exceeded."""
    return (1 + (np.sign(gaps) if stake is None else (gaps / stake).clip(-1, 1))) / 2
