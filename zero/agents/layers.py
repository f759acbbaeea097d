"""The layers that networks are made of."""

import math
from typing import final

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

_RING_SCALE = 0.4  # neighbours are alike, so their plain sum would drown the centre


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
