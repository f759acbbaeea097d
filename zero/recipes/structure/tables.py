"""A stored `Structure` as arrays, checked against its game."""

from typing import Any, NamedTuple

import numpy as np

from zero.errors import UsageError
from zero.games.game import Game, Symmetries
from zero.storage.structure import NEVER_LEGAL, Structure, Table

MOST_ENTRIES = 2**15 - 1  # moves, cells or features that a table can number


class Tables(NamedTuple):
    """The fields are those of `Structure`."""

    indicators: tuple[tuple[int, float], ...]
    owners: np.ndarray
    seat_plane: tuple[int, float] | None
    turn_cells: np.ndarray
    view_cells: np.ndarray
    view_features: np.ndarray
    origins: np.ndarray
    targets: np.ndarray
    symmetries: Symmetries
    orbits: tuple[tuple[tuple[int, int], ...], ...]


def packed(numbers: Any) -> Table:
    return np.asarray(numbers, "<i2").tobytes()


def unpacked(game: Game, stored: Structure) -> Tables:
    """Raises UsageError unless every table fits the game."""
    planes, cells, moves = game.observation_spec.shape[-1], game.cells, game.num_moves
    features = planes + len(stored.indicators)

    def table(data: Table, shape: tuple[int, ...], least: int, most: int) -> np.ndarray:
        numbers = np.frombuffer(data, "<i2").astype(np.int32).reshape(shape)
        if not least <= numbers.min() <= numbers.max() <= most:
            raise ValueError
        return numbers

    def orders(data: Table, *shape: int) -> np.ndarray:
        if (np.sort(numbers := table(data, shape, 0, shape[-1])) != np.arange(shape[-1])).any():
            raise ValueError
        return numbers

    try:
        symmetries = Symmetries(orders(stored.symmetry_cells, -1, cells), orders(stored.symmetry_moves, -1, moves))
        named_planes = [plane for plane, _ in (*stored.indicators, stored.seat_plane or (0, 0))]
        if len(symmetries.cells) != len(symmetries.moves) or not set(named_planes) <= set(range(planes)):
            raise ValueError
        return Tables(
            stored.indicators,
            table(stored.owners, (2, features), -1, 1),
            stored.seat_plane,
            orders(stored.turn_cells, cells),
            orders(stored.view_cells, cells),
            orders(stored.view_features, features),
            table(stored.origins, (2, moves), NEVER_LEGAL, cells - 1),
            table(stored.targets, (2, moves), NEVER_LEGAL, cells - 1),
            symmetries,
            stored.orbits,
        )
    except ValueError:
        raise UsageError(f"Its recipe describes another board, or other moves, than {game.name} has now.") from None
