"""Networks whose residual blocks are dense layers."""

from typing import ClassVar, final

import jax
from jax import Array
from jax.nn import relu

from zero.games.game import Game
from zero.networks.layers import Flatten, Linear, dense_blocks, residual_stack
from zero.networks.network import Network, Prediction
from zero.storage.array_names import stored_as


class _DenseBlocks(Network):
    flatten: Flatten
    stem: Linear
    blocks: list[tuple[Linear, Linear]]
    policy: Linear
    value: Linear
    owners: Linear | None

    convolves: ClassVar[bool] = False
    can_grow: ClassVar = True
    output_layers: ClassVar = ("policy", "value", "owners")

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        keys = iter(jax.random.split(key, 2 * blocks + 5))
        self.flatten = Flatten(game, self.convolves, next(keys))
        self.stem = Linear(self.flatten.outputs, channels, next(keys), 0.5)
        self.blocks = dense_blocks(blocks, channels, keys)
        self.policy = Linear(channels, game.num_moves, next(keys), 0.05)
        self.value = Linear(channels, game.seats, next(keys), 0.05)
        self.owners = Linear(channels, game.cells, next(keys), 0.05) if game.has_owners else None

    def __call__(self, observation: Array) -> Prediction:
        x = relu(residual_stack(self.blocks, self.stem(self.flatten(observation))))
        return Prediction(self.policy(x), self.value(x), self.owners(x) if self.owners else None)


@final
@stored_as(flatten="eyes")
class DenseNet(_DenseBlocks):
    kind: ClassVar = "dense"

    @staticmethod
    def why_unsuitable(game: Game) -> None:
        return None


@final
@stored_as(flatten="eyes")
class ConvNet(_DenseBlocks):
    """A few convolutions come before the dense blocks, as in DQN."""

    kind: ClassVar = "conv"
    convolves: ClassVar = True
