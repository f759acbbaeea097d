"""What zero found out about a board game by playing it. It is part of a recipe, so it never changes once stored."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

NO_CELL, NEVER_LEGAL = -1, -2  # in place of a move's cell

Table = bytes  # little-endian int16 numbers, which JSON holds as base64
Side = Annotated[int, Meta(ge=1, le=2**15)]
Offsets = Annotated[
    tuple[tuple[Annotated[int, Meta(ge=-1, le=1)], Annotated[int, Meta(ge=-1, le=1)]], ...],
    Meta(min_length=1, max_length=9),
]


class Groups(Struct, frozen=True):
    """How the rules depend on *groups*: pieces of one seat that are joined through neighbouring cells."""

    neighbours: Offsets
    on_board: Table  # [cells]: 1 where a piece can be
    goals: Table  # [2, edges, cells] by seat: 1 on each of the edges that end the game once a group joins them
    need_liberties: bool  # no group is ever left without an empty neighbour


class Structure(Struct, frozen=True):
    """The *features* of a cell are the board's planes, and then the `indicators`.

    In a table of cells, cell `i` shows what cell `table[i]` showed.
    """

    rows: Side
    columns: Side
    layout: Table  # [cells, planes]: places in the flat observation, or -1. Empty if the observation is the board.
    indicators: tuple[tuple[int, float], ...]  # a plane, and one of the few values that it takes
    owners: Table  # [2, features] by the seat to move: 1 for the mover's pieces, -1 for the opponent's, and else 0
    turn_cells: Table  # [cells]: from one seat's observation to the other's, of the same position
    view_cells: Table  # [cells]: from seat 1's observation to one in which it seems to be seat 0
    view_features: Table  # [features]: likewise
    origins: Table  # [2, moves] by the seat to move: the cell of its observation that a piece leaves
    targets: Table  # [2, moves]: the cell where a piece arrives
    drop_axis: Literal[0, 1] | None  # pieces fall along it, and a target is the first cell of its column or row
    symmetry_cells: Table  # [symmetries, cells], as in a game's `symmetries`
    symmetry_moves: Table  # [symmetries, moves]
    orbits: Annotated[tuple[Offsets, ...], Meta(min_length=1, max_length=9)]  # steps that the symmetries exchange
    groups: Groups | None
    branching: int  # the mean number of legal moves
    lead_wins: int  # where one seat ended two pieces ahead or more and one won, how often they were the same, in %
