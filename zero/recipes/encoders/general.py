"""Any board game, with the structure that was found in it. The network `board` uses the rest of that structure."""

from typing import final

import jax.numpy as jnp
from jax import Array

from zero.games.game import State, Symmetries
from zero.recipes.encoders.raw import RawEncoder
from zero.storage.recipe import GENERAL


@final
class GeneralEncoder(RawEncoder):
    """The game's own observation. It adds the symmetries that were found, and the final board as a target."""

    kind = GENERAL

    @property
    def symmetries(self) -> Symmetries:
        return self.structure.symmetries if self.structure else self.game.symmetries

    @property
    def has_owners(self) -> bool:
        return self.structure is not None or self.game.has_owners

    def final_owners(self, last: State, ended: State) -> Array:
        """The board before the last move, since many games have no observation once they are over."""
        if self.structure is None or self.game.has_owners:
            return super().final_owners(last, ended)
        tables, seen = self.structure, self.game.observe(last).reshape(self.game.cells, -1)
        marks = jnp.column_stack([seen != 0, *(seen[:, plane] == value for plane, value in tables.indicators)])
        holders = jnp.sign((marks * jnp.asarray(tables.owners)[last.seat][None]).sum(axis=1))
        of_seat_0 = jnp.where(last.seat == 0, holders, -holders[tables.turn_cells])
        return jnp.where(of_seat_0 == 0, -1, of_seat_0 < 0).astype(jnp.int8)
