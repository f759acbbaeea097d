"""Weight averaging (Polyak and Juditsky, 1992).

At a high learning rate, the weights jump about a good point. Their moving average lies much closer to it, so it makes
better targets in self-play, and better checkpoints.
"""

from typing import NamedTuple

import jax.numpy as jnp
import optax
from jax import Array

from zero.networks.network import Network

_SHARE_OF_UPDATES = 0.02  # a young network changes fast, and a longer average would lag behind it


class Iterate(NamedTuple):
    """The weights that the optimiser moves."""

    network: Network
    updates: Array  # since the average began


def updated_average(average: Network, iterate: Iterate, most_updates: int) -> Network:
    horizon = jnp.clip(_SHARE_OF_UPDATES * iterate.updates.astype(jnp.float32), 1, most_updates)
    return optax.incremental_update(iterate.network, average, 1 / horizon)
