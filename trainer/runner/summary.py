"""What the host learns of the moves that devices have played: one small array."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from zero.games.batch import raise_failure
from zero.games.game import Game
from zero.games.not_finite import explain_not_finite
from zero.runtime.devices import AXIS
from zero.trainer.runner import Played
from zero.trainer.selfplay import Transition

_FLAWS = (None, "An observation", "A reward")  # the first is a value, whose cause lies somewhere in the search


def summarise(weights: Any, played: Transition) -> Array:
    """On each device. The result is [parts, moves, slots], with the slots of all devices."""
    parts = (played.move, played.done, played.capped, played.rewards[..., 0], _flaws(weights, played))
    return lax.all_gather(jnp.stack([each.astype(jnp.float32) for each in parts]), AXIS, axis=2, tiled=True)


def checked_play(game: Game, summary: Array | np.ndarray) -> Played:
    """Raises what has gone wrong in the game."""
    moves, done, capped, rewards, flaws = np.asarray(summary)
    raise_failure(game)
    if flaws.any():
        raise explain_not_finite(game, _FLAWS[int(flaws.max()) - 1])
    return Played(moves, done > 0, capped > 0, rewards)


def _flaws(weights: Any, played: Transition) -> Array:
    """For each move, which of _FLAWS was not finite, from 1. Weights that have diverged are no fault of the game."""
    flaws = jnp.zeros(played.move.shape, jnp.int32)
    for number, part in enumerate((played.values, played.observation, played.rewards), 1):
        if part is not None and jnp.issubdtype(part.dtype, jnp.floating):
            flaws = jnp.where(jnp.isfinite(part).reshape(*flaws.shape, -1).all(axis=-1), flaws, number)
    return jnp.where(jnp.stack([jnp.isfinite(each).all() for each in jax.tree.leaves(weights)]).all(), flaws, 0)
