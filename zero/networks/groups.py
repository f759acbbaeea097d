"""Input planes about *groups*: pieces of one side that are joined through neighbouring cells.

A small network cannot follow a group across the board, so where the rules depend on groups it is told about them.
Arrays end with [rows, columns, batch]. `sides` starts with [2]: the mover's pieces, and the opponent's.
"""

from collections.abc import Callable
from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from zero.recipes.structure.tables import Steps

CONNECTION_PLANES, LIBERTY_PLANES = 8, 23
_FAR = 100.0
_HALVED_AT = (2, 2, 1, 3)  # the distance at which each kind of connection plane has a half


def connection_planes(steps: Steps, sides: Array, empty: Array, goals: Array) -> Array:
    """`goals` are [2, edges, ...] bool. For each side, by how many more pieces it would need: the nearness of a cell to
    its nearest edge and to its farthest, how close its best path through the cell is to its best of all, and that."""
    costs = jnp.where(sides, 0, jnp.where(empty, 1, _FAR))[:, None]

    def spread(known: Array) -> Array:
        return jnp.minimum(known, costs + reduce(jnp.minimum, _around(steps, known, _FAR)))

    to_edges = _settled(spread, jnp.where(goals, costs, _FAR))
    through = (to_edges - costs).sum(axis=1) + costs[:, 0]
    through = jnp.where(costs[:, 0] < _FAR, through, _FAR)
    best = jnp.broadcast_to(through.min(axis=(1, 2), keepdims=True), through.shape)
    distances = (to_edges.min(axis=1), to_edges.max(axis=1), through - best, best)
    return jnp.concatenate([half / (half + each) for half, each in zip(_HALVED_AT, distances, strict=True)])


def liberty_planes(steps: Steps, sides: Array, empty: Array) -> Array:
    """For each side: its groups by their liberties and by their eyes; the empty cells by the liberties that a piece
    would have there; and those that are a group's last liberty. Last, the empty cells with no empty neighbour."""
    alone = _single_cells(*sides.shape[1:3])  # [words, ...]: sets of cells have a bit for each
    holders = sides[:1].astype(np.int32) - sides[1:].astype(np.int32)
    links = [(holders != 0) & (each == holders) for each in _around(steps, holders, 0)]

    def spread(known: Array) -> Array:
        theirs = (jnp.where(link, each, 0) for link, each in zip(links, _around(steps, known, 0), strict=True))
        return reduce(jnp.bitwise_or, theirs, known)

    liberties = _settled(spread, reduce(jnp.bitwise_or, _around(steps, jnp.where(empty, alone, 0), 0)))
    counts, by_side = _count(liberties[None]), jnp.where(sides[:, None], liberties[None], 0)
    after = _count(reduce(jnp.bitwise_or, _around(steps, by_side, 0), liberties[None]) & ~alone[None])
    enclosed = empty & (counts == 0)
    is_eye = enclosed & ~_beside(steps, jnp.concatenate([sides[1:], sides[:1]]))
    eyes = _count(by_side & jnp.where(is_eye[:, None], alone[None], 0).sum(axis=(2, 3), keepdims=True))
    planes = [*(sides & (counts == n) for n in (1, 2, 3)), sides & (counts > 4), eyes > 0, eyes > 1]
    planes += [empty & each for each in (after < 2, after == 2, after == 3, after > 4)]
    return jnp.concatenate([*planes, empty & _beside(steps, sides & (counts == 1)), enclosed])


def _single_cells(rows: int, columns: int) -> np.ndarray:
    words, bits = np.divmod(np.arange(rows * columns).reshape(1, rows, columns, 1), 31)  # so that none is negative
    return ((words == np.arange(words.max() + 1).reshape(-1, 1, 1, 1)) << bits).astype(np.int32)


def _count(sets: Array) -> Array:
    """Of [sides, words, ...]."""
    return reduce(jnp.add, jnp.unstack(lax.population_count(sets), axis=1))


def _beside(steps: Steps, cells: Array) -> Array:
    return reduce(jnp.logical_or, _around(steps, cells, False))


def _around(steps: Steps, x: Array, outside: float) -> list[Array]:
    *rest, rows, columns, _ = x.shape
    padded = jnp.pad(x, [(0, 0)] * len(rest) + [(1, 1), (1, 1), (0, 0)], constant_values=outside)
    return [padded[..., 1 + up : 1 + up + rows, 1 + right : 1 + right + columns, :] for up, right in steps]


def _settled(spread: Callable[[Array], Array], start: Array) -> Array:
    def twice(carried: tuple[Array, Array]) -> tuple[Array, Array]:
        once = lax.optimization_barrier(spread(carried[0]))  # or XLA works it out again for each neighbour
        return (again := spread(once)), (again != once).any()

    return lax.while_loop(lambda carried: carried[1], twice, (start, jnp.bool_(True)))[0]
