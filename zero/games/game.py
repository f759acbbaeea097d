"""The Game interface. Every method works on one state; callers batch with `jax.vmap`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


class State(NamedTuple):
    seat: Array  # [] int32, who is to move; seat 0 moves first
    legal: Array  # [moves] bool, all false once the game is over
    rewards: Array  # [seats] float32, paid by the move that led here
    done: Array  # [] bool
    ply: Array  # [] int32, moves played so far
    board: Any  # a pytree of the game's own


class Symmetries(NamedTuple):
    """Under symmetry `s`, cell `i` shows what `cells[s, i]` showed, and move `i` does what `moves[s, i]` did."""

    cells: np.ndarray  # [symmetries, rows * columns]
    moves: np.ndarray  # [symmetries, moves]


class Opening(NamedTuple):
    """How the arena varies games: `plies` random legal moves, drawn from `moves` if that is given."""

    plies: int
    moves: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Game(ABC):
    """Rules. A game is a frozen dataclass, so that equal games share their compiled code."""

    name: str  # with its options, as `catalog.canonical_name` spells it

    seats = 2
    zero_sum = True
    chance = False
    hidden_information = False
    moves_are_cells = False  # the first rows * columns moves each name a cell of the observation
    has_owners = False  # `owners` is implemented
    lines = cast(np.ndarray | None, None)  # if lines of cells win: [cells, lines], 1 where the line holds the cell
    rules_version = 1  # ratings never mix versions
    observation_version = 1  # weights fit one version only

    @property
    @abstractmethod
    def move_names(self) -> tuple[str, ...]:
        """The notation of each move."""

    @property
    @abstractmethod
    def max_plies(self) -> int:
        """No game lasts more moves than this."""

    @property
    @abstractmethod
    def symmetries(self) -> Symmetries:
        """The identity comes first."""

    @property
    @abstractmethod
    def opening(self) -> Opening: ...

    @abstractmethod
    def init(self, key: Array) -> State: ...

    @abstractmethod
    def play(self, state: State, move: Array, key: Array) -> State:
        """The state after a legal move in a live game. Callers use `step`."""

    @abstractmethod
    def observe(self, state: State) -> Array:
        """What the seat to move sees: [rows, columns, planes]."""

    def step(self, state: State, move: Array, key: Array) -> State:
        """`play`, made harmless on a finished game, so that batches need no special case."""
        after = self.play(state, move, key)
        after = after._replace(legal=after.legal & ~after.done)
        return select(state.done, state._replace(rewards=jnp.zeros_like(state.rewards)), after)

    def candidates(self, state: State) -> Array:
        """The legal moves worth searching, at least one in a live game. A limit on search, not on the rules."""
        return state.legal

    def verdict(self, state: State) -> Array:
        """1 if the mover can force a win and -1 if it cannot escape a loss, where the rules show that at a glance.
        Otherwise 0. If it is 1, every candidate must keep the win."""
        return jnp.zeros(())

    def for_search(self, state: State) -> State:
        """A state that is cheaper to step and store, for look-ahead only."""
        return state

    def owners(self, state: State) -> Array:
        """The seat that holds each cell of a finished game, or -1: [rows * columns] int8. An extra training target."""
        raise NotImplementedError

    def picture(self, state: State) -> np.ndarray | None:
        """For drawing, outside `jit`: the seat on each cell, or -1, as [rows, columns] with the bottom row first."""
        return None

    def capped(self, state: State) -> Array:
        """Whether a finished game was stopped at `max_plies`, when by its own rules it could have gone on."""
        return jnp.bool_(False)

    def ending(self, state: State) -> str:
        """Why a finished game ended, in a few words. Called outside `jit`, on NumPy arrays."""
        return "rules"

    @property
    def num_moves(self) -> int:
        return len(self.move_names)

    @cached_property
    def move_numbers(self) -> dict[str, int]:
        """Each move's number, by its notation in lower case."""
        return {name.lower(): number for number, name in enumerate(self.move_names)}

    @cached_property
    def observation_spec(self) -> jax.ShapeDtypeStruct:
        return jax.eval_shape(lambda: self.observe(self.init(jax.random.key(0))))


def select(condition: Array, if_true: Any, if_false: Any) -> Any:
    """One of two pytrees, by a scalar condition."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)


def init_batch(game: Game, key: Array, size: int) -> State:
    return jax.vmap(game.init)(jax.random.split(key, size))


def step_batch(game: Game, states: State, moves: Array, key: Array) -> State:
    return jax.vmap(game.step)(states, moves, jax.random.split(key, len(moves)))
