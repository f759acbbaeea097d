"""Matrices of one shape as one array. One at a time, an optimiser's work on small ones is mostly overhead."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array


def stack_by_shape(matrices: list[Array]) -> tuple[list[Array], Callable[[list[Array]], list[Array]]]:
    """A stack for each shape, and the way back from such stacks to the order of `matrices`."""
    shapes = sorted({matrix.shape for matrix in matrices})

    def unstack(stacks: list[Array]) -> list[Array]:
        rest = dict(zip(shapes, map(iter, stacks), strict=True))
        return [next(rest[matrix.shape]) for matrix in matrices]

    return [jnp.stack([matrix for matrix in matrices if matrix.shape == shape]) for shape in shapes], unstack
