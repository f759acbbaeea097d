"""The ways in which a board may lie in an observation that is not shaped as one, such as a flat list.

These are guesses. `finding` takes one only if the rules bear out its shape.
"""

import math
from collections.abc import Iterator

import numpy as np

from zero.recipes.structure.sample import Sample
from zero.recipes.structure.tables import MOST_ENTRIES, Layout

FEWEST_CELLS = 17  # on a smaller board, a dense network learns as fast
_MOST_PLANES, _MOST_OTHERS = 16, 8  # the others are features of no cell, such as a score
_POSITIONS = 2000
_FEWEST_OVERLAPS = 20  # that two planes would have by chance


def guess_layouts(sample: Sample) -> Iterator[Layout]:
    """The likeliest first. Each of the other features fills a plane."""
    flat = sample.seen[sample.live][:, 0]
    flat, size = flat[:: 1 + len(flat) // _POSITIONS], flat.shape[1]
    for others in range(_MOST_OTHERS + 1 if size <= MOST_ENTRIES else 0):
        for start in dict.fromkeys((0, others)):
            for places in _cells_and_planes(np.arange(start, start + size - others)):
                if (shapes := list(_shapes(len(places)))) and _holds_pieces(flat[:, places[:, :2]]):
                    rest = np.setdiff1d(np.arange(size), places)
                    yield from (
                        _layout(shape, np.hstack([places, np.tile(rest, (len(places), 1))])) for shape in shapes
                    )


def _cells_and_planes(features: np.ndarray) -> Iterator[np.ndarray]:
    """Each as [cells, planes]: plane after plane, or cell after cell."""
    for planes in range(min(_MOST_PLANES, len(features) // FEWEST_CELLS), 0, -1):
        if len(features) % planes == 0:
            yield features.reshape(planes, -1).T
            if planes > 1:
                yield features.reshape(-1, planes)


def _holds_pieces(values: np.ndarray) -> bool:
    """Of [positions, cells, planes]: one plane has a number for each seat's pieces, or two never mark the same cell."""
    if values.shape[2] == 1:
        return len(np.unique(values)) > 2
    first, second = np.moveaxis(values != 0, 2, 0)
    return not (first & second).any() and (first.sum(axis=0) * second.mean(axis=0)).sum() > _FEWEST_OVERLAPS


def _shapes(cells: int) -> Iterator[np.ndarray]:
    """Boards with so many cells, as masks: rectangles, a hexagon, triangles, and the squares of one colour."""
    sides = [rows for rows in range(3, cells // 3 + 1) if cells % rows == 0 and 1 / 3 <= rows * rows / cells <= 3]
    for rows in sorted(sides, key=lambda rows: rows + cells // rows):
        yield np.ones((rows, cells // rows), bool)
    for side in range(math.isqrt(cells), math.isqrt(2 * cells) + 2):
        row, column = np.indices((side, side))
        hexagon = (abs(row + column - side + 1) <= side // 2) & (side % 2 == 1)
        masks = (hexagon, column <= row, row + column < side, (row + column) % 2 == 0, (row + column) % 2 == 1)
        yield from (mask for mask in masks if mask.sum() == cells)


def _layout(mask: np.ndarray, places: np.ndarray) -> Layout:
    (table := np.full((mask.size, places.shape[1]), -1))[mask.ravel()] = places
    return Layout(len(mask), mask.shape[1], table)
