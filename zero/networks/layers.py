"""The layers that networks are made of."""

import math
from collections.abc import Iterator
from typing import final

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import relu

from zero.games.game import Game

_RING_SCALE = 0.4  # neighbours are alike, so their plain sum would drown the centre
# The size, stride and channels of each convolution.
_ON_PICTURES, _ON_BOARDS = ((8, 4, 32), (4, 2, 64), (3, 1, 64)), ((3, 1, 16), (3, 1, 16))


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

    def on_first_axis(self, x: Array) -> Array:
        return _mix(self.weight.T, x) + jnp.expand_dims(self.bias, tuple(range(1, x.ndim)))


def dense_blocks(count: int, channels: int, keys: Iterator[Array]) -> list[tuple[Linear, Linear]]:
    return [(Linear(channels, channels, next(keys)), Linear(channels, channels, next(keys), 0.1)) for _ in range(count)]


def residual_stack(blocks: list[tuple[Linear, Linear]], x: Array) -> Array:
    for first, second in blocks:
        x += second(relu(first(relu(x))))
    return x


def global_pool(x: Array, board: tuple[int, ...]) -> Array:
    """Each channel's mean over those axes, and then its maximum."""
    return jnp.concatenate([x.mean(axis=board), x.max(axis=board)])


@final
class Conv(eqx.Module):
    """A convolution, channels last. Inside search's loops the CPU runs channels first over ten times slower."""

    kernel: Linear  # [size * size * inputs, outputs]: a matrix, which is what Muon orthogonalises
    size: int = eqx.field(static=True)
    stride: int = eqx.field(static=True)

    def __init__(self, inputs: int, outputs: int, key: Array, gain: float = 1, size: int = 3, stride: int = 1) -> None:
        self.kernel, self.size, self.stride = Linear(size * size * inputs, outputs, key, gain), size, stride

    def __call__(self, x: Array) -> Array:
        weight, strides = self.kernel.weight.reshape(self.size, self.size, x.shape[-1], -1), (self.stride, self.stride)
        y = lax.conv_general_dilated(x[None], weight, strides, "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return y[0] + self.kernel.bias[None, None]


@final
class Flatten(eqx.Module):
    """Turns an observation into a list of features, after a few convolutions if `convolve` is true."""

    layers: list[Conv]
    outputs: int = eqx.field(static=True)

    def __init__(self, game: Game, convolve: bool, key: Array) -> None:
        self.layers, (*board, planes) = [], game.observation_spec.shape
        for number, (size, stride, channels) in enumerate((_ON_PICTURES if game.pixels else _ON_BOARDS) * convolve):
            self.layers.append(Conv(planes, channels, jax.random.fold_in(key, number), 1, size, stride))
            board, planes = [-(-side // stride) for side in board], channels
        self.outputs = math.prod(board) * planes

    def __call__(self, x: Array) -> Array:
        for layer in self.layers:
            x = relu(layer(x))
        return x.ravel()


@final
class RingConv(eqx.Module):
    """A 3x3 convolution with one weight for the centre, one for the four sides and one for the four corners.

    It takes a third of the arithmetic, and what it learns in one orientation holds in all eight. It works on
    [channels, rows, columns, batch], where a shift moves whole rows of memory and no product needs a transpose.
    """

    kernel: Linear  # [3 * inputs, outputs]

    def __init__(self, inputs: int, outputs: int, key: Array, gain: float = 1.0) -> None:
        self.kernel = Linear(3 * inputs, outputs, key, gain)

    def __call__(self, x: Array) -> Array:
        return _ring_conv(x, self.kernel.weight) + self.kernel.bias[:, None, None, None]


@jax.custom_vjp
def _ring_conv(x: Array, weight: Array) -> Array:
    return _mix(weight.T, _rings(x))


def _ring_conv_gradient(inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    """Summing over a ring is its own transpose. The gradient that JAX would derive is half as fast on a CPU."""
    x, weight = inputs
    rings = _rings(gradient)
    by_weight = x.reshape(len(x), -1) @ rings.reshape(len(rings), -1).T
    return _mix(jnp.hstack(jnp.vsplit(weight, 3)), rings), jnp.vstack(jnp.hsplit(by_weight, 3))


_ring_conv.defvjp(lambda x, weight: (_ring_conv(x, weight), (x, weight)), _ring_conv_gradient)


def _rings(x: Array) -> Array:
    """Each channel, then its sum over the sides, then its sum over the corners."""
    _, rows, columns, _ = x.shape
    padded = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))

    def around(*corners: tuple[int, int]) -> Array:
        a, b, c, d = (padded[:, up : up + rows, right : right + columns] for up, right in corners)
        return _RING_SCALE * (a + b + c + d)

    return jnp.concatenate([x, around((1, 0), (1, 2), (0, 1), (2, 1)), around((0, 0), (0, 2), (2, 0), (2, 2))])


def _mix(matrix: Array, x: Array) -> Array:
    return (matrix @ x.reshape(len(x), -1)).reshape(-1, *x.shape[1:])
