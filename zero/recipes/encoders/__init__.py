"""Encoders and tactics. Each file here adds those that it defines, under their `kind`.

Stored agents name them, so what one computes must never change. To improve one, add another.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import jax.numpy as jnp
from jax import Array

from zero.games.game import State, Symmetries
from zero.recipes.structure.tables import Tables


class RecipePart:
    kind: ClassVar[str]  # its name in recipes and in `--set`
    state_layout: ClassVar[str | None] = None  # of the games that it can read; None reads any

    def __init__(self, game: Any) -> None:
        self.game = game

    @classmethod
    def fits(cls, game: Any) -> bool:
        return cls.state_layout in (None, game.state_layout)


class Encoder(RecipePart, ABC):
    """Makes the network's input from a position."""

    def __init__(self, game: Any, structure: Tables | None = None) -> None:
        self.game, self.structure = game, structure

    @abstractmethod
    def observe(self, state: State) -> Array:
        """What the seat to move sees: [rows, columns, planes] or [features]. It must follow the game's symmetries."""

    @property
    def planes(self) -> Sequence[str]:
        """What each plane holds, for the card of an ONNX export."""
        return ()

    @property
    def column_policy(self) -> bool:
        """Whether the logit of a move is the sum over the cells of its column."""
        return self.game.moves_are_columns

    @property
    def symmetries(self) -> Symmetries:
        return self.game.symmetries

    @property
    def has_owners(self) -> bool:
        return self.game.has_owners

    def final_owners(self, last: State, ended: State) -> Array:
        """As `Game.owners`, from the positions before and after a game's last move."""
        return self.game.owners(ended)

    def for_search(self, state: State) -> State:
        """The state reduced to what search needs. Override this if `observe` reads what the game leaves out."""
        return self.game.for_search(state)


class Tactics(RecipePart):
    """What search is told about a position, besides the network's prediction."""

    def candidates(self, state: State) -> Array:
        """[moves] bool: the legal moves that are worth searching, at least one in a live game."""
        return state.legal

    def proven_value(self, state: State) -> Array:
        """1 if the mover can force a win, -1 if it cannot escape a loss, and 0 if the rules do not show it at a glance.

        Search multiplies it by `max_return`. If it is 1, every candidate must keep the win.
        """
        return jnp.zeros(())

    def adjust_values(self, state: State, values: Array, owners: Array | None) -> Array:
        """The network's values, corrected for anything in `state` that it was not trained on."""
        return values
