"""Many games, steered from the host and stepped in batches of one fixed size, so that each function compiles once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from zero.errors import BrokenCode
from zero.games.game import Game, State

SEED = "seed="  # the first word of a position in a game of chance


def _key(seed: Array, ply: Array | int) -> Array:
    return jax.random.fold_in(jax.random.key(seed), ply)


@partial(jax.jit, static_argnums=0)
def _init(game: Game, seeds: Array) -> State:
    return jax.vmap(lambda seed: game.init(_key(seed, 0)))(seeds)


@partial(jax.jit, static_argnums=0)
def _step(game: Game, states: State, moves: Array, seeds: Array) -> State:
    return jax.vmap(game.step)(states, moves, jax.vmap(_key)(seeds, states.ply + 1))


def start_states(game: Game, seeds: np.ndarray) -> State:
    """As NumPy arrays. A seed decides all the rolls of its game."""
    states = in_batches(lambda seeds: _init(game, seeds), seeds, _batch_size(game))
    game.raise_failure()
    return states


def step_states(game: Game, states: State, moves: np.ndarray, seeds: np.ndarray) -> State:
    after = in_batches(lambda batch: _step(game, *batch), (states, moves, seeds), _batch_size(game))
    game.raise_failure()
    return after


def _batch_size(game: Game) -> int:
    return 64 if game.max_plies <= 300 else 16  # long games have large states, so padding costs more


def position_text(game: Game, moves: Sequence[int], seed: int) -> str:
    return " ".join([f"{SEED}{seed}"] * game.chance + [game.move_names[move] for move in moves])


def take(tree: Any, rows: Any) -> Any:
    return jax.tree.map(lambda x: x[rows], tree)


def in_batches(function: Callable[[Any], Any], tree: Any, size: int) -> Any:
    """`function` over all rows of a pytree of NumPy arrays. The last batch is padded with repeats."""
    count = len(jax.tree.leaves(tree)[0])
    parts = [
        jax.device_get(function(take(tree, np.arange(start, start + size).clip(max=count - 1))))
        for start in range(0, count, size)
    ]
    return jax.tree.map(lambda *pieces: np.concatenate(pieces)[:count], *parts)


class Tables:
    """A table's seed decides all its rolls, so the seed and the moves are the whole record of a game."""

    def __init__(self, game: Game, count: int, seeds: Any = None) -> None:
        self.game = game
        self.seeds = np.asarray(np.arange(count) if seeds is None else seeds, np.uint32)
        self.states = start_states(game, self.seeds)
        self.returns = np.zeros((count, game.seats))
        self.moves: list[list[int]] = [[] for _ in range(count)]

    def play(self, rows: Sequence[int] | np.ndarray, moves: Sequence[int] | np.ndarray) -> None:
        """One legal move at each of these tables."""
        rows, moves = np.asarray(rows), np.asarray(moves, np.int32)
        before = (take(self.states, rows), moves, self.seeds[rows])
        try:
            after = step_states(self.game, *before)
        except BrokenCode as error:
            raise self._with_seed(error, rows, before) from None
        for whole, part in zip(jax.tree.leaves(self.states), jax.tree.leaves(after), strict=True):
            whole[rows] = part
        self.returns[rows] += after.rewards
        for row, move in zip(rows.tolist(), moves.tolist(), strict=True):
            self.moves[row].append(move)

    def replay(self, lines: Sequence[Sequence[int]]) -> None:
        """Play `lines[i]` at table `i`, as far as it is legal."""
        rows = list(range(len(lines)))
        for ply in range(max(map(len, lines), default=0)):
            rows = [row for row in rows if ply < len(lines[row]) and self.states.legal[row, lines[row][ply]]]
            if rows:
                self.play(rows, [lines[row][ply] for row in rows])

    def position(self, row: int) -> str:
        """As a positions file has it."""
        return position_text(self.game, self.moves[row], self.seeds[row]) or "-"

    def _with_seed(self, error: BrokenCode, rows: np.ndarray, before: tuple[State, Any, Any]) -> BrokenCode:
        """The rules know the moves that failed but not the table, so try each table that has those moves."""
        for number, row in enumerate(rows if self.game.chance else ()):
            line = position_text(self.game, [*self.moves[row], before[1][number]], self.seeds[row])
            if line.partition(" ")[2] == error.position:
                try:
                    step_states(self.game, *take(before, [number]))
                except BrokenCode as again:
                    return BrokenCode(again.problem, line)
        return error
