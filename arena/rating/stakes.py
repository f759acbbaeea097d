"""Stakes. Where payoffs vary in size, as in poker, a score follows the payoff and not the finishing order."""

import numpy as np


def stake_of(returns: np.ndarray) -> float | None:
    """The widest gap between two seats in these games [games, seats]. None if only finishing order pays.

    That is so if each seat's lead on the mean is proportional to the seats that it beats, less those that beat it.
    Scores by finishing order then follow the payoff already.
    """
    gaps = returns[:, :, None] - returns[:, None]
    leads, places = gaps.sum(axis=2), np.sign(gaps).sum(axis=2)
    if not places.any():
        return None
    multiple = (leads * places).sum() / np.square(places).sum()
    return None if np.allclose(leads, multiple * places, rtol=1e-4, atol=1e-4 * multiple) else float(gaps.max())
