"""Games won by `k` or more stones in a line: tic-tac-toe, Connect Four, Caro and Gomoku."""

import string
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, final

import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.bitsets import count, pack, pack_table
from zero.games.game import Game, Opening, State, Symmetries
from zero.games.grid import cell_names, square_symmetries
from zero.games.traits import Preset, PresetSize

EMPTY = -1

_MINUTES = {4: 0.5, 9: 1, 42: 5, 81: 10}  # up to so many cells; an hour for larger boards
_TINY_CELLS = 16
_TINY = {"network": "dense", "optimiser": "adamw", "learning_rate": 0.003, "reuse": 4, "value_scale": 0.3}
_TINY |= {"value_lambda": 0.8, "owner_weight": 0, "random_early": 0.4, "random_later": 0.08, "window": 0.5}
_ALPHAZERO = {"network": "windows", "learning_rate": 0.008, "reuse": 3, "value_lambda": 0.93}
_ALPHAZERO |= {"random_early": 0.2, "random_later": 0.02, "average_updates": 200}
# With few moves to choose from, self-play would soon repeat itself.
_GRAVITY = {"owner_weight": 5, "early_plies": 6, "random_early": 0.6, "window": 0.6, "value_scale": 1.2}
# The candidates are an input plane there, so a wide margin is easy to learn.
_FREE_PLACEMENT = {"margin": 20, "value_scale": 0.3, "uncertainty_exponent": 0.7}
_SIZES = (
    PresetSize(12, 3, 16, 8, 2**17),
    PresetSize(40, 4, 24, 8, 2**18),
    PresetSize(200, 5, 32, 12, 2**18),
    PresetSize(1000, 6, 48, 16, 2**19),
    PresetSize(10_000, 8, 64, 32, 2**19),
    PresetSize(1e9, 12, 128, 32, 2**19),
)


class Board(NamedTuple):
    stones: Array  # [cells] int8, a seat or EMPTY
    filled: Array  # [2, lines] int8, each seat's stones in each line of k cells


class Tactics(NamedTuple):
    """Masks of playable cells, the most wanted first."""

    wins: Array
    forks: Array  # safe, and they cannot stop all that it threatens
    safe: Array  # they cannot win with their next stone
    blocks: Array


