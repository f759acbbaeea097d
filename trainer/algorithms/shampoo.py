"""Shampoo (Gupta et al., 2018), with its factors estimated as in KL-Shampoo (Lin et al., 2025).

It whitens each layer's gradient on both sides, by running covariances of its rows and of its columns. Muon whitens one
noisy gradient by itself. With small batches of a narrow network, the running estimate learns more from each update.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from zero.networks.layers import Linear

_DECAY = 0.99  # of the covariances
_REFRESH_EVERY = 10  # updates between inverse roots, which cost more than all the rest
_DAMPING = 1e-5  # as a share of the trace
# Scaling a round up (Chen and Chow, 2014) speeds small eigenvalues. These bring all from _DAMPING up close to 1.
_ROUND_SCALES = (1.65,) * 5 + (1.5, 1.25, 1.05, 1.0)
_LONGEST_SIDE = 400  # a longer one is not whitened, since its inverse root would take too long
_TINY = 1e-20


class Factor(NamedTuple):
    """For one side of a stack of matrices. Both arrays are [layers, side, side]."""

    covariance: Array
    inverse_root: Array  # of the covariance at the last refresh, up to a scale


class ShampooState(NamedTuple):
    updates: Array
    momenta: list[Array]  # for each shape of layer, [layers, inputs, outputs]
    factors: list[tuple[Factor | None, Factor | None]]  # likewise, of the inputs and of the outputs


def scale_by_shampoo(momentum: float) -> optax.GradientTransformation:
    """As in Muon, the weights into each output move by a length of 1 on average."""

    def init(network: Any) -> ShampooState:
        stacks, _ = _stacked(network)
        factors = [(_identity(each), _identity(each.mT)) for each in stacks]
        return ShampooState(jnp.int32(0), [jnp.zeros_like(each) for each in stacks], factors)

    def update(gradients: Any, state: ShampooState, _: Any = None) -> tuple[Any, ShampooState]:
        stacks, unstack = _stacked(gradients)
        momenta = [momentum * old + new for old, new in zip(state.momenta, stacks, strict=True)]
        factors = [
            (_observed(inputs, _whitened(outputs, each.mT).mT), _observed(outputs, _whitened(inputs, each).mT))
            for each, (inputs, outputs) in zip(stacks, state.factors, strict=True)
        ]
        due = (state.updates % _REFRESH_EVERY == 0) | (state.updates < _REFRESH_EVERY)
        factors = lax.cond(due, _refreshed, lambda same: same, factors)
        steps = [
            _with_unit_columns(_whitened(inputs, _whitened(outputs, each.mT).mT))
            for each, (inputs, outputs) in zip(momenta, factors, strict=True)
        ]
        return unstack(steps), ShampooState(state.updates + 1, momenta, factors)

    return optax.GradientTransformation(init, update)


def _identity(stack: Array) -> Factor | None:
    layers, side, _ = stack.shape
    if side > _LONGEST_SIDE:
        return None
    return Factor(jnp.zeros((layers, side, side)), jnp.tile(jnp.eye(side), (layers, 1, 1)))


def _whitened(factor: Factor | None, stack: Array) -> Array:
    return stack if factor is None else factor.inverse_root @ stack


def _observed(factor: Factor | None, stack: Array) -> Factor | None:
    """All gradients count alike, whatever their size, so that a large one is not remembered for long."""
    stack = _with_unit_columns(stack)
    return factor and factor._replace(covariance=_DECAY * factor.covariance + stack @ stack.mT)


def _refreshed(factors: Any) -> Any:
    def refresh(factor: Factor) -> Factor:
        return factor._replace(inverse_root=_inverse_root(factor.covariance))

    return jax.tree.map(refresh, factors, is_leaf=lambda node: isinstance(node, Factor))


def _inverse_root(covariance: Array) -> Array:
    """By the coupled Newton-Schulz iteration. `jnp.linalg.eigh` can deadlock when each core is a device."""
    identity = jnp.broadcast_to(jnp.eye(covariance.shape[1]), covariance.shape)
    trace = (covariance * identity).sum(axis=(1, 2), keepdims=True)

    def improve(pair: tuple[Array, Array], scale: Array) -> tuple[tuple[Array, Array], None]:
        root, inverse = pair
        correction = 1.5 * scale * identity - 0.5 * scale**3 * inverse @ root
        return (root @ correction, correction @ inverse), None

    damped = covariance / (trace + _TINY) + _DAMPING * identity
    (_, inverse), _ = lax.scan(improve, (damped, identity), jnp.array(_ROUND_SCALES))
    return inverse


def _with_unit_columns(stack: Array) -> Array:
    return stack * lax.rsqrt(jnp.square(stack).sum(axis=(1, 2), keepdims=True) / stack.shape[2] + _TINY)


def _stacked(network: Any) -> tuple[list[Array], Callable[[list[Array]], Any]]:
    """The layers as matrices, those of one shape together, and the way back.

    A bias is the last row of its layer's matrix, so that whitening also centres the layer's inputs.
    """
    layers, structure = jax.tree.flatten(network, lambda node: isinstance(node, Linear))
    stacks, unstack = stack_by_shape([_as_matrix(layer) for layer in layers])
    return stacks, lambda changed: jax.tree.unflatten(structure, map(_as_layer, unstack(changed), layers))


def _as_matrix(layer: Linear | Array) -> Array:
    """A bare array is one of a user's network. Equinox puts a layer's outputs first."""
    if isinstance(layer, Linear):
        return jnp.vstack([layer.weight, layer.bias])
    return layer.reshape(len(layer), -1).T if layer.ndim > 1 else layer.reshape(-1, 1)


def _as_layer(matrix: Array, like: Linear | Array) -> Linear | Array:
    if isinstance(like, Linear):
        return eqx.tree_at(lambda layer: (layer.weight, layer.bias), like, (matrix[:-1], matrix[-1]))
    return matrix.T.reshape(like.shape)


def stack_by_shape(matrices: list[Array]) -> tuple[list[Array], Callable[[list[Array]], list[Array]]]:
    """A stack for each shape, and a function that unstacks them. One at a time, small matrices are mostly overhead."""
    shapes = sorted({matrix.shape for matrix in matrices})

    def unstack(stacks: list[Array]) -> list[Array]:
        rest = dict(zip(shapes, map(iter, stacks), strict=True))
        return [next(rest[matrix.shape]) for matrix in matrices]

    return [jnp.stack([matrix for matrix in matrices if matrix.shape == shape]) for shape in shapes], unstack
