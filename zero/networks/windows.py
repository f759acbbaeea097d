"""Sums between the cells of a board and its windows: the straight runs of k cells.

Boards are [channels, rows, columns, batch], and windows [channels, windows, batch]. Each sum is the other's transpose,
and so its gradient. The gradients that JAX would derive are slower on a CPU.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # up and right


class Direction(NamedTuple):
    """The windows of one direction, which form a grid."""

    rows: int
    columns: int
    offsets: list[tuple[int, int]]  # of a window's cells, from the corner of the box around it


class Windows(NamedTuple):
    rows: int  # of the board
    columns: int
    k: int

    def directions(self) -> Iterator[Direction]:
        """Those in which a window fits."""
        reach = self.k - 1
        for up, right in _DIRECTIONS:
            rows, columns = self.rows - reach * up, self.columns - reach * abs(right)
            if rows > 0 and columns > 0:
                yield Direction(rows, columns, [(n * up, n * right + reach * (right < 0)) for n in range(self.k)])


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def sum_over_cells(windows: Windows, board: Array) -> Array:
    """For each window, the sum over its cells."""
    grids = (_sliding_sum(board, rows, columns, offsets) for rows, columns, offsets in windows.directions())
    return jnp.concatenate([grid.reshape(len(board), -1, board.shape[-1]) for grid in grids], axis=1)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def sum_over_windows(windows: Windows, x: Array) -> Array:
    """For each cell, the sum over the windows that hold it."""
    boards = []
    for rows, columns, offsets in windows.directions():
        grid, x = x[:, : rows * columns].reshape(len(x), rows, columns, -1), x[:, rows * columns :]
        padded = jnp.pad(grid, ((0, 0), (windows.rows - rows,) * 2, (windows.columns - columns,) * 2, (0, 0)))
        boards.append(_sliding_sum(padded, windows.rows, windows.columns, offsets))  # a window is its own half turn
    return sum(boards[1:], boards[0])


sum_over_cells.defvjp(
    lambda windows, board: (sum_over_cells(windows, board), None),
    lambda windows, _, gradient: (sum_over_windows(windows, gradient),),
)
sum_over_windows.defvjp(
    lambda windows, x: (sum_over_windows(windows, x), None),
    lambda windows, _, gradient: (sum_over_cells(windows, gradient),),
)


def _sliding_sum(x: Array, rows: int, columns: int, offsets: list[tuple[int, int]]) -> Array:
    first, *others = (x[:, up : up + rows, right : right + columns] for up, right in offsets)
    return sum(others, first)
