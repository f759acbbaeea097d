"""Where search stops: at the end of a game, and at a position whose value the tactics prove. Every search asks here."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.games.batch import is_truncated
from zero.games.game import State
from zero.recipes.encoded import EncodedGame


class LeafValues(NamedTuple):
    values: Array  # [batch, seats], the returns still to come, the mover's first
    is_terminal: Array  # [batch] bool: search must not look past the position


def leaf_values(game: EncodedGame, states: State, predicted: Array) -> LeafValues:
    """The network's `predicted` values, replaced by exact ones wherever those are known.

    A finished game has nothing more to pay. An episode that a time limit has truncated keeps the prediction, since it
    could have gone on. A proof gives only the mover's return: in a zero-sum game, the other seats share the difference.
    """
    values, is_proven = predicted, jnp.zeros_like(states.done)
    if game.uses_proven_values and not math.isinf(game.max_return):
        proven = game.max_return * jax.vmap(game.tactics.proven_value)(states)[:, None]
        is_proven, others = (proven[:, 0] != 0) & ~states.done, predicted[:, 1:]
        if game.zero_sum and game.seats > 1:
            others = others - others.mean(axis=1, keepdims=True) - proven / (game.seats - 1)
        values = jnp.where(is_proven[:, None], jnp.concatenate([proven, others], axis=1), predicted)
    is_over = states.done & ~is_truncated(game, jax.vmap(game.capped)(states))
    return LeafValues(jnp.where(is_over[:, None], 0, values), states.done | is_proven)
