"""Sets as bits of 32-bit words. Wider words would need JAX's 64-bit mode, which a TPU only imitates."""

from collections.abc import Sequence
from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax


def pack(mask: Array) -> Array:
    """[..., members] bool to [..., words], by a product, which a CPU does fastest. Half words are exact in floats."""
    members = np.arange(mask.shape[-1])
    worth = (members[:, None] // 16 == np.arange(2 * -(-len(members) // 32))) * 2.0 ** (members[:, None] % 16)
    halves = (mask.astype(jnp.float32) @ worth.astype(np.float32)).astype(jnp.uint32)
    return halves[..., ::2] | halves[..., 1::2] << 16


def pack_table(mask: np.ndarray) -> np.ndarray:
    """`pack` for the rows of a constant."""
    padded = np.pad(mask, ((0, 0), (0, -mask.shape[1] % 32)))
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view("<u4")


def unpack(words: Array, members: int) -> Array:
    """[words] to [members] bool. A mask for each member is faster on a CPU than shifting and reshaping."""
    return reduce(jnp.bitwise_or, words[:, None] & pack_table(np.eye(members, dtype=bool)).T) != 0


def stack_masks(masks: Sequence[Array]) -> Array:
    """`jnp.stack(masks, axis=-1)`, for up to 32 masks. XLA would fuse all that computes them into one kernel, which
    branches on the last axis for each element. On a GPU, that takes as long as a network's convolutions."""
    if jax.default_backend() == "cpu":  # it ignores the barrier, and would compute every mask for each of them
        return jnp.concatenate(masks).reshape(len(masks), -1).T
    bits = reduce(jnp.bitwise_or, (mask.astype(jnp.uint32) << number for number, mask in enumerate(masks)))
    return lax.optimization_barrier(bits)[:, None] & (np.uint32(1) << np.arange(len(masks), dtype=np.uint32))[None] != 0


def shifted(words: Array, by: int) -> Array:
    """The set with `by` added to each member. `by` may be negative, and must be less than 32 in size."""
    if by > 0:
        return words << by | jnp.pad(words[:-1], (1, 0)) >> 32 - by
    return words >> -by | jnp.pad(words[1:], (0, 1)) << 32 + by


def count(sets: Array) -> Array:
    """The size of each set: [words, ...] to [...] int32."""
    first, *rest = lax.population_count(sets).astype(jnp.int32)
    return sum(rest, first)


def union(sets: Array, axis: int) -> Array:
    return lax.reduce_or(sets, (axis,))
