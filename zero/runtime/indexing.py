"""Reading and writing a batch of tables, with an index for each.

A CPU is fastest with gathers and scatters. A TPU is slow at those, so there a one-hot mask selects the entries.
Both ways give the same results.
"""

from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax


def avoids_gathers() -> bool:
    return jax.default_backend() == "tpu"


def get(tables: Array, *indices: Array) -> Array:
    """`tables[n, *indices[n]]` for each n. The indices must be in bounds."""
    if not avoids_gathers() or jnp.issubdtype(tables.dtype, jax.dtypes.prng_key):  # keys cannot be added up
        return _at(tables, indices).get(mode="promise_in_bounds", wrap_negative_indices=False)
    alone = jnp.where(_one_hot(tables, indices), tables, jnp.zeros((), tables.dtype))
    return alone.sum(axis=tuple(range(1, 1 + len(indices)))).astype(tables.dtype)


def look_up(table: Any, *indices: Array) -> Array:
    """As `get`, from one table for the whole batch."""
    return get(lax.broadcast(table, indices[0].shape), *indices) if avoids_gathers() else jnp.asarray(table)[indices]


def pick(tables: Array, indices: Array) -> Array:
    """`tables[n, indices[n, k]]` for each n and k."""
    return jax.vmap(get, (None, 1), 1)(tables, indices)


def spread(values: Array, indices: Array, others: Array, size: int) -> Array:
    """[batch, size], with `values[n, k]` at `indices[n, k]` of row n, and `others[n]` elsewhere. No index repeats."""
    if not avoids_gathers():
        rows = jnp.broadcast_to(others[:, None], (len(others), size))
        return rows.at[jnp.arange(len(rows))[:, None], indices].set(values, unique_indices=True)
    is_here = indices[:, :, None] == jnp.arange(size)[None, None]
    return jnp.where(is_here.any(axis=1), jnp.where(is_here, values[:, :, None], 0).sum(axis=1), others[:, None])


def set_(tables: Array, values: Array, *indices: Array) -> Array:
    """`tables[n, *indices[n]] = values[n]` for each n. Writes that are out of bounds are dropped."""
    if avoids_gathers():
        return jnp.where(_one_hot(tables, indices), jnp.expand_dims(values, range(1, 1 + len(indices))), tables)
    return _at(tables, indices).set(values, mode="drop", unique_indices=True, wrap_negative_indices=False)


def add(tables: Array, values: Array, *indices: Array) -> Array:
    """`tables[n, *indices[n]] += values[n]` for each n. Writes that are out of bounds are dropped."""
    if avoids_gathers():
        return tables + set_(jnp.zeros_like(tables), values, *indices)
    return _at(tables, indices).add(values, mode="drop", unique_indices=True, wrap_negative_indices=False)


def put(tables: Array, index: Any, values: Array) -> Array:
    """`tables[:, index] = values`. With one index for the whole batch, this is fast on any device."""
    return lax.dynamic_update_index_in_dim(tables, values, index, axis=1)


def permuted(tables: Array, orders: np.ndarray, choices: Array) -> Array:
    """`tables[n, orders[choices[n]]]` for each n. There are few orders, and float32 holds every entry exactly."""
    if not avoids_gathers():
        return jax.vmap(lambda table, order: table[order])(tables, jnp.asarray(orders)[choices])
    matrices = np.eye(orders.shape[1], dtype=np.float32)[orders]
    in_every_order = jnp.einsum("oij,nj...->noi...", matrices, tables.astype(jnp.float32), precision="highest")
    return get(in_every_order, choices).astype(tables.dtype)


def _at(tables: Array, indices: tuple[Array, ...]) -> Any:
    return tables.at[(jnp.arange(len(tables)), *indices)]


def _one_hot(tables: Array, indices: tuple[Array, ...]) -> Array:
    places = (lax.broadcasted_iota(jnp.int32, tables.shape, 1 + axis) for axis in range(len(indices)))
    wanted = (lax.broadcast_in_dim(index, tables.shape, (0,)) for index in indices)
    return reduce(jnp.logical_and, map(jnp.equal, places, wanted))
