"""The built-in networks. None has normalisation: each residual block starts close to the identity instead."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import relu

from zero.errors import UsageError, suggest
from zero.games.game import Game
from zero.networks.layers import Conv, Encoder, Linear, RingConv, dense_blocks, residual_stack
from zero.networks.muzero import MuZeroNetwork
from zero.networks.network import Network, Prediction
from zero.networks.own import OwnNetwork
from zero.runtime import usercode
from zero.storage.array_names import stored_as
from zero.storage.manifest import NetworkSpec

_VALUE_WIDTH = 64
_LINE_SCALE = 0.3  # about ten lines pass through a cell
_DIRECT_SCALE = 10  # so that a single weight can learn as fast as the blocks
_LOGIT_BOUND = 6  # logits, either way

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
class Heads(eqx.Module):
    """What follows the blocks of a convolutional network."""

    cells: Linear  # for each cell: a move logit and an owner logit
    summary: Linear
    others: Linear | None  # the moves that are neither cells nor columns
    value: Linear
    places: int = eqx.field(static=True)  # how many moves are cells or columns

    def __init__(self, game: Game, channels: int, key: Array) -> None:
        keys, columns = jax.random.split(key, 4), game.observation_spec.shape[1]
        self.places = game.cells if game.moves_are_cells else columns if game.column_policy else 0
        self.cells = Linear(channels, 2, keys[0], 0.05 if self.places else 0.5)
        self.summary = Linear(2 * channels + 1, _VALUE_WIDTH, keys[1], 0.5)
        self.value = Linear(_VALUE_WIDTH, game.seats, keys[2], 0.05)
        others, inputs = game.num_moves - self.places, _VALUE_WIDTH + (0 if self.places else 2 * game.cells)
        self.others = Linear(inputs, others, keys[3], 0.05) if others else None

    def __call__(self, pooled: Array, cells: Array) -> Prediction:
        """From one position's pooled features, and the [2, cells] that `self.cells` made of them."""
        logits, owners = cells
        lead = 4 * jnp.tanh(owners / 2).mean()  # the expected score, which the value mostly follows
        summary = relu(self.summary(jnp.append(pooled, lead)))
        if self.others and not self.places:  # any move may depend on any cell
            return Prediction(self.others(jnp.append(summary, cells)), self.value(summary), owners)
        logits = logits.reshape(-1, self.places).sum(axis=0)
        if self.others:
            logits = jnp.append(logits, self.others(summary))
        return Prediction(logits, self.value(summary), owners)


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
            x += second(relu(first(relu(x)) + pooled(_pool(relu(x), (0, 1)))[None, None]))
        x = relu(x)
        return self.heads(_pool(x, (0, 1)), self.heads.cells(x).reshape(-1, 2).T)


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
            x += second(relu(first(relu(x)) + pooled.on_first_axis(_pool(relu(x), (1, 2)))[:, None, None]))
        x = relu(x)
        cells = self.heads.cells.on_first_axis(x).reshape(2, -1, len(observations))
        return jax.vmap(self.heads, -1)(_pool(x, (1, 2)), cells)


