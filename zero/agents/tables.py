"""Many games, steered from the host and stepped in batches of one fixed size, so that each function compiles once."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax import Array

from zero.games.game import Game, State, step_batch

_STEP_BATCH = 64

_init = jax.jit(lambda game, key: game.init(key), static_argnums=0)
_step = jax.jit(step_batch, static_argnums=0)


def take(tree: Any, rows: Any) -> Any:
    return jax.tree.map(lambda x: x[rows], tree)


def in_batches(function: Callable[[Any, Array], Any], tree: Any, size: int, rng: np.random.Generator) -> Any:
    """`function(rows, key)` over all rows of a pytree of NumPy arrays. The last batch is padded with repeats."""
    count = len(jax.tree.leaves(tree)[0])
    parts = [
        jax.device_get(function(take(tree, np.arange(start, start + size).clip(max=count - 1)), draw_key(rng)))
        for start in range(0, count, size)
    ]
    return jax.tree.map(lambda *pieces: np.concatenate(pieces)[:count], *parts)


def draw_key(rng: np.random.Generator) -> Any:
    """A raw JAX key, made without a trip to the device."""
    return rng.integers(2**32, size=2, dtype=np.uint32)


class Tables:
    def __init__(self, game: Game, count: int, rng: np.random.Generator) -> None:
        self.game, self._rng = game, rng
        start = jax.device_get(_init(game, draw_key(rng)))
        self.states: State = jax.tree.map(lambda x: np.repeat(x[None], count, axis=0), start)  # NumPy arrays
        self.returns = np.zeros((count, game.seats))
        self.moves: list[list[int]] = [[] for _ in range(count)]

    def play(self, rows: Sequence[int] | np.ndarray, moves: Sequence[int] | np.ndarray) -> None:
        """One legal move at each of these tables."""
        rows, moves = np.asarray(rows), np.asarray(moves, np.int32)
        before = (take(self.states, rows), moves)
        after = in_batches(lambda batch, key: _step(self.game, *batch, key), before, _STEP_BATCH, self._rng)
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
