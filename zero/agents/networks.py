"""Networks: stateless Equinox modules from one observation to move logits and values."""

import math
from abc import abstractmethod
from typing import Any, NamedTuple, final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.nn import relu

from zero.games.game import Game, State
from zero.manifest import NetworkSpec

_VALUE_WIDTH = 64


class Prediction(NamedTuple):
    logits: Array  # [moves]
    values: Array  # [seats], the expected returns: the mover's first, then those of the seats after it
    owners: Array | None = None  # [cells], logits that the mover ends up holding each cell


class Network(eqx.Module):
    @abstractmethod
    def __call__(self, observation: Array) -> Prediction: ...


@final
class Linear(eqx.Module):
    """A dense layer on the last axis."""

    weight: Array  # [inputs, outputs]
    bias: Array  # [outputs]

    def __init__(self, inputs: int, outputs: int, key: Array, gain: float = 1.0) -> None:
        self.weight = jax.random.normal(key, (inputs, outputs)) * (gain * math.sqrt(2 / inputs))
        self.bias = jnp.zeros(outputs)

    def __call__(self, x: Array) -> Array:
        return x @ self.weight + lax.broadcast(self.bias, x.shape[:-1])


@final
class Conv(eqx.Module):
    """A 3x3 convolution, channels last. Inside search's loops the CPU runs channels first over ten times slower."""

    kernel: Linear  # [3 * 3 * inputs, outputs]: a matrix, which is what Muon orthogonalises

    def __init__(self, inputs: int, outputs: int, key: Array, gain: float = 1.0) -> None:
        self.kernel = Linear(9 * inputs, outputs, key, gain)

    def __call__(self, x: Array) -> Array:
        weight = self.kernel.weight.reshape(3, 3, x.shape[-1], -1)
        y = lax.conv_general_dilated(x[None], weight, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return y[0] + self.kernel.bias[None, None]


@final
class DenseNet(Network):
    """Residual blocks of dense layers. A CPU runs these faster than convolutions, and small boards need no more."""

    stem: Linear
    blocks: list[tuple[Linear, Linear]]
    policy: Linear
    value: Linear

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        keys = iter(jax.random.split(key, 2 * blocks + 3))
        self.stem = Linear(math.prod(game.observation_spec.shape), channels, next(keys), 0.5)
        self.blocks = [
            (Linear(channels, channels, next(keys)), Linear(channels, channels, next(keys), 0.1)) for _ in range(blocks)
        ]
        self.policy = Linear(channels, game.num_moves, next(keys), 0.05)
        self.value = Linear(channels, game.seats, next(keys), 0.05)

    def __call__(self, observation: Array) -> Prediction:
        x = self.stem(observation.ravel())
        for first, second in self.blocks:
            x += second(relu(first(relu(x))))
        return Prediction(self.policy(relu(x)), self.value(relu(x)))


@final
class ResNet(Network):
    """Convolutional residual blocks, each with a bias pooled from the whole board.

    There is no normalisation: each block starts close to the identity instead.
    """

    stem: Conv
    blocks: list[tuple[Conv, Linear, Conv]]
    cells: Linear  # for each cell: a move logit and an owner logit
    summary: Linear
    policy: Linear | None  # the moves that are not cells
    value: Linear
    moves_are_cells: bool = eqx.field(static=True)

    def __init__(self, game: Game, blocks: int, channels: int, key: Array) -> None:
        rows, columns, planes = game.observation_spec.shape
        keys = iter(jax.random.split(key, 3 * blocks + 5))
        self.moves_are_cells = game.moves_are_cells
        self.stem = Conv(planes, channels, next(keys))
        self.blocks = [
            (
                Conv(channels, channels, next(keys)),
                Linear(2 * channels, channels, next(keys), 0.1),
                Conv(channels, channels, next(keys), 0.1),
            )
            for _ in range(blocks)
        ]
        self.cells = Linear(channels, 2, next(keys), 0.05)
        self.summary = Linear(2 * channels, _VALUE_WIDTH, next(keys), 0.5)
        self.value = Linear(_VALUE_WIDTH, game.seats, next(keys), 0.05)
        if game.moves_are_cells:
            others = game.num_moves - rows * columns
            self.policy = Linear(_VALUE_WIDTH, others, next(keys), 0.05) if others else None
        else:
            self.policy = Linear(rows * columns * channels, game.num_moves, next(keys), 0.05)

    def __call__(self, observation: Array) -> Prediction:
        x = self.stem(observation)
        for first, pooled, second in self.blocks:
            x += second(relu(first(relu(x)) + pooled(_pool(relu(x)))[None, None]))
        x = relu(x)
        summary = relu(self.summary(_pool(x)))
        logits, owners = self.cells(x).reshape(-1, 2).T
        if self.policy is not None:
            logits = jnp.append(logits, self.policy(summary)) if self.moves_are_cells else self.policy(x.ravel())
        return Prediction(logits, self.value(summary), owners)


def _pool(x: Array) -> Array:
    return jnp.concatenate([x.mean(axis=(0, 1)), x.max(axis=(0, 1))])


def make_network(game: Game, spec: NetworkSpec, key: Array) -> Network:
    return {"dense": DenseNet, "resnet": ResNet}[spec.kind](game, spec.blocks, spec.channels, key)


def faded(game: Game, spec: NetworkSpec, network: Network, share: float) -> Network:
    """`network`, moved that share of the way to an untrained one. It plays much as an earlier checkpoint would."""
    untrained = jax.jit(make_network, static_argnums=(0, 1))(game, spec, jax.random.key(2**31 - 1))
    return jax.tree.map(lambda a, b: (1 - share) * np.asarray(a) + share * np.asarray(b), network, untrained)


def predict(game: Game, network: Network, observations: Array, dtype: Any = jnp.float32) -> Prediction:
    """The network on a batch, computed in `dtype`. Results are float32, with values between -1 and 1."""
    raw = jax.vmap(jax.tree.map(lambda weights: weights.astype(dtype), network))(observations.astype(dtype))
    logits, values, owners = jax.tree.map(lambda x: x.astype(jnp.float32), raw)
    if game.zero_sum:
        values -= values.mean(axis=-1, keepdims=True)
    return Prediction(logits, jnp.tanh(values), owners)


def evaluate(game: Game, network: Network, states: State, dtype: Any = jnp.float32) -> Prediction:
    return predict(game, network, jax.vmap(game.observe)(states), dtype)
