"""The Network interface: a stateless Equinox module from one observation to move logits and values."""

import math
from abc import abstractmethod
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from zero.games.game import Game, State


class Prediction(NamedTuple):
    logits: Array  # [moves]
    values: Array  # [seats], the expected returns: the mover's first, then those of the seats after it
    owners: Array | None = None  # [cells], logits that the mover ends up holding each cell


class Network(eqx.Module):
    @abstractmethod
    def __call__(self, observation: Array) -> Prediction: ...

    def on_batch(self, observations: Array) -> Prediction:
        """Override this where another layout than batch first is faster."""
        return jax.vmap(self)(observations)


def predict(game: Game, network: Network, observations: Array, dtype: Any = jnp.float32) -> Prediction:
    """The network on a batch, computed in `dtype`. Results are float32, and values are on the scale of returns."""
    raw = jax.tree.map(lambda weights: weights.astype(dtype), network).on_batch(observations.astype(dtype))
    logits, values, owners = jax.tree.map(lambda x: x.astype(jnp.float32), raw)
    if game.zero_sum and game.seats == 2:  # with more, what adds up to 0 here would not once it is squashed
        values -= values.mean(axis=-1, keepdims=True)
    unbounded = math.isinf(game.max_return)
    return Prediction(logits, jnp.sinh(values) if unbounded else game.max_return * jnp.tanh(values), owners)


def squashed(game: Game, returns: Array) -> Array:
    """Returns on a scale near 1, where errors can be compared whatever the game pays."""
    return jnp.arcsinh(returns) if math.isinf(game.max_return) else returns / game.max_return


def evaluate(game: Game, network: Network, states: State, dtype: Any = jnp.float32) -> Prediction:
    return predict(game, network, jax.vmap(game.observe)(states), dtype)
