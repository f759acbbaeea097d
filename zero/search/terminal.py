"""Where search stops: at the end of a game, and at a position whose value the tactics prove. Every search asks here."""

import math

import jax
import jax.numpy as jnp
from jax import Array

from zero.games.batch import is_truncated
from zero.games.game import State
from zero.recipes.encoded import EncodedGame


def leaf_values(game: EncodedGame, states: State, predicted: Array) -> tuple[Array, Array]:
    """The returns still to come ([batch, seats], the mover's first), and whether search must stop there ([batch]).

    Exact values replace the `predicted` ones where they are known. A truncated episode keeps the prediction, since it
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
    return jnp.where(is_over[:, None], 0, values), states.done | is_proven
