"""What zero found out about a board game by playing it. It is part of a recipe, so it never changes once stored."""

from typing import Annotated

from msgspec import Meta, Struct

NO_CELL, NEVER_LEGAL = -1, -2  # in place of a move's cell

Table = bytes  # little-endian int16 numbers, which JSON holds as base64
Offsets = Annotated[
    tuple[tuple[Annotated[int, Meta(ge=-1, le=1)], Annotated[int, Meta(ge=-1, le=1)]], ...],
    Meta(min_length=1, max_length=9),
]


class Structure(Struct, frozen=True):
    """The *features* of a cell are the observation's planes, and then the `indicators`.

    In a table of cells, cell `i` shows what cell `table[i]` showed.
    """

    indicators: tuple[tuple[int, float], ...]  # a plane, and one of the few values that it takes
    owners: Table  # [2, features] by the seat to move: 1 for the mover's pieces, -1 for the opponent's, and else 0
    seat_plane: tuple[int, float] | None  # a plane, and the value that fills it when seat 1 is to move
    turn_cells: Table  # [cells]: from one seat's observation to the other's, of the same position
    view_cells: Table  # [cells]: from seat 1's observation to one in which it seems to be seat 0
    view_features: Table  # [features]: likewise
    origins: Table  # [2, moves] by the seat to move: the cell of its observation that a piece leaves
    targets: Table  # [2, moves]: the cell where a piece arrives
    symmetry_cells: Table  # [symmetries, cells], as in a game's `symmetries`
    symmetry_moves: Table  # [symmetries, moves]
    orbits: Annotated[tuple[Offsets, ...], Meta(min_length=1, max_length=9)]  # steps that the symmetries exchange
