"""An ensemble of small networks that each predict a move's reward, fitted by the Bradley-Terry likelihood.

It is given observations and moves alone. Nothing here can read the task's own rewards.
"""

import math
from typing import Any, NamedTuple, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from zero.games.game import Game
from zero.networks.layers import Linear
from zero.networks.network import as_input
from zero.runtime.devices import in_full_precision

_CHANNELS, _LEARNING_RATE, _WEIGHT_DECAY = 64, 0.001, 0.01
_SLIPS = 0.05  # the chance that a judge answers at random


class Steps(NamedTuple):
    """Of clips. The arrays start with [..., moves]."""

    observations: Any
    moves: Any
    mask: Any  # false past a clip's end

    @staticmethod
    def of(clips: np.ndarray) -> "Steps":
        mask = np.arange(clips["moves"].shape[-1]) < clips["length"][..., None]
        return Steps(clips["observations"], clips["moves"], mask)


@final
class RewardNetwork(eqx.Module):
    stem: Linear
    moves: Array  # [moves, channels], what each adds to the first layer
    hidden: Linear
    head: Linear

    def __init__(self, game: Game, key: Array) -> None:
        keys = jax.random.split(key, 4)
        self.stem = Linear(game.observation_spec.size, _CHANNELS, keys[0], 0.5)
        self.moves = 0.1 * jax.random.normal(keys[1], (game.num_moves, _CHANNELS))
        self.hidden, self.head = Linear(_CHANNELS, _CHANNELS, keys[2]), Linear(_CHANNELS, 1, keys[3], 0.1)

    def __call__(self, features: Array, moves: Array) -> Array:
        return self.head(jax.nn.relu(self.hidden(jax.nn.relu(self.stem(features) + self.moves[moves]))))[..., 0]


class Scale(NamedTuple):
    """Of each member's predictions on recent play: [members]. Preferences say nothing of either."""

    centre: Any
    spread: Any  # infinite until it has learned something, which makes every reward 0


class RewardState(NamedTuple):
    networks: RewardNetwork  # its arrays start with [members]
    optimiser: Any
    updates: Array
    scale: Scale


def reward_unit(game: Game) -> float:
    """The deviation of a learned reward. Where values have a bound, a return must stay within that."""
    horizon = min(game.max_plies, 1 / (1 - game.discount + 1e-9))
    return 1 if math.isinf(game.max_return) else game.max_return / (2 * horizon)


@final
class RewardModel:
    def __init__(self, game: Game, members: int) -> None:
        self._game, self.members = game, members
        self._optimiser = optax.adamw(_LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
        functions = (self._init, self._update, self._predict, self._normalised)
        self.init, self.update, self.predict, self.normalised = (jax.jit(in_full_precision(each)) for each in functions)

    def _init(self, seed: Array) -> RewardState:
        keys = jax.random.split(jax.random.key(seed), self.members)
        networks = jax.vmap(lambda key: RewardNetwork(self._game, key))(keys)
        scale = Scale(jnp.zeros(self.members), jnp.full(self.members, jnp.inf, jnp.float32))
        return RewardState(networks, self._optimiser.init(networks), jnp.int32(0), scale)

    def _predict(self, networks: RewardNetwork, observations: Array, moves: Array) -> Array:
        """[members, ...]"""
        return jax.vmap(self._rewards, (0, None, None))(networks, observations, moves)

    def _normalised(self, networks: RewardNetwork, scale: Scale, observations: Array, moves: Array) -> Array:
        """The reward that the policy learns from: the mean over the members."""
        predicted = self._predict(networks, observations, moves)
        rewards = jax.vmap(lambda each, centre, spread: (each - centre) / spread)(predicted, *scale).mean(axis=0)
        return reward_unit(self._game) * rewards

    def _update(self, state: RewardState, pairs: Steps, preferences: Array) -> tuple[RewardState, Array]:
        """Each member has a batch of its own: `pairs` are [members, batch, 2, moves]."""

        def loss(network: RewardNetwork, pairs: Steps, preferences: Array) -> Array:
            totals = (self._rewards(network, pairs.observations, pairs.moves) * pairs.mask).sum(axis=-1)
            chance = _SLIPS / 2 + (1 - _SLIPS) * jax.nn.sigmoid(totals[:, 1] - totals[:, 0])
            return -(preferences * jnp.log(chance) + (1 - preferences) * jnp.log1p(-chance)).mean()

        losses, gradients = jax.vmap(jax.value_and_grad(loss))(state.networks, pairs, preferences)
        changes, optimiser = self._optimiser.update(gradients, state.optimiser, state.networks)
        networks = optax.apply_updates(state.networks, changes)
        return RewardState(networks, optimiser, state.updates + 1, state.scale), losses.mean()

    def _rewards(self, network: RewardNetwork, observations: Array, moves: Array) -> Array:
        return network(as_input(self._game, observations, jnp.float32).reshape(*moves.shape, -1), moves)