@final
@dataclass(frozen=True)
class KInARow(Game):
    rows: int
    columns: int
    k: int
    gravity: bool = False  # a move names a column, and the stone falls; without it the board must be square
    pro_distance: int = 0  # the Pro opening: first the centre, and the third stone at least this far from it
    opening_plies: int = 4

    has_owners = True

    @property
    def moves_are_cells(self) -> bool:
        return not self.gravity

    @property
    def moves_are_columns(self) -> bool:  # type: ignore[override]
        return self.gravity

    @property
    def column_policy(self) -> bool:  # type: ignore[override]
        return self.gravity

    @property
    def k_in_a_row(self) -> int:  # type: ignore[override]
        return self.k

    @property
    def rules_note(self) -> str:  # type: ignore[override]
        return f"{self.k} or more stones in a line win." + f" {self.pro_opening}" * bool(self.pro_distance)

    @property
    def pro_opening(self) -> str:
        return (
            "By the opening rule, the first player starts in the centre, and puts their second stone at least "
            f"{self.pro_distance} rows or columns away from it."
        )

    @property
    def training_preset(self) -> Preset:  # type: ignore[override]
        cells = self.rows * self.columns
        minutes = next((minutes for most, minutes in _MINUTES.items() if cells <= most), 60)
        if cells <= _TINY_CELLS:
            return Preset(minutes, _TINY, (PresetSize(1e9, 1, 64, 16, 2**16),))
        return Preset(minutes, _ALPHAZERO | (_GRAVITY if self.gravity else _FREE_PLACEMENT), _SIZES)

    @property
    def anchor_playouts(self) -> tuple[int, ...]:  # type: ignore[override]
        if self.rows * self.columns <= _TINY_CELLS:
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
        along = np.arange(self.k)
        lines = [
            (row + along * up) * self.columns + column + along * right
            for up, right in ((0, 1), (1, 0), (1, 1), (1, -1))
            for row in range(self.rows - (self.k - 1) * up)
            for column in range(self.columns)
            if 0 <= column + (self.k - 1) * right < self.columns
        ]
        return np.stack([np.isin(np.arange(self.max_plies), line) for line in lines], axis=1).astype(np.int8)

    @cached_property
    def _cells_of_lines(self) -> np.ndarray:
        """Always the same array, or XLA would not see that two products with it are one."""
        return self.lines.T.astype(np.float32)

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
        won = jnp.any(filled == self.k)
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
        stones = state.board.stones.astype(jnp.int32)
        flags = jnp.stack(
            [
                stones == state.seat,
                stones == 1 - state.seat,
                # Self-play seldom gives both sides a four, so counts alone do not teach that a win beats a block.
                self._playable(state) if self.gravity else self.candidates(state),
                jnp.full(stones.shape, state.seat == 0),
            ]
        )
        counts = jnp.minimum(self._open_lines(state), 4).reshape(-1, self.max_plies)
        parts = [flags, counts, *(self._gravity_planes(state) if self.gravity else ())]
        planes = jnp.concatenate([part.astype(jnp.uint8) for part in parts])
        return planes.T.reshape(self.rows, self.columns, -1)

    @property
    def planes(self) -> list[str]:
        sides = ("the mover", "the other side")
        wanted = (
            "1 on each cell where a stone would land"
            if self.gravity
            else "1 on the first of these kinds of legal cell that there is: those that win; safe ones that leave the "
            "mover two winning cells; safe ones, after which the other side cannot win at once; those where the "
            "other side would win; all"
        )
        planes = [*(f"1 on each stone of {side}" for side in sides), wanted, "all 1 if the mover moved first"]
        planes += [
            f"on each empty cell, how many runs of {self.k} cells through it (4 at most) hold exactly {n} of the "
            f"stones of {side} and no others"
            for side in sides
            for n in range(1, self.k)
        ]
        if self.gravity:
            planes += [f"1 on each cell above an empty one where {side} would win" for side in sides]
            planes += ["1 on rows 0, 2, 4... if the mover moved first, and else on the other rows"]
            planes += ["half the row's number, rounded down"]
        return planes

    def candidates(self, state: State) -> Array:
        """A win if there is one, else a fork, else a move that does not lose at once, else a block."""
        chosen = self._playable(state)
        for cells in reversed(self._tactics(state)):
            chosen = jnp.where(cells.any(), cells, chosen)
        return chosen.reshape(self.rows, self.columns).any(axis=0) if self.gravity else chosen

    def verdict(self, state: State) -> Array:
        wins, forks, safe, _ = self._tactics(state)
        return jnp.where((wins | forks).any(), 1.0, jnp.where(safe.any() | state.done, 0.0, -1.0))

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
        distance = np.abs(np.indices((self.rows, self.columns)) - self.rows // 2).max(axis=0).ravel()
        return empty & ((ply != 0) | (distance == 0)) & ((ply != 2) | (distance >= self.pro_distance))

    def _playable(self, state: State) -> Array:
        """[cells] bool: where a legal move would put its stone."""
        if not self.gravity:
            return state.legal
        empty = state.board.stones == EMPTY
        return empty & jnp.pad(~empty[: -self.columns], (self.columns, 0), constant_values=True) & ~state.done

    def _tactics(self, state: State) -> Tactics:
        threats, dangers = self._open_lines(state)[:, -1] > 0
        playable = self._playable(state)
        blocks = playable & dangers
        safe = playable & (blocks.sum() == blocks.astype(jnp.int32))
        if self.gravity:
            safe &= ~self._under(dangers)
        forks = jnp.tile(self._forking_columns(state), self.rows) if self.gravity else self._forking_cells(state)
        return Tactics(playable & threats, safe & forks, safe, blocks)

    def _forking_cells(self, state: State) -> Array:
        """[cells] bool: a stone there leaves the mover two cells that would each win.

        A line two stones short has two empty cells, and the sum of their numbers says which. So a cell forks when
        those sums are not all equal over the lines through it, which is when they have a variance.
        """
        own, theirs = self._filled(state)
        product = partial(jnp.matmul, precision="highest")  # whole numbers below 2**24, which must stay exact
        numbers = jnp.where(state.board.stones == EMPTY, np.arange(self.max_plies, dtype=np.float32), 0)
        sums = product(numbers, self._cells_of_lines.T)
        powers = jnp.where(((own == self.k - 2) & (theirs == 0))[None], jnp.stack([sums**0, sums, sums**2]), 0)
        lines, total, squares = product(powers, self._cells_of_lines).astype(jnp.int32)
        return lines * squares != total**2

    def _forking_columns(self, state: State) -> Array:
        """[columns] bool: a stone there leaves the mover two playable threats, or one with another on top of it."""
        own, theirs = self._filled(state)
        one_short, two_short = pack(jnp.stack([(own == self.k - missing) & (theirs == 0) for missing in (1, 2)]))
        heights = (state.board.stones != EMPTY).reshape(self.rows, self.columns).sum(axis=0)
        cells = (heights[None] + jnp.arange(3)[:, None]) * self.columns + np.arange(self.columns, dtype=np.int32)[None]
        # [words, columns] each: the lines through the next three cells of every column
        table = pack_table(np.pad(self.lines, ((0, 3 * self.columns), (0, 0)))).T
        first, second, third = jnp.asarray(table)[:, cells].swapaxes(0, 1)
        threatened = one_short[:, None] | (two_short[:, None] & first)
        same = np.eye(self.columns, dtype=bool)[None]  # [1, the column played, any column]
        playable, on_top = (
            count(threatened[:, :, None] & jnp.where(same, raised[:, None], level[:, None])) > 0
            for level, raised in ((first, second), (second, third))
        )
        return (playable.astype(jnp.int32) + (playable & on_top).astype(jnp.int32)).sum(axis=1) > 1

    def _gravity_planes(self, state: State) -> list[Array]:
        """When columns fill up in turn, a threat's row decides who gets it, and a lower one comes first."""
        row, column = np.divmod(np.arange(self.max_plies, dtype=np.int32), self.columns)
        over = (row[:, None] < row[None]) & (column[:, None] == column[None])
        covered = self._open_lines(state)[:, -1] @ over.astype(np.float32) > 0
        return [covered, (row % 2 == state.seat)[None], jnp.asarray(row // 2)[None]]

    def _under(self, cells: Array) -> Array:
        return jnp.pad(cells[self.columns :], (0, self.columns))

    def _filled(self, state: State) -> Array:
        """[2, lines]: the mover's stones in each line, then the other's."""
        return jnp.where(state.seat == 0, state.board.filled, state.board.filled[::-1])

    def _open_lines(self, state: State) -> Array:
        """[2, k - 1, cells]: for the mover, then the other, the lines through each empty cell that
        hold 1, 2... stones of that side and none of the other's."""
        filled = self._filled(state)
        held = jnp.where(filled[::-1] == 0, filled, 0)
        lines = held[:, None, :] == jnp.arange(1, self.k, dtype=jnp.int8)[None, :, None]
        counts = lines.astype(jnp.float32) @ self._cells_of_lines
        return jnp.where((state.board.stones == EMPTY)[None, None], counts, 0)
