"""A stored `Structure` as arrays, checked against its game."""

from typing import Any, NamedTuple

import numpy as np

from zero.errors import UsageError
from zero.games.game import Game, Symmetries
from zero.storage.structure import NEVER_LEGAL, Groups, Structure, Table

MOST_ENTRIES = 2**15 - 1  # moves, cells or features that a table can number
MOST_PLANES = 256
MOST_GROUP_CELLS = 1024  # each cell holds a set of cells

Steps = tuple[tuple[int, int], ...]  # from a cell to others, in rows and columns


class Layout(NamedTuple):
    """How to read an observation as a board."""

    rows: int
    columns: int
    places: np.ndarray | None = None  # as `Structure.layout`

    def board(self, flat: Any, numpy: Any = np) -> Any:
        """From [features, ...] to [cells, planes, ...], with NumPy or with JAX."""
        if self.places is not None:
            with_zero = numpy.concatenate([flat, numpy.zeros_like(flat[:1])])
            flat = with_zero[self.places.ravel() % len(with_zero)]
        return flat.reshape(self.rows * self.columns, -1, *flat.shape[1:])


class GroupTables(NamedTuple):
    """The fields are those of `Groups`."""

    neighbours: Steps
    on_board: np.ndarray
    goals: np.ndarray
    need_liberties: bool


class Tables(NamedTuple):
    """The fields are those of `Structure`."""

    layout: Layout
    indicators: tuple[tuple[int, float], ...]
    owners: np.ndarray
    turn_cells: np.ndarray
    view_cells: np.ndarray
    view_features: np.ndarray
    origins: np.ndarray
    targets: np.ndarray
    drop_axis: int | None
    symmetries: Symmetries
    orbits: tuple[Steps, ...]
    groups: GroupTables | None
    branching: int
    lead_wins: int


def packed(numbers: Any) -> Table:
    return np.asarray(numbers, "<i2").tobytes()


def unpacked(game: Game, stored: Structure) -> Tables:
    """Raises UsageError unless every table fits the game."""
    try:
        return _unpacked(game, stored)
    except ValueError:
        raise UsageError(f"Its recipe describes another board, or other moves, than {game.name} has now.") from None


def _unpacked(game: Game, stored: Structure) -> Tables:
    spec, cells, moves = game.observation_spec, stored.rows * stored.columns, game.num_moves
    places = _table(stored.layout, (cells, -1), -1, spec.size - 1) if stored.layout else None
    planes = spec.shape[-1] if places is None else places.shape[1]
    features = planes + len(stored.indicators)
    symmetries = Symmetries(_orders(stored.symmetry_cells, -1, cells), _orders(stored.symmetry_moves, -1, moves))
    is_board = places is not None or spec.shape[:-1] == (stored.rows, stored.columns)
    has_its_planes = all(0 <= plane < planes for plane, _ in stored.indicators)
    if not (is_board and has_its_planes and len(symmetries.cells) == len(symmetries.moves)):
        raise ValueError
    return Tables(
        Layout(stored.rows, stored.columns, places),
        stored.indicators,
        _table(stored.owners, (2, features), -1, 1),
        _orders(stored.turn_cells, cells),
        _orders(stored.view_cells, cells),
        _orders(stored.view_features, features),
        _table(stored.origins, (2, moves), NEVER_LEGAL, cells - 1),
        _table(stored.targets, (2, moves), NEVER_LEGAL, cells - 1),
        stored.drop_axis,
        symmetries,
        stored.orbits,
        _groups(stored.groups, cells) if stored.groups else None,
        stored.branching,
        stored.lead_wins,
    )


def _groups(stored: Groups, cells: int) -> GroupTables:
    if cells > MOST_GROUP_CELLS:
        raise ValueError
    goals = _table(stored.goals, (2, -1, cells), 0, 1) if stored.goals else np.zeros((2, 0, cells))
    return GroupTables(stored.neighbours, _table(stored.on_board, (cells,), 0, 1) > 0, goals > 0, stored.need_liberties)


def _table(data: Table, shape: tuple[int, ...], least: int, most: int) -> np.ndarray:
    numbers = np.frombuffer(data, "<i2").astype(np.int32).reshape(shape)
    if not least <= numbers.min() <= numbers.max() <= most:
        raise ValueError
    return numbers


def _orders(data: Table, *shape: int) -> np.ndarray:
    if (np.sort(numbers := _table(data, shape, 0, shape[-1])) != np.arange(shape[-1])).any():
        raise ValueError
    return numbers
