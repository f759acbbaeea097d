"""Many games at once: functions for compiled code, and `GameBatch`, which the host steers.

The host steps games in chunks of one fixed size, so that each function compiles once.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple, Protocol, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.errors import BrokenCode
from zero.games.game import Game, State, select

SEED = "seed="  # the first word of a position in a game of chance


class HostRules(Protocol):
    """The extra methods of a game that is `on_host`."""

    def init_if(self, wanted: Array, key: Array) -> State:
        """Like `init`, but free to return any state where `wanted` is false."""

    def raise_failure(self) -> None: ...

    def time_methods(self) -> dict[str, float]:
        """The seconds that each method of the rules takes, for one move."""

    def playing_anew(self) -> AbstractContextManager[None]:
        """Meanwhile, the rules play each move that is asked for, even if its result is known."""


class History(NamedTuple):
    """The whole record of a game so far. The seed decides all its rolls."""

    moves: Sequence[int]
    seed: int = 0
    fen: str = ""  # in chess, where the moves start, unless that is the usual position

    def text(self, game: Game) -> str:
        """The history as a line of a positions file."""
        moves = position_text(game, self.moves, self.seed)
        return " ".join(filter(None, [self.fen, moves])) or "-"


def reward_error(game: Game, history: History) -> BrokenCode:
    return BrokenCode(f"{game.name}: A reward is not finite.", history.text(game))


def init_batch(game: Game, key: Array, size: int) -> State:
    return jax.vmap(game.init)(jax.random.split(key, size))


def step_batch(game: Game, states: State, moves: Array, key: Array) -> State:
    return _step_unless_over(game, states, moves, lambda: jax.random.split(key, len(moves)))


def step_seeded(game: Game, states: State, moves: Array, seeds: Array) -> State:
    """As `step_batch`, with the rolls that each game's seed decides."""
    return _step_unless_over(game, states, moves, lambda: jax.vmap(key_at)(seeds, states.ply + 1))


def _step_unless_over(game: Game, states: State, moves: Array, keys: Callable[[], Array]) -> State:
    """One move in each game. The `cond` also keeps XLA from redoing the moves in each operation that reads them."""
    return jax.lax.cond(
        states.done.all(),
        lambda: states._replace(rewards=jnp.zeros_like(states.rewards)),
        lambda: jax.vmap(game.step)(states, moves, keys()),
    )


def restart_finished(game: Game, states: State, key: Array) -> State:
    return restart_with(game, states, jax.random.split(key, len(states.done)))


def restart_with(game: Game, states: State, keys: Array) -> State:
    """A new game in place of each that is over. Rules on the host skip the work for the others."""
    fresh = jax.vmap(cast(HostRules, game).init_if)(states.done, keys) if game.on_host else jax.vmap(game.init)(keys)
    return jax.vmap(select)(states.done, fresh, states)


def is_truncated(game: Game, capped: Array) -> Array:
    """Whether a return is bootstrapped from a value estimate, as when a single-player episode reaches its time limit.
    With several seats, a capped game has its result."""
    return capped & (game.seats == 1)


def raise_failure(game: Game) -> None:
    """Rules on the host cannot raise inside compiled code. Call this before trusting its results."""
    if game.on_host:
        cast(HostRules, game).raise_failure()


def key_at(seed: Array, ply: Array | int) -> Array:
    """The key of the step that leads to this ply, in the game with this seed."""
    return jax.random.fold_in(jax.random.key(seed), ply)


@partial(jax.jit, static_argnums=0)
def _init(game: Game, seeds: Array) -> State:
    return jax.vmap(lambda seed: game.init(key_at(seed, 0)))(seeds)


@partial(jax.jit, static_argnums=0)
def _step(game: Game, states: State, moves: Array, seeds: Array) -> State:
    return jax.vmap(game.step)(states, moves, jax.vmap(key_at)(seeds, states.ply + 1))


@partial(jax.jit, static_argnums=0)
def _observe(game: Game, states: State) -> Array:
    return jax.vmap(game.observe)(states)


def start_states(game: Game, seeds: np.ndarray) -> State:
    """The start of a game for each seed, as NumPy arrays. A seed decides all the rolls of its game."""
    states = in_batches(lambda seeds: _init(game, seeds), seeds, _batch_size(game))
    raise_failure(game)
    return states


