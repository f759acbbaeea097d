"""Convolutional residual networks. They need no normalisation, since each block starts close to the identity."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar, TypeVar, final

import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import identity, relu

from zero.games.game import Game
from zero.networks.heads import Heads
from zero.networks.layers import Conv, Linear, OrbitConv, global_pool
from zero.networks.network import Network, Prediction

Layer = TypeVar("Layer")
Function = Callable[[Array], Array]
Block = tuple[OrbitConv, Linear | None, OrbitConv]  # between the convolutions, a bias from the pooled board


@final
class ResNet(Network):
    """Convolutional residual blocks, each with a bias pooled from the whole board."""

    stem: Conv
    blocks: list[tuple[Conv, Linear, Conv]]
    heads: Heads

    kind: ClassVar = "resnet"
    can_grow: ClassVar = True
    output_layers: ClassVar = ("heads",)

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        stem_key, heads_key, *keys = jax.random.split(key, blocks + 2)
        self.stem = Conv(game.observation_spec.shape[-1], channels, stem_key)
        self.blocks = [pooling_block(Conv, channels, *jax.random.split(each, 3)) for each in keys]
        self.heads = Heads(game, channels, heads_key)

    def __call__(self, observation: Array) -> Prediction:
        x = _channels_last(self.blocks, self.stem(observation))
        return self.heads(global_pool(x, (0, 1)), self.heads.cells(x).reshape(-1, 2).T)


class _Rings(Network):
    """A ResNet of ring convolutions. It has more depth and width for the same time, but no sense of direction."""

    stem: Linear
    blocks: list[Block]
    heads: Heads

    can_grow: ClassVar = True
    output_layers: ClassVar = ("heads",)
    pools_every: ClassVar[int]  # so many blocks
    rectifies_input: ClassVar[bool]  # of each block
    has_extra_logits: ClassVar[bool]

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        stem_key, heads_key, *keys = jax.random.split(key, blocks + 2)
        self.stem = Linear(game.observation_spec.shape[-1], channels, stem_key)
        whole = enumerate((pooling_block(OrbitConv, channels, *jax.random.split(each, 3)) for each in keys), 1)
        self.blocks = [(first, None if n % self.pools_every else pooled, last) for n, (first, pooled, last) in whole]
        self.heads = Heads(game, channels, heads_key, self.has_extra_logits)

    def __call__(self, observation: Array) -> Prediction:
        return jax.tree.map(lambda x: x[0], self.on_batch(observation[None]))

    def on_batch(self, observations: Array) -> Prediction:
        x = self.stem.on_first_axis(observations.transpose(3, 1, 2, 0))
        x = through_blocks(self.blocks, x, relu if self.rectifies_input else identity)
        cells = self.heads.cells.on_first_axis(x)
        return jax.vmap(self.heads, -1)(global_pool(x, (1, 2)), cells.reshape(len(cells), -1, len(observations)))


@final
class RingNet(_Rings):
    kind: ClassVar = "rings"
    pools_every: ClassVar = 1
    rectifies_input: ClassVar = True
    has_extra_logits: ClassVar = False


@final
class RingNet2(_Rings):
    """Rectifying a block's input would hide much of what so few channels hold (Sandler et al., 2018)."""

    kind: ClassVar = "rings2"
    pools_every: ClassVar = 2
    rectifies_input: ClassVar = False
    has_extra_logits: ClassVar = True


def pooling_block(conv: Callable[..., Layer], channels: int, *keys: Array) -> tuple[Layer, Linear, Layer]:
    """Two convolutions, and between them the layer that makes a bias from the pooled board. Each takes a key."""
    pooled = Linear(2 * channels, channels, keys[1], 0.1)
    return conv(channels, channels, keys[0]), pooled, conv(channels, channels, keys[2], 0.1)


def through_blocks(blocks: Sequence[Block], x: Array, entry: Function = relu) -> Array:
    """The features of [channels, rows, columns, batch] after those residual blocks, which each start with `entry`."""
    if x.dtype == jnp.bfloat16:  # an accelerator's, where whole convolutions cost less than moving the sums about
        whole = [(first.channels_last, pooled, second.channels_last) for first, pooled, second in blocks]
        return jax.vmap(partial(_channels_last, whole, entry=entry))(x.swapaxes(0, 3)).swapaxes(0, 3)
    for first, pooled, second in blocks:
        hidden = first(entry(x))
        if pooled:
            hidden += pooled.on_first_axis(global_pool(entry(x), (1, 2)))[:, None, None]
        x += second(relu(hidden))
    return relu(x)


def _channels_last(
    blocks: Sequence[tuple[Function, Linear | None, Function]], x: Array, entry: Function = relu
) -> Array:
    for first, pooled, second in blocks:
        hidden = first(entry(x))
        if pooled:
            hidden += pooled(global_pool(entry(x), (0, 1)))[None, None]
        x += second(relu(hidden))
    return relu(x)
