"""Games won by `k` or more stones in a line: tic-tac-toe, Connect Four, Caro and Gomoku."""

import string
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, final

import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.game import Game, Opening, State, Symmetries
from zero.games.grid import cell_names, square_symmetries
from zero.games.standards import GOMOCUP_BLOCKABLE, GOMOCUP_EXACT

EMPTY, OFF_BOARD = -1, -2


class Board(NamedTuple):
    stones: Array  # [cells] int8, a seat or EMPTY
    filled: Array  # [2, lines] int8, each seat's stones in each line of k cells


@final
@dataclass(frozen=True)
class KInARow(Game):
    rows: int
    columns: int
    k: int
    gravity: bool = False  # a move names a column, and the stone falls; without it the board must be square
    pro_distance: int = 0  # the Pro opening: first the centre, and the third stone at least this far from it
    opening_plies: int = 4
    exact: bool = False  # a line of more than k does not win
    blockable: bool = False  # a line of k with an opposing stone at each end does not win. The edge blocks nothing.

    has_owners = True
    state_layout = "k_in_a_row"
    planes = ("1 on each stone of the mover", "1 on each stone of the other side", "all 1 if the mover moved first")

    @property
    def moves_are_cells(self) -> bool:
        return not self.gravity

    @property
    def moves_are_columns(self) -> bool:  # type: ignore[override]
        return self.gravity

    @property
    def k_in_a_row(self) -> int:  # type: ignore[override]
        return self.k

    @property
    def gomocup_rule(self) -> int:  # type: ignore[override]
        return GOMOCUP_EXACT * self.exact + GOMOCUP_BLOCKABLE * self.blockable

    @property
    def rules_note(self) -> str:  # type: ignore[override]
        wins = f"Exactly {self.k} stones in a line win." if self.exact else f"{self.k} or more stones in a line win."
        blocked = f" A line of {self.k} does not win if the other side has a stone at each of its ends."
        return wins + blocked * self.blockable + f" {self.pro_opening}" * bool(self.pro_distance)

    @property
    def pro_opening(self) -> str:
        return (
            "By the opening rule, the first player starts in the centre, and puts their second stone at least "
            f"{self.pro_distance} rows or columns away from it."
        )

    @property
    def anchor_playouts(self) -> tuple[int, ...]:  # type: ignore[override]
        if self.rows * self.columns <= 16:
            return (4, 16)
        return (4, 16, 64, 256, 1024) if self.gravity else (4, 16, 64, 256)

    @cached_property
    def move_names(self) -> tuple[str, ...]:
        if self.gravity:
            return tuple(str(column + 1) for column in range(self.columns))
        return cell_names(self.rows, self.columns, string.ascii_lowercase)

    @property
    def max_plies(self) -> int:
        return self.rows * self.columns

    @property
    def opening(self) -> Opening:
        return Opening(self.opening_plies, by_picture=True)

    @cached_property
    def symmetries(self) -> Symmetries:
        cells = np.arange(self.max_plies, dtype=np.int32).reshape(self.rows, self.columns)
        mirrored = np.stack([each.ravel() for each in (cells, cells[:, ::-1], cells[::-1], cells[::-1, ::-1])])
        if self.gravity:
            return Symmetries(mirrored[:2], np.stack([cells[0], cells[0, ::-1]]))
        table = square_symmetries(self.rows) if self.rows == self.columns else mirrored
        return Symmetries(table, table)

    @cached_property
    def lines(self) -> np.ndarray:  # type: ignore[override]
        inside = self._lines_with_ends[:, 1:-1]
        return np.stack([np.isin(np.arange(self.max_plies), line) for line in inside], axis=1).astype(np.int8)

    @cached_property
    def end_cells(self) -> np.ndarray:
        """[2, lines]: the cell before each line, and the one after it. Off the board, that is the number of cells."""
        return self._lines_with_ends[:, [0, -1]].T

    @cached_property
    def _lines_with_ends(self) -> np.ndarray:
        cells, along = np.arange(self.max_plies, dtype=np.int32).reshape(self.rows, -1), np.arange(-1, self.k + 1)
        framed = np.pad(cells, 1, constant_values=self.max_plies)
        lines = [
            framed[1 + row + along * up, 1 + column + along * right]
            for up, right in ((0, 1), (1, 0), (1, 1), (1, -1))
            for row in range(self.rows - (self.k - 1) * up)
            for column in range(self.columns)
            if 0 <= column + (self.k - 1) * right < self.columns
        ]
        return np.stack(lines)

    def end_stones(self, stones: Array) -> Array:
        """[2, lines]: what stands on the `end_cells`."""
        return jnp.append(stones, jnp.int8(OFF_BOARD))[self.end_cells]

    def spoiled(self, stones: Array) -> Array:
        """[seats, lines]: the stones at its ends keep the line from ever winning for that seat."""
        holds = self.end_stones(stones)[None] == jnp.arange(2, dtype=jnp.int8)[:, None, None]
        return (self.exact & holds.any(axis=1)) | (self.blockable & holds[::-1].all(axis=1))

    def init(self, key: Array) -> State:
        stones = jnp.full(self.max_plies, EMPTY, jnp.int8)
        start = jnp.int32(0)
        board = Board(stones, jnp.zeros((2, self.lines.shape[1]), jnp.int8))
        return State(start, self._legal(stones, start), jnp.zeros(2), jnp.bool_(False), start, board)

    def play(self, state: State, move: Array, key: Array) -> State:
        stones, filled = state.board
        cells = jnp.arange(self.max_plies)
        cell = move
        if self.gravity:
            cell += self.columns * jnp.sum((cells % self.columns == move) & (stones != EMPTY))
        mover = jnp.arange(2) == state.seat
        stones = jnp.where(cells == cell, state.seat.astype(jnp.int8), stones)
        filled += jnp.where(mover[:, None], jnp.asarray(self.lines)[cell][None], 0)
        won = jnp.any((filled == self.k) & ~self.spoiled(stones) if self.gomocup_rule else filled == self.k)
        ply = state.ply + 1
        return State(
            seat=1 - state.seat,
            legal=self._legal(stones, ply),
            rewards=jnp.where(mover, 1.0, -1.0) * won.astype(jnp.float32),
            done=won | (ply == self.max_plies),
            ply=ply,
            board=Board(stones, filled),
        )

    def observe(self, state: State) -> Array:
        stones, seat = state.board.stones, state.seat.astype(jnp.int8)
        planes = [stones == seat, stones == 1 - seat, jnp.full(stones.shape, seat == 0)]
        return jnp.stack(planes, axis=-1).reshape(self.rows, self.columns, -1)

    def owners(self, state: State) -> Array:
        return state.board.stones

    def picture(self, state: State) -> np.ndarray:
        return state.board.stones.reshape(self.rows, self.columns)

    def why_illegal(self, state: State, move: int) -> str:
        if self.gravity:
            return "That column is full."
        return self.pro_opening if state.board.stones[move] == EMPTY else "That cell is taken."

    def ending(self, state: State) -> str:
        return f"{self.k} in a row" if state.rewards.any() else "full board"

    def _legal(self, stones: Array, ply: Array) -> Array:
        empty = stones == EMPTY
        if self.gravity:
            return empty[-self.columns :]
        if not self.pro_distance:
            return empty
        # With an even size, the centre is four cells.
        distance = np.abs(2 * np.indices((self.rows, self.columns)) - (self.rows - 1)).max(axis=0).ravel() // 2
        return empty & ((ply != 0) | (distance == 0)) & ((ply != 2) | (distance >= self.pro_distance))


def five_in_a_row(name: str, size: int, pro: bool, exact: bool, blockable: bool) -> KInARow:
    distance = min(3 if size < 15 else 4, (size - 1) // 2)
    return KInARow(name, size, size, 5, pro_distance=pro * distance, exact=exact, blockable=blockable)