@final
class LineNet(Network):
    """For games won by lines. In each block, cells inform the lines that hold them, and those lines their cells."""

    stem: Linear
    blocks: list[tuple[Linear, Linear, Linear, Linear]]
    heads: Heads
    direct: Linear | None  # from a cell's planes straight to its move
    game: Game = eqx.field(static=True)

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        keys = iter(jax.random.split(key, 4 * blocks + 3))
        self.game = game
        self.stem = Linear(game.observation_spec.shape[-1], channels, next(keys), 0.7)
        self.blocks = [
            (
                Linear(channels, channels, next(keys), 0.4),
                Linear((4 if game.column_policy else 2) * channels, channels, next(keys)),
                Linear(2 * channels, channels, next(keys), 0.1),
                Linear(channels, channels, next(keys), 0.1),
            )
            for _ in range(blocks)
        ]
        self.heads = Heads(game, channels, next(keys))
        self.direct = Linear(game.observation_spec.shape[-1], 1, next(keys), 0) if game.moves_are_cells else None

    def __call__(self, observation: Array) -> Prediction:
        return jax.tree.map(lambda x: x[0], self.on_batch(observation[None]))

    def on_batch(self, observations: Array) -> Prediction:
        lines, columns = np.asarray(self.game.lines, observations.dtype), observations.shape[2]
        planes = observations.reshape(len(observations), len(lines), -1).transpose(2, 0, 1)
        x = self.stem.on_first_axis(planes)
        for to_lines, to_cells, pooled, out in self.blocks:  # x is [channels, batch, cells]
            cells = relu(x)
            seen = [cells, relu(to_lines.on_first_axis(cells @ lines)) @ (_LINE_SCALE * lines.T).astype(lines.dtype)]
            if self.game.column_policy:  # stones fall, so the cells above and below matter
                padded = jnp.pad(cells, ((0, 0), (0, 0), (columns, columns)))
                seen += [padded[..., 2 * columns :], padded[..., : -2 * columns]]
            bias = pooled.on_first_axis(_pool(cells, (2,)))[..., None]
            x += out.on_first_axis(relu(to_cells.on_first_axis(jnp.concatenate(seen)) + bias))
        x = relu(x)
        outputs = self.heads.cells.on_first_axis(x)
        if (
            self.direct
        ):  # the blocks can be wildly wrong in positions unlike any in self-play, so their logits are bounded
            bounded = _LOGIT_BOUND * jnp.tanh(outputs[:1] / _LOGIT_BOUND)
            outputs = jnp.concatenate([bounded + _DIRECT_SCALE * self.direct.on_first_axis(planes), outputs[1:]])
        return jax.vmap(self.heads, 1)(_pool(x, (2,)), outputs)


def _block(conv: Callable[..., Layer], channels: int, key: Array) -> tuple[Layer, Linear, Layer]:
    keys = jax.random.split(key, 3)
    pooled = Linear(2 * channels, channels, keys[1], 0.1)
    return conv(channels, channels, keys[0]), pooled, conv(channels, channels, keys[2], 0.1)


def _pool(x: Array, board: tuple[int, ...]) -> Array:
    return jnp.concatenate([x.mean(axis=board), x.max(axis=board)])


def make_network(game: Game, spec: NetworkSpec, key: Array) -> Network:
    """A user's class must be given by a reference that may be run: see `usercode`."""
    if spec.model and spec.kind not in ("dense", "conv"):
        raise UsageError(f"A learned model's network is dense or conv, not {spec.kind!r}.")
    if usercode.split(spec.kind):
        return OwnNetwork(spec.kind, game, spec.blocks, spec.channels, key)
    dense = MuZeroNetwork if spec.model else DenseNet
    kinds: dict[str, Callable[..., Network]] = {"dense": dense, "conv": partial(dense, convolve=True)}
    kinds |= {"resnet": ResNet, "rings": RingNet, "lines": LineNet}
    if spec.kind not in kinds:
        raise UsageError(f"network cannot be {spec.kind!r}. {suggest(spec.kind, kinds)} Your own is my_net.py:MyNet.")
    if spec.kind != "dense" and game.observation_spec.ndim == 1:
        raise UsageError(f"network = {spec.kind} is for boards, and {game.name} shows a list of features. Try dense.")
    if spec.kind == "lines" and game.lines is None:
        raise UsageError(f"network = lines is for games that are won by lines, and {game.name} is not. Try rings.")
    return kinds[spec.kind](game, spec.blocks, spec.channels, key)


def faded(game: Game, spec: NetworkSpec, network: Network, share: float) -> Network:
    """`network`, moved that share of the way to an untrained one. It plays much as an earlier checkpoint would."""
    untrained = jax.jit(make_network, static_argnums=(0, 1))(game, spec, jax.random.key(2**31 - 1))
    return jax.tree.map(lambda a, b: (1 - share) * np.asarray(a) + share * np.asarray(b), network, untrained)
