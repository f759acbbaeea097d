"""Input planes and tactics for k in a row: open lines, wins in one move, blocks and forks."""

from functools import cache, partial
from typing import NamedTuple, final

import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.bitsets import count, pack, pack_table
from zero.games.builtin.k_in_a_row import EMPTY, KInARow
from zero.games.game import State
from zero.recipes.encoders import Encoder, Tactics


class Threats(NamedTuple):
    """Masks of playable cells, in order of priority."""

    wins: Array
    forks: Array  # safe, and the opponent cannot stop all that a stone there threatens
    safe: Array  # the opponent cannot win with the next stone
    blocks: Array


@final
class LineEncoder(Encoder):
    kind = state_layout = "k_in_a_row"

    def observe(self, state: State) -> Array:
        game = self.game
        stones = game.board_of(state).stones.astype(jnp.int32)
        flags = jnp.stack(
            [
                stones == state.seat,
                stones == 1 - state.seat,
                # Self-play seldom gives both sides a four, so counts alone do not teach that a win beats a block.
                _playable(game, state) if game.gravity else _best_cells(game, state),
                jnp.full(stones.shape, state.seat == 0),
            ]
        )
        counts = jnp.minimum(_open_lines(game, state), 4).reshape(-1, game.max_plies)
        parts = [flags, counts, *(self._gravity_planes(state) if game.gravity else ())]
        planes = jnp.concatenate([part.astype(jnp.uint8) for part in parts])
        return planes.T.reshape(game.rows, game.columns, -1)

    @property
    def planes(self) -> list[str]:
        sides = ("the mover", "the other side")
        wanted = (
            "1 on each cell where a stone would land"
            if self.game.gravity
            else "1 on the first of these kinds of legal cell that there is: those that win; safe ones that leave the "
            "mover two winning cells; safe ones, after which the other side cannot win at once; those where the "
            "other side would win; all"
        )
        planes = [*(f"1 on each stone of {side}" for side in sides), wanted, "all 1 if the mover moved first"]
        planes += [
            f"on each empty cell, how many runs of {self.game.k} cells through it (4 at most) hold exactly {n} of the "
            f"stones of {side} and no others" + ", and can still win" * bool(self.game.gomocup_rule)
            for side in sides
            for n in range(1, self.game.k)
        ]
        if self.game.gravity:
            planes += [f"1 on each cell above an empty one where {side} would win" for side in sides]
            planes += ["1 on rows 0, 2, 4... if the mover moved first, and else on the other rows"]
            planes += ["half the row's number, rounded down"]
        return planes

    def _gravity_planes(self, state: State) -> list[Array]:
        """When columns fill up in turn, a threat's row decides who gets it, and a lower one comes first."""
        row, column = np.divmod(np.arange(self.game.max_plies, dtype=np.int32), self.game.columns)
        over = (row[:, None] < row[None]) & (column[:, None] == column[None])
        covered = _open_lines(self.game, state)[:, -1] @ over.astype(np.float32) > 0
        return [covered, (row % 2 == state.seat)[None], jnp.asarray(row // 2)[None]]


@final
class LineTactics(Tactics):
    kind = state_layout = "k_in_a_row"

    def candidates(self, state: State) -> Array:
        game, cells = self.game, _best_cells(self.game, state)
        return cells.reshape(game.rows, game.columns).any(axis=0) if game.gravity else cells

    def proven_value(self, state: State) -> Array:
        wins, forks, safe, _ = _threats(self.game, state)
        return jnp.where((wins | forks).any(), 1.0, jnp.where(safe.any() | state.done, 0.0, -1.0))


def _best_cells(game: KInARow, state: State) -> Array:
    """[cells] bool: the wins if there are any, else the forks, else the cells that are safe, else the blocks."""
    chosen = _playable(game, state)
    for cells in reversed(_threats(game, state)):
        chosen = jnp.where(cells.any(), cells, chosen)
    return chosen


def _playable(game: KInARow, state: State) -> Array:
    """[cells] bool: where a legal move would put its stone."""
    if not game.gravity:
        return state.legal
    empty = game.board_of(state).stones == EMPTY
    return empty & jnp.pad(~empty[: -game.columns], (game.columns, 0), constant_values=True) & ~state.done


def _threats(game: KInARow, state: State) -> Threats:
    own_wins, their_wins = _open_lines(game, state)[:, -1] > 0
    playable = _playable(game, state)
    blocks = playable & their_wins
    safe = playable & (_stopping_cells(game, state) if game.blockable else blocks.sum() == blocks.astype(jnp.int32))
    if game.gravity:  # a stone just below the opponent's winning cell would make it playable
        safe &= ~jnp.pad(their_wins[game.columns :], (0, game.columns))
    forks = jnp.tile(_forking_columns(game, state), game.rows) if game.gravity else _forking_cells(game, state)
    return Threats(playable & own_wins, safe & forks, safe, blocks)


def _stopping_cells(game: KInARow, state: State) -> Array:
    """[cells] bool: a stone there stops each line that the opponent could complete, from inside or at its open end."""
    own, theirs = _filled(game, state)
    threats = (theirs == game.k - 1) & (own == 0)
    closes = threats[None] & (game.end_stones(game.board_of(state).stones)[::-1] == state.seat.astype(jnp.int8))
    inside, at_an_end = threats.astype(float) @ _cells_of_lines(game), closes.ravel().astype(float) @ _ends(game)
    return inside + at_an_end == threats.sum().astype(float)


def _forking_cells(game: KInARow, state: State) -> Array:
    """[cells] bool: a stone there leaves the mover two cells that would each win.

    A line two stones short has two empty cells, and the sum of their numbers says which. So a cell forks when
    those sums are not all equal over the lines through it, which is when they have a variance.
    """
    own, theirs = _filled(game, state)
    if game.blockable:  # one stone might stop two lines, if one of them is already blocked at an end
        ends = game.end_stones(game.board_of(state).stones)
        theirs = jnp.where((ends == 1 - state.seat.astype(jnp.int8)).any(axis=0), 1, theirs)
    product = partial(jnp.matmul, precision="highest")  # whole numbers below 2**24, which must stay exact
    numbers = jnp.where(game.board_of(state).stones == EMPTY, np.arange(game.max_plies, dtype=np.float32), 0)
    sums = product(numbers, _cells_of_lines(game).T)
    powers = jnp.where(((own == game.k - 2) & (theirs == 0))[None], jnp.stack([sums**0, sums, sums**2]), 0)
    lines, total, squares = product(powers, _cells_of_lines(game)).astype(jnp.int32)
    return lines * squares != total**2


def _forking_columns(game: KInARow, state: State) -> Array:
    """[columns] bool: a stone there leaves the mover two playable threats, or one with another on top of it."""
    own, theirs = _filled(game, state)
    one_short, two_short = pack(jnp.stack([(own == game.k - missing) & (theirs == 0) for missing in (1, 2)]))
    heights = (game.board_of(state).stones != EMPTY).reshape(game.rows, game.columns).sum(axis=0)
    cells = (heights[None] + jnp.arange(3)[:, None]) * game.columns + np.arange(game.columns, dtype=np.int32)[None]
    # [words, columns] each: the lines through the next three cells of every column
    table = pack_table(np.pad(game.lines, ((0, 3 * game.columns), (0, 0)))).T
    first, second, third = jnp.asarray(table)[:, cells].swapaxes(0, 1)
    threatened = one_short[:, None] | (two_short[:, None] & first)
    same = np.eye(game.columns, dtype=bool)[None]  # [1, the column played, any column]
    playable, on_top = (
        count(threatened[:, :, None] & jnp.where(same, raised[:, None], level[:, None])) > 0
        for level, raised in ((first, second), (second, third))
    )
    return (playable.astype(jnp.int32) + (playable & on_top).astype(jnp.int32)).sum(axis=1) > 1


def _filled(game: KInARow, state: State) -> Array:
    """[2, lines]: how many stones the mover has in each line, and then the opponent.

    A side counts as having too many in a line that it has begun, and that its ends have spoiled.
    """
    board = game.board_of(state)
    filled = board.filled
    if game.gomocup_rule:
        filled = jnp.where(game.spoiled(board.stones) & (filled > 0), game.k + 1, filled)
    return jnp.where(state.seat == 0, filled, filled[::-1])


def _open_lines(game: KInARow, state: State) -> Array:
    """[2, k - 1, cells]: for the mover and then the opponent, the number of lines through each empty cell that hold
    1, 2... stones of that side and none of the other's."""
    filled = _filled(game, state)
    held = jnp.where(filled[::-1] == 0, filled, 0)
    lines = held[:, None, :] == jnp.arange(1, game.k, dtype=jnp.int8)[None, :, None]
    counts = lines.astype(jnp.float32) @ _cells_of_lines(game)
    return jnp.where((game.board_of(state).stones == EMPTY)[None, None], counts, 0)


@cache
def _cells_of_lines(game: KInARow) -> np.ndarray:
    """[lines, cells]. Always the same array, or XLA would not see that two products with it are one."""
    return game.lines.T.astype(np.float32)


def _ends(game: KInARow) -> np.ndarray:
    """[2 * lines, cells]: 1 on each of the `end_cells`."""
    return (game.end_cells.reshape(-1, 1) == np.arange(game.max_plies)).astype(np.float32)
