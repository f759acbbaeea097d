"""Rectangular boards. Cell 0 is the bottom left corner, and numbers run along each row."""

import numpy as np


def cell_names(rows: int, columns: int, letters: str) -> tuple[str, ...]:
    return tuple(f"{letters[column]}{row + 1}" for row in range(rows) for column in range(columns))


def square_symmetries(size: int) -> np.ndarray:
    """The eight rotations and reflections, as permutations of the cells: [8, size * size]."""
    cells = np.arange(size * size, dtype=np.int32).reshape(size, size)
    return np.stack([np.rot90(board, turns).ravel() for board in (cells, cells.T) for turns in range(4)])
