"""The optimiser and its schedule."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.flatten_util import ravel_pytree

from zero.trainer.algorithms.shampoo import scale_by_shampoo, stack_by_shape

_WARM_UP_UPDATES = 30
_FINAL_SHARE = 0.05
_ADAM_SHARE = 0.3
_LARGEST_NORM = 2.0
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # Keller Jordan's coefficients: five rounds bring singular values near 1


def make_optimiser(name: str, weight_decay: float, momentum: float) -> optax.GradientTransformation:
    """Updates at a learning rate of 1. The rate follows the run's progress, so the caller scales them."""
    clip, descent = optax.stateless(_clipped), (optax.add_decayed_weights(weight_decay), optax.scale(-1.0))
    if name == "adamw":
        return optax.chain(clip, optax.adamw(1.0, b2=0.99, weight_decay=weight_decay))
    if name == "shampoo":
        return optax.chain(clip, scale_by_shampoo(momentum), *descent)
    muon = optax.chain(optax.trace(momentum, nesterov=True), optax.stateless(_orthogonalised), *descent)
    return optax.chain(clip, optax.partition({"muon": muon, "adam": optax.adam(_ADAM_SHARE, b2=0.99)}, _labels))


def _clipped(gradients: Any, _: Any) -> Any:
    """By their global norm. Taking that of one vector, and not of each array, leaves far less code to compile."""
    scale = _LARGEST_NORM / jnp.maximum(jnp.linalg.norm(ravel_pytree(gradients)[0]), _LARGEST_NORM)
    return jax.tree.map(lambda x: scale * x, gradients)


def _labels(network: Any) -> Any:
    """Muon orthogonalises hidden matrices. Biases and narrow heads have too few directions for that."""
    return jax.tree.map(lambda x: "muon" if x.ndim == 2 and min(x.shape) >= 16 else "adam", network)


def _orthogonalised(updates: Any, _: Any) -> Any:
    matrices, structure = jax.tree.flatten(updates)
    stacks, unstack = stack_by_shape(matrices)
    return jax.tree.unflatten(structure, unstack([_newton_schulz(stack) for stack in stacks]))


def _newton_schulz(x: Array) -> Array:
    _, inputs, outputs = x.shape
    x = x.mT if inputs > outputs else x
    x /= jnp.linalg.norm(x, axis=(1, 2), keepdims=True) + 1e-8
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x.mT if inputs > outputs else x * (outputs / inputs) ** 0.5


def decayed_rate(peak: float, update: int, progress: float, decay_after: int = 0) -> float:
    """It falls in the second half of the budget. A larger budget raises it again, so a run can be extended.

    The best rate for a short run is too noisy for a long one. So it also falls with the root of the number of updates.
    """
    peak *= (decay_after / update) ** 0.5 if update > decay_after > 0 else 1
    return peak * min(1.0, (update + 1) / _WARM_UP_UPDATES) * min(1.0, max(_FINAL_SHARE, 2 * (1 - progress)))
