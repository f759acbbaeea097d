"""Rectangular boards. Cell 0 is the bottom left corner, and numbers run along each row."""

import numpy as np

GO_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"  # GTP's columns skip the letter I
SIDES = ((0, 1), (0, -1), (1, 0), (-1, 0))  # steps in rows and columns


def cell_names(rows: int, columns: int, letters: str) -> tuple[str, ...]:
    return tuple(f"{letters[column]}{row + 1}" for row in range(rows) for column in range(columns))


def square_symmetries(size: int) -> np.ndarray:
    """The eight rotations and reflections, as permutations of the cells: [8, size * size]."""
    cells = np.arange(size * size, dtype=np.int32).reshape(size, size)
    return np.stack([np.rot90(board, turns).ravel() for board in (cells, cells.T) for turns in range(4)])


def board_transforms(rows: int, columns: int) -> np.ndarray:
    """The identity, the two mirrors and the half turn, as permutations of the cells. A square board also has the two
    diagonal mirrors, and last the quarter turns."""
    cells = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    boards = [cells, cells[:, ::-1], cells[::-1], cells[::-1, ::-1]]
    boards += [cells.T, cells[::-1, ::-1].T, np.rot90(cells), np.rot90(cells, -1)] * (rows == columns)
    return np.stack([each.ravel() for each in boards])


def reflections(rows: int, columns: int) -> np.ndarray:
    """Those of `board_transforms` that undo themselves."""
    return board_transforms(rows, columns)[:6]


def neighbours(size: int) -> np.ndarray:
    """[size * size, 4]: the cells beside each cell. A cell stands in for its own neighbours off the board."""
    cells = np.indices((size, size)).reshape(2, -1, 1)
    rows, columns = np.clip(cells + np.transpose(SIDES)[:, None], 0, size - 1)
    return (rows * size + columns).astype(np.int32)


def go_move_names(size: int) -> tuple[str, ...]:
    return (*cell_names(size, size, GO_LETTERS), "pass")
