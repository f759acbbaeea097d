"""The Game interface: rules on one state, on top of declared `Traits`. `batch` plays many games at once."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.traits import BoardStyle, Opening, Preset, PresetSize, Symmetries, Traits

__all__ = ["CAPPED", "BoardStyle", "Game", "Opening", "Preset", "PresetSize", "State", "Symmetries", "select"]

CAPPED = "move cap"  # the ending of a game that was stopped at `max_plies`


class State(NamedTuple):
    seat: Array  # [] int32, who is to move; seat 0 moves first
    legal: Array  # [moves] bool, all false once the game is over
    rewards: Array  # [seats] float32, paid by the move that led here
    done: Array  # [] bool
    ply: Array  # [] int32, moves played so far
    board: Any  # a pytree of the game's own


@dataclass(frozen=True)
class Game(Traits):
    """A game is a frozen dataclass, so that equal games share their compiled code."""

    name: str  # with its options, as `catalog.canonical_name` spells it

    # The rules.

    @abstractmethod
    def init(self, key: Array) -> State: ...

    @abstractmethod
    def play(self, state: State, move: Array, key: Array) -> State:
        """The state after a legal move in a live game. Callers use `step`."""

    @abstractmethod
    def observe(self, state: State) -> Array:
        """The raw observation of the seat to move: [rows, columns, planes] or [features]."""

    def step(self, state: State, move: Array, key: Array) -> State:
        """`play`, made harmless on a finished game, so that batches need no special case."""
        after = self.play(state, move, key)
        after = after._replace(legal=after.legal & ~after.done)
        return select(state.done, state._replace(rewards=jnp.zeros_like(state.rewards)), after)

    def capped(self, state: State) -> Array:
        """Whether a finished game was stopped by a time limit, when by its own rules it could have gone on."""
        return jnp.bool_(False)

    @cached_property
    def observation_spec(self) -> jax.ShapeDtypeStruct:
        return jax.eval_shape(lambda: jnp.asarray(self.observe(self.init(jax.random.key(0)))))

    def board_of(self, state: State) -> Any:
        """The board as the rules made it. Encoders read it through this, because a user's game is wrapped."""
        return state.board

    def at_fen(self, start: State, fen: str) -> State:
        """For the `chess_variant` "chess": the state with that valid FEN, and nothing before it."""
        raise NotImplementedError

    # Optional: what the rules can tell search and training. For tactics of a game's own, see `encoders/raw.py`.

    def candidates(self, state: State) -> Array:
        """The legal moves that raw tactics search, at least one in a live game. A limit on search, not on the rules."""
        return state.legal

    def for_search(self, state: State) -> State:
        """A state that is cheaper to step and store, for look-ahead only."""
        return state

    def owners(self, state: State) -> Array:
        """The seat that holds each cell of a finished game, or -1: [rows * columns] int8. An extra training target."""
        raise NotImplementedError

    def information_state(self, state: State) -> Array:
        """What the mover has seen earlier, and the observation no longer shows: [features]."""
        raise NotImplementedError

    def without_recall(self) -> "Game":
        """The game with nothing in its states for `information_state` or a memory, as adapter version 2 had them."""
        return self

    # Optional: what a person may be told of a position. These get NumPy arrays, or tracers: see `display`.

    def picture(self, state: State) -> np.ndarray | None:
        """The seat on each cell, or -1, as [rows, columns] with the bottom row first."""
        return None

    def piece_kinds(self, state: State) -> np.ndarray | None:
        """For each cell of the picture, the place of its piece's kind in `board_style.pieces`."""
        return None

    def caption(self, state: State) -> str | None:
        """Text beside the picture, such as dice and scores."""
        return None

    def final_view(self, state: State) -> tuple[int, np.ndarray] | None:
        """For rules on the host, whose finished states have none: a seat, and its observation."""
        return None

    def name_move(self, state: State, move: int) -> str | None:
        """What people call a legal move in this position, if that is not its name in `move_names`."""
        return None

    def describe(self, state: State, seat: int) -> str | None:
        """What that seat may see, in words, for a game with no `picture`."""
        return None

    def describe_move(self, state: State, before: State, move: int, seat: int) -> str | None:
        """What that seat learns of the move that led from `before` to `state`, in words."""
        return None

    def why_illegal(self, state: State, move: int) -> str | None:
        """A sentence on a move that is not legal in this live game."""
        return None

    def ending(self, state: State) -> str:
        """Why a finished game ended, in a few words."""
        return CAPPED if self.capped(state) else "rules"

    def summary(self, state: State) -> str:
        """`ending`, with the score if there is one. Empty if the game gives no reason."""
        return "" if (ending := self.ending(state)) == "rules" else ending


def select(condition: Array, if_true: Any, if_false: Any) -> Any:
    """One of two pytrees, by a scalar condition."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)
