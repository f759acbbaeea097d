"""A network of one's own.

zero train tictactoe --set network=examples/my_net.py:MyNet
"""

import equinox as eqx
import jax
from jax import Array

from zero.games.game import Game


class MyNet(eqx.Module):
    body: eqx.nn.MLP
    policy: eqx.nn.Linear
    value: eqx.nn.Linear

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        keys = jax.random.split(key, 3)
        self.body = eqx.nn.MLP(game.observation_spec.size, channels, channels, blocks, key=keys[0])
        self.policy = eqx.nn.Linear(channels, game.num_moves, key=keys[1])
        self.value = eqx.nn.Linear(channels, game.seats, key=keys[2])

    def __call__(self, observation: Array) -> tuple[Array, Array]:
        features = jax.nn.relu(self.body(observation.ravel()))
        return self.policy(features), self.value(features)
