"""MuZero's three networks ("Mastering Atari, Go, chess and shogi by planning with a learned
model", Schrittwieser et al., 2020)."""

from typing import ClassVar, NamedTuple, final

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import relu, softmax

from zero.games.game import Game
from zero.networks.categorical import Support
from zero.networks.layers import Flatten, Linear, dense_blocks, residual_stack
from zero.networks.network import Network, Prediction
from zero.storage.array_names import stored_as


class DynamicsOutput(NamedTuple):
    hidden: Array  # [channels]
    rewards: Array  # [seats, points], logits; the mover's first
    turn: Array  # [seats], logits of how many seats on the next mover sits, where 0 is an extra turn


@final
@stored_as(flatten="eyes", representation_blocks="seeing", dynamics_blocks="moving", prediction_layer="judging")
class MuZeroNetwork(Network):
    """Representation, dynamics and prediction. Calling it on an observation runs representation, then prediction."""

    flatten: Flatten
    stem: Linear
    representation_blocks: list[tuple[Linear, Linear]]
    moves: Array  # [moves, channels], what each adds to the hidden state
    dynamics_blocks: list[tuple[Linear, Linear]]
    rewards: Linear
    turn: Linear
    prediction_layer: Linear
    policy: Linear
    values: Linear
    support: Support = eqx.field(static=True)

    output_layers: ClassVar = ("rewards", "turn", "policy", "values")

    def __init__(self, game: Game, blocks: int, channels: int, key: Array, convolve: bool = False) -> None:
        keys = iter(jax.random.split(key, 10))
        self.support = Support.of(game)
        self.flatten = Flatten(game, convolve, next(keys))
        self.stem = Linear(self.flatten.outputs, channels, next(keys), 0.5)
        self.representation_blocks = dense_blocks(blocks, channels, iter(jax.random.split(next(keys), 2 * blocks)))
        self.moves = 0.5 * jax.random.normal(next(keys), (game.num_moves, channels))
        dynamics_keys = iter(jax.random.split(next(keys), 2 * blocks + 2))
        self.dynamics_blocks = dense_blocks(max(1, blocks), channels, dynamics_keys)
        self.prediction_layer = Linear(channels, channels, next(keys))
        self.policy = Linear(channels, game.num_moves, next(keys), 0.05)
        # These start at 0, since a stray probability at a far point of the support would be a large return.
        self.rewards, self.values = (Linear(channels, game.seats * self.support.points, key, 0) for _ in range(2))
        self.turn = Linear(channels, game.seats, key, 0)

    def represent(self, observation: Array) -> Array:
        return _normalised(residual_stack(self.representation_blocks, self.stem(self.flatten(observation))))

    def dynamics(self, hidden: Array, move: Array) -> DynamicsOutput:
        x = residual_stack(self.dynamics_blocks, hidden + self.moves[move])
        rewards = self.rewards(relu(x)).reshape(-1, self.support.points)
        return DynamicsOutput(_normalised(x), rewards, self.turn(relu(x)))

    def prediction_logits(self, hidden: Array) -> tuple[Array, Array]:
        """Logits of the moves, and of each seat's return [seats, points], the mover's first."""
        x = relu(self.prediction_layer(hidden))
        return self.policy(x), self.values(x).reshape(-1, self.support.points)

    def predict(self, hidden: Array) -> Prediction:
        logits, values = self.prediction_logits(hidden)
        return Prediction(logits, self.support.decode(softmax(values)))

    def __call__(self, observation: Array) -> Prediction:
        return self.predict(self.represent(observation))

    def as_returns(self, game: Game, values: Array) -> Array:
        return values


def _normalised(x: Array) -> Array:
    """RMS normalisation. Without it, the hidden state could grow at each step, far from what training has seen."""
    return x * lax.rsqrt(jnp.square(x).mean() + 1e-6)
