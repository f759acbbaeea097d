"""The built-in networks. None has normalisation: each residual block starts close to the identity instead."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, final

import jax
import numpy as np
from jax import Array
from jax.nn import relu

from zero.errors import UsageError, suggest
from zero.games.game import Game
from zero.networks.heads import Heads
from zero.networks.layers import Conv, Encoder, Linear, RingConv, dense_blocks, global_pool, residual_stack
from zero.networks.lines import LineNet, WindowNet
from zero.networks.muzero import MuZeroNetwork
from zero.networks.network import Network, Prediction
from zero.networks.own import OwnNetwork
from zero.runtime import usercode
from zero.storage.array_names import stored_as
from zero.storage.manifest import NetworkSpec

Layer = TypeVar("Layer")


@final
@stored_as(encoder="eyes")
class DenseNet(Network):
    """Residual blocks of dense layers, after a few convolutions if it is to `convolve`."""

    encoder: Encoder
    stem: Linear
    blocks: list[tuple[Linear, Linear]]
    policy: Linear
    value: Linear
    owners: Linear | None

    def __init__(self, game: Game, blocks: int, channels: int, key: Array, convolve: bool = False) -> None:
        keys = iter(jax.random.split(key, 2 * blocks + 5))
        self.encoder = Encoder(game, convolve, next(keys))
        self.stem = Linear(self.encoder.outputs, channels, next(keys), 0.5)
        self.blocks = dense_blocks(blocks, channels, keys)
        self.policy = Linear(channels, game.num_moves, next(keys), 0.05)
        self.value = Linear(channels, game.seats, next(keys), 0.05)
        self.owners = Linear(channels, game.cells, next(keys), 0.05) if game.has_owners else None

    def __call__(self, observation: Array) -> Prediction:
        x = relu(residual_stack(self.blocks, self.stem(self.encoder(observation))))
        return Prediction(self.policy(x), self.value(x), self.owners(x) if self.owners else None)


@final
class ResNet(Network):
    """Convolutional residual blocks, each with a bias pooled from the whole board."""

    stem: Conv
    blocks: list[tuple[Conv, Linear, Conv]]
    heads: Heads

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        stem_key, heads_key, *keys = jax.random.split(key, blocks + 2)
        self.stem = Conv(game.observation_spec.shape[-1], channels, stem_key)
        self.blocks = [_block(Conv, channels, each) for each in keys]
        self.heads = Heads(game, channels, heads_key)

    def __call__(self, observation: Array) -> Prediction:
        x = self.stem(observation)
        for first, pooled, second in self.blocks:
            x += second(relu(first(relu(x)) + pooled(global_pool(relu(x), (0, 1)))[None, None]))
        x = relu(x)
        return self.heads(global_pool(x, (0, 1)), self.heads.cells(x).reshape(-1, 2).T)


@final
class RingNet(Network):
    """A ResNet of ring convolutions. It has more depth and width for the same time, but no sense of direction."""

    stem: Linear
    blocks: list[tuple[RingConv, Linear, RingConv]]
    heads: Heads

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        stem_key, heads_key, *keys = jax.random.split(key, blocks + 2)
        self.stem = Linear(game.observation_spec.shape[-1], channels, stem_key)
        self.blocks = [_block(RingConv, channels, each) for each in keys]
        self.heads = Heads(game, channels, heads_key)

    def __call__(self, observation: Array) -> Prediction:
        return jax.tree.map(lambda x: x[0], self.on_batch(observation[None]))

    def on_batch(self, observations: Array) -> Prediction:
        x = self.stem.on_first_axis(observations.transpose(3, 1, 2, 0))
        for first, pooled, second in self.blocks:
            x += second(relu(first(relu(x)) + pooled.on_first_axis(global_pool(relu(x), (1, 2)))[:, None, None]))
        x = relu(x)
        cells = self.heads.cells.on_first_axis(x).reshape(2, -1, len(observations))
        return jax.vmap(self.heads, -1)(global_pool(x, (1, 2)), cells)


def _block(conv: Callable[..., Layer], channels: int, key: Array) -> tuple[Layer, Linear, Layer]:
    keys = jax.random.split(key, 3)
    pooled = Linear(2 * channels, channels, keys[1], 0.1)
    return conv(channels, channels, keys[0]), pooled, conv(channels, channels, keys[2], 0.1)


def make_network(game: Game, spec: NetworkSpec, key: Array) -> Network:
    """A user's class must be given by a reference that may be run: see `usercode`."""
    if spec.model and spec.kind not in ("dense", "conv"):
        raise UsageError(f"A learned model's network is dense or conv, not {spec.kind!r}.")
    if usercode.split(spec.kind):
        return OwnNetwork(spec.kind, game, spec.blocks, spec.channels, key)
    dense = MuZeroNetwork if spec.model else DenseNet
    kinds: dict[str, Callable[..., Network]] = {"dense": dense, "conv": partial(dense, convolve=True)}
    kinds |= {"resnet": ResNet, "rings": RingNet, "lines": LineNet, "windows": WindowNet}
    if spec.kind not in kinds:
        raise UsageError(f"network cannot be {spec.kind!r}. {suggest(spec.kind, kinds)} Your own is my_net.py:MyNet.")
    if spec.kind != "dense" and game.observation_spec.ndim == 1:
        raise UsageError(f"network = {spec.kind} is for boards, and {game.name} shows a list of features. Try dense.")
    if spec.kind == "lines" and game.lines is None:
        raise UsageError(f"network = lines is for games that are won by lines, and {game.name} is not. Try rings.")
    if spec.kind == "windows" and not 0 < (game.k_in_a_row or 0) <= max(game.observation_spec.shape[:2]):
        raise UsageError(f"network = windows is for games won by k in a row, and {game.name} is not. Try rings.")
    return kinds[spec.kind](game, spec.blocks, spec.channels, key)


def faded(game: Game, spec: NetworkSpec, network: Network, share: float) -> Network:
    """`network`, moved that share of the way to an untrained one. It plays much as an earlier checkpoint would."""
    untrained = jax.jit(make_network, static_argnums=(0, 1))(game, spec, jax.random.key(2**31 - 1))
    return jax.tree.map(lambda a, b: (1 - share) * np.asarray(a) + share * np.asarray(b), network, untrained)
