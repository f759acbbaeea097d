"""The Network interface: a stateless Equinox module from one observation to move logits and values."""

import math
from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from zero.games.game import Game, State
from zero.recipes.encoded import EncodedGame

_CURVE = 4

AnyNetwork = TypeVar("AnyNetwork", bound="Network")


class Prediction(NamedTuple):
    logits: Array  # [moves]
    values: Array  # [seats], the expected returns: the mover's first, then those of the seats after it
    owners: Array | None = None  # [cells], logits that the mover ends up holding each cell
    next_legal: Array | None = None  # [cells, 2], logits that a legal move of the next position leaves or reaches each
    extra_logits: Array | None = None  # [2, cells or columns], of the next move's policy and of a softer one of this


class Network(eqx.Module):
    """An architecture is a subclass in any file of this package, with a `kind` and the constructor
    `(game, blocks, channels, key)`. Stored agents name it, so what it computes must never change."""

    kind: ClassVar[str]  # its name in recipes and in `--set network=`
    can_grow: ClassVar[bool] = False  # it has the layout that `widening` needs
    output_layers: ClassVar[tuple[str, ...]] = ()  # the fields that always compute in float32

    @staticmethod
    def why_unsuitable(game: Game) -> str | None:
        """Completes "network = KIND is ...", if it cannot play this game."""
        is_board = game.observation_spec.ndim > 1
        return None if is_board else f"for boards, and {game.name} shows a list of features. Try dense."

    @abstractmethod
    def __call__(self, observation: Array) -> Prediction: ...

    def on_batch(self, observations: Array) -> Prediction:
        """Override this where another layout than batch first is faster."""
        return jax.vmap(self)(observations)

    def as_returns(self, game: Game, values: Array) -> Array:
        """Maps a batch of the network's raw values to the scale of returns."""
        if game.zero_sum and game.seats == 2:  # with more, what adds up to 0 here would not once it is squashed
            values -= values.mean(axis=-1, keepdims=True)
        if math.isinf(game.max_return):  # a square reaches large returns soon; an exponential lets bootstraps explode
            return values * (1 + _CURVE * jnp.abs(values))
        return game.max_return * jnp.tanh(values)


def predict(game: Game, network: Network, observations: Array, dtype: Any = jnp.float32) -> Prediction:
    """The network on a batch, computed in `dtype`. Results are float32, and values are on the scale of returns."""
    raw = cast_to(dtype, network).on_batch(as_input(game, observations, dtype))
    found = jax.tree.map(lambda x: x.astype(jnp.float32), raw)
    return found._replace(values=network.as_returns(game, found.values))


def cast_to(dtype: Any, network: AnyNetwork) -> AnyNetwork:
    """All but its output layers. Logits can pass 32, where the steps of bfloat16 are 0.25 and change the best move."""
    kept = network.output_layers
    return jax.tree.map_with_path(lambda path, x: x if path[0].name in kept else x.astype(dtype), network)


def as_input(game: Game, observations: Array, dtype: Any) -> Array:
    return observations.astype(dtype) / 255 if game.pixels else observations.astype(dtype)


def squashed(game: Game, returns: Array) -> Array:
    """Returns on a scale near 1, where errors can be compared whatever the game pays."""
    return jnp.arcsinh(returns) if math.isinf(game.max_return) else returns / game.max_return


def return_unit(game: Game, returns: Array) -> Array | float:
    """The scale of value errors, for a batch of returns. Unlike squashing, scaling keeps the mean the best guess."""
    return jax.lax.stop_gradient(jnp.sqrt(1 + returns.var())) if math.isinf(game.max_return) else game.max_return


def value_error(game: Game, values: Array, returns: Array) -> Array:
    return jnp.square((values - returns) / return_unit(game, returns))


def evaluate(game: EncodedGame, network: Network, states: State, dtype: Any = jnp.float32) -> Prediction:
    found = predict(game, network, jax.vmap(game.observe)(states), dtype)
    return found._replace(values=jax.vmap(game.tactics.adjust_values)(states, found.values, found.owners))