def step_states(game: Game, states: State, moves: np.ndarray, seeds: np.ndarray) -> State:
    after = in_batches(lambda batch: _step(game, *batch), (states, moves, seeds), _batch_size(game))
    raise_failure(game)
    return after


def observe_states(game: Game, states: State) -> np.ndarray:
    return in_batches(lambda batch: _observe(game, batch), states, _batch_size(game))


def _batch_size(game: Game) -> int:
    return 64 if game.max_plies <= 300 else 16  # long games have large states, so padding costs more


def position_text(game: Game, moves: Sequence[int], seed: int) -> str:
    return " ".join([f"{SEED}{seed}"] * game.chance + [game.move_names[move] for move in moves])


def take(tree: Any, rows: Any) -> Any:
    return jax.tree.map(lambda x: x[rows], tree)


def in_batches(function: Callable[[Any], Any], tree: Any, size: int) -> Any:
    """`function` over all rows of a pytree of NumPy arrays. The last batch is padded with repeats."""
    count = len(jax.tree.leaves(tree)[0])
    # All are started before any is fetched, so that no device waits for another, or for the host.
    rows = (np.arange(start, start + size).clip(max=count - 1) for start in range(0, count, size))
    parts = jax.device_get([function(take(tree, each)) for each in rows])
    return jax.tree.map(lambda *pieces: np.concatenate(pieces)[:count], *parts)


class GameBatch:
    """Games as NumPy arrays, a row each, with the seed and the moves of each."""

    def __init__(self, game: Game, count: int, seeds: Any = None, checked: bool = True) -> None:
        """If `checked` is false, the caller must look for rewards that are not finite."""
        self.game, self._checked = game, checked
        self.seeds = np.asarray(np.arange(count) if seeds is None else seeds, np.uint32)
        self.states = start_states(game, self.seeds)
        self.returns = np.zeros((count, game.seats))
        self.moves: list[list[int]] = [[] for _ in range(count)]
        self.fens = [""] * count

    def start_at(self, row: int, fen: str) -> None:
        """Set up a game of chess that has not begun."""
        state = jax.device_get(self.game.at_fen(take(self.states, row), fen))
        raise_failure(self.game)
        for whole, part in zip(jax.tree.leaves(self.states), jax.tree.leaves(state), strict=True):
            whole[row] = part
        self.returns[row], self.fens[row] = state.rewards, fen

    def play(self, rows: Sequence[int] | np.ndarray, moves: Sequence[int] | np.ndarray) -> None:
        """One legal move in each of these games."""
        rows, moves = np.asarray(rows), np.asarray(moves, np.int32)
        before = (take(self.states, rows), moves, self.seeds[rows])
        try:
            after = step_states(self.game, *before)
        except BrokenCode as error:
            raise self._with_seed(error, rows, before) from None
        for number in np.flatnonzero(~np.isfinite(after.rewards).all(axis=1)) if self._checked else ():
            raise reward_error(self.game, History([*self.moves[rows[number]], moves[number]], self.seeds[rows[number]]))
        for whole, part in zip(jax.tree.leaves(self.states), jax.tree.leaves(after), strict=True):
            whole[rows] = part
        self.returns[rows] += after.rewards
        for row, move in zip(rows.tolist(), moves.tolist(), strict=True):
            self.moves[row].append(move)

    def replay(self, lines: Sequence[Sequence[int]]) -> None:
        """Play `lines[i]` in game `i`, as far as it is legal."""
        rows = list(range(len(lines)))
        for ply in range(max(map(len, lines), default=0)):
            rows = [row for row in rows if ply < len(lines[row]) and self.states.legal[row, lines[row][ply]]]
            if rows:
                self.play(rows, [lines[row][ply] for row in rows])

    def history(self, row: int) -> History:
        return History(self.moves[row], int(self.seeds[row]), self.fens[row])

    def position(self, row: int) -> str:
        return self.history(row).text(self.game)

    def _with_seed(self, error: BrokenCode, rows: np.ndarray, before: tuple[State, Any, Any]) -> BrokenCode:
        """The rules know the moves that failed but not the seed, so try each game that has those moves."""
        for number, row in enumerate(rows if self.game.chance else ()):
            line = position_text(self.game, [*self.moves[row], before[1][number]], self.seeds[row])
            if line.partition(" ")[2] == error.position:
                try:
                    step_states(self.game, *take(before, [number]))
                except BrokenCode as again:
                    return BrokenCode(again.problem, line)
        return error
