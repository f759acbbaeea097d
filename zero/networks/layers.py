"""The layers that networks are made of."""

import math
from collections.abc import Iterator
from functools import partial
from typing import final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.nn import relu

from zero.games.game import Game

Orbits = tuple[tuple[tuple[int, int], ...], ...]  # groups of steps, each in rows and columns

RINGS = (((0, 0),), ((0, -1), (0, 1), (-1, 0), (1, 0)), ((-1, -1), (-1, 1), (1, -1), (1, 1)))
_ORBIT_SCALES = {2: 0.6, 4: 0.4}  # neighbours are alike, so their plain sum would drown the centre
# The size, stride and channels of each convolution.
_ON_PICTURES, _ON_BOARDS = ((8, 4, 32), (4, 2, 64), (3, 1, 64)), ((3, 1, 16), (3, 1, 16))


@final
class Linear(eqx.Module):
    """A dense layer on the last axis. It computes in the dtype of its weights."""

    weight: Array  # [inputs, outputs]
    bias: Array  # [outputs]

    def __init__(self, inputs: int, outputs: int, key: Array, gain: float = 1.0) -> None:
        self.weight = jax.random.normal(key, (inputs, outputs)) * (gain * math.sqrt(2 / inputs))
        self.bias = jnp.zeros(outputs)

    def __call__(self, x: Array) -> Array:
        return x.astype(self.weight.dtype) @ self.weight + lax.broadcast(self.bias, x.shape[:-1])

    def on_first_axis(self, x: Array) -> Array:
        return _mix(self.weight.T, x.astype(self.weight.dtype)) + jnp.expand_dims(self.bias, tuple(range(1, x.ndim)))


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
        weight = self.kernel.weight.reshape(self.size, self.size, x.shape[-1], -1)
        return _convolved(x, weight, self.kernel.bias, self.stride)


def _convolved(x: Array, weight: Array, bias: Array, stride: int = 1) -> Array:
    y = lax.conv_general_dilated(x[None], weight, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    return y[0] + bias[None, None]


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
class OrbitConv(eqx.Module):
    """A 3x3 convolution with one weight for each orbit: a group of neighbours that the game's symmetries exchange.

    What it learns in one orientation holds in the others. With `RINGS`, it takes a third of the arithmetic. It works on
    [channels, rows, columns, batch], where a shift moves whole rows of memory and no product needs a transpose.
    """

    kernel: Linear  # [orbits * inputs, outputs]
    orbits: Orbits = eqx.field(static=True)

    def __init__(self, inputs: int, outputs: int, key: Array, gain: float = 1.0, orbits: Orbits = RINGS) -> None:
        self.kernel, self.orbits = Linear(len(orbits) * inputs, outputs, key, gain), orbits

    def __call__(self, x: Array) -> Array:
        return _orbit_conv(self.orbits, x, self.kernel.weight) + self.kernel.bias[:, None, None, None]

    def channels_last(self, x: Array) -> Array:
        """The same function of [rows, columns, channels], as a whole 3x3 convolution."""
        taps = np.zeros((3, 3, len(self.orbits), 1, 1), x.dtype)
        for number, orbit in enumerate(self.orbits):
            for up, right in orbit:
                taps[1 + up, 1 + right, number] = _ORBIT_SCALES.get(len(orbit), 1)
        by_orbit = self.kernel.weight.reshape(1, 1, len(self.orbits), x.shape[-1], -1)
        return _convolved(x, (taps * by_orbit).sum(axis=2), self.kernel.bias)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _orbit_conv(orbits: Orbits, x: Array, weight: Array) -> Array:
    return _mix(weight.T, _orbit_sums(orbits, x))


def _orbit_conv_gradient(orbits: Orbits, inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    """The transpose of a sum over steps takes them backwards. The gradient that JAX would derive is half as fast."""
    x, weight = inputs
    backwards = (tuple((-up, -right) for up, right in orbit) for orbit in orbits)
    sums = _orbit_sums(tuple(a if {*a} == {*b} else b for a, b in zip(orbits, backwards, strict=True)), gradient)
    by_orbit = jnp.vsplit(sums.reshape(len(sums), -1) @ x.reshape(len(x), -1).T, len(orbits))  # faster than x first
    return _mix(jnp.hstack(jnp.vsplit(weight, len(orbits))), sums), jnp.vstack([each.T for each in by_orbit])


_orbit_conv.defvjp(lambda orbits, x, weight: (_orbit_conv(orbits, x, weight), (x, weight)), _orbit_conv_gradient)


def _orbit_sums(orbits: Orbits, x: Array) -> Array:
    """For each orbit, each channel's sum over its steps."""
    _, rows, columns, _ = x.shape
    padded = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))

    def around(*steps: tuple[int, int]) -> Array:
        first, *rest = (padded[:, 1 + up : 1 + up + rows, 1 + right : 1 + right + columns] for up, right in steps)
        return _ORBIT_SCALES.get(len(steps), 1) * sum(rest, first) if rest else first

    return jnp.concatenate([x if orbit == ((0, 0),) else around(*orbit) for orbit in orbits])


def _mix(matrix: Array, x: Array) -> Array:
    return (matrix @ x.reshape(len(x), -1)).reshape(-1, *x.shape[1:])
