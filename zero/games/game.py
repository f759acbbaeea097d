"""The Game interface. Every method works on one state; callers batch with `jax.vmap`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

CAPPED = "move cap"  # the ending of a game that was stopped at `max_plies`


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
    chance = False  # `init` or `play` uses its key
    hidden_information = False
    moves_are_columns = False  # each move names a column of the observation
    has_owners = False  # `owners` is implemented; two seats only
    pixels = False  # the observation is a picture: uint8, from 0 to 255
    on_host = False  # the rules run outside JAX
    copyable = True  # if not, looking ahead has to replay the game from its start
    lines = cast(np.ndarray | None, None)  # if lines of cells win: [cells, lines], 1 where the line holds the cell
    rules_version = 1  # ratings never mix versions
    observation_version = 1  # weights fit one version only
    fingerprint = cast(str | None, None)  # of a user's file

    @cached_property
    def zero_sum(self) -> bool:
        return self.seats > 1

    @cached_property
    def max_return(self) -> float:
        """No seat's rewards add up to more than this, either way."""
        return 1.0 if self.seats > 1 else math.inf

    @cached_property
    def discount(self) -> float:
        """What a reward is worth to search and learning if it comes a move later. Results are never discounted."""
        return 1.0 if self.seats > 1 else 0.99

    @cached_property
    def moves_are_cells(self) -> bool:
        """The first rows * columns moves each name a cell of the observation."""
        shape = self.observation_spec.shape
        return len(shape) > 1 and self.num_moves - shape[0] * shape[1] in (0, 1)

    @property
    @abstractmethod
    def move_names(self) -> tuple[str, ...]:
        """The notation of each move."""

    @property
    @abstractmethod
    def max_plies(self) -> int:
        """No game lasts more moves than this."""

    @cached_property
    def symmetries(self) -> Symmetries:
        """The identity comes first."""
        return Symmetries(*(np.arange(size, dtype=np.int32)[None] for size in (self.cells, self.num_moves)))

    @property
    def planes(self) -> Sequence[str]:
        """What each plane of the observation holds, or each run of its features, for those who rebuild it elsewhere."""
        return ()

    @property
    def opening(self) -> Opening:
        return Opening(min(6 if self.num_moves <= 4 else 4, max(1, self.max_plies // 5)))

    @abstractmethod
    def init(self, key: Array) -> State: ...

    @abstractmethod
    def play(self, state: State, move: Array, key: Array) -> State:
        """The state after a legal move in a live game. Callers use `step`."""

    @abstractmethod
    def observe(self, state: State) -> Array:
        """What the seat to move sees: [rows, columns, planes] or [features]."""

    def init_if(self, wanted: Array, key: Array) -> State:
        """`init`, but any state will do unless it is `wanted`. Rules on the host save the work."""
        return self.init(key)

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

    def describe(self, state: State, seat: int) -> str | None:
        """What that seat may see, in words, for a person who plays a game with no `picture`. Outside `jit`."""
        return None

    def capped(self, state: State) -> Array:
        """Whether a finished game was stopped by a time limit, when by its own rules it could have gone on."""
        return jnp.bool_(False)

    def out_of_time(self, capped: Array) -> Array:
        """A time limit is no end to a lone player's task, so a value stands in for the rest. Between several seats, a
        game that is stopped has its result."""
        return capped & (self.seats == 1)

    def ending(self, state: State) -> str:
        """Why a finished game ended, in a few words. Called outside `jit`, on NumPy arrays."""
        return CAPPED if self.capped(state) else "rules"

    def summary(self, state: State) -> str:
        """The same for a person, with the score if there is one."""
        return "the game is over" if (ending := self.ending(state)) == "rules" else ending

    def raise_failure(self) -> None:  # noqa: B027
        """Rules that run on the host cannot raise inside compiled code. Call this before trusting its results."""

    @property
    def num_moves(self) -> int:
        return len(self.move_names)

    @property
    def cells(self) -> int:
        """1 if the observation is no board."""
        shape = self.observation_spec.shape
        return shape[0] * shape[1] if len(shape) > 1 else 1

    @cached_property
    def move_numbers(self) -> dict[str, int]:
        """Each move's number, by its notation in lower case."""
        return {name.lower(): number for number, name in enumerate(self.move_names)}

    @cached_property
    def observation_spec(self) -> jax.ShapeDtypeStruct:
        return jax.eval_shape(lambda: jnp.asarray(self.observe(self.init(jax.random.key(0)))))


def select(condition: Array, if_true: Any, if_false: Any) -> Any:
    """One of two pytrees, by a scalar condition."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)


def init_batch(game: Game, key: Array, size: int) -> State:
    return jax.vmap(game.init)(jax.random.split(key, size))


def step_batch(game: Game, states: State, moves: Array, key: Array) -> State:
    return jax.vmap(game.step)(states, moves, jax.random.split(key, len(moves)))
