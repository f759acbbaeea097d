"""Any board game, with the structure that was found in it. The network `board` uses the rest of that structure."""

from functools import cached_property
from typing import final

import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.game import State, Symmetries
from zero.recipes.encoders.raw import RawEncoder
from zero.storage.recipe import GENERAL

ADDED_PLANES = 3


@final
class GeneralEncoder(RawEncoder):
    """The game's own observation as a board. Three planes follow: the cells that legal moves leave, those where they
    arrive, and the seat to move. It also gives the symmetries that were found, and the final board as a target."""

    kind = GENERAL

    def observe(self, state: State) -> Array:
        seen = self.game.observe(state)
        return seen if self.structure is None else self.from_parts(jnp.ravel(seen), state.legal, state.seat)

    def from_parts(self, flat: Array, legal: Array, seat: Array) -> Array:
        """[rows, columns, planes, ...], from the game's flat observation. Any batch is the last axis of each."""
        assert self.structure
        layout, batch = self.structure.layout, seat.shape
        legal = jnp.concatenate([legal, jnp.zeros_like(legal[:1])])
        first, *second = (legal[each.ravel()].reshape(*each.shape, *batch).max(axis=0) for each in self._moves_at)
        is_second = jnp.broadcast_to(seat > 0, (len(first), 1, *batch))
        marks = jnp.where(is_second, second[0], first) if second else first
        planes = jnp.concatenate([layout.board(flat, jnp), marks.astype(flat.dtype), is_second.astype(flat.dtype)], 1)
        return planes.reshape(layout.rows, layout.columns, -1, *batch)

    @cached_property
    def _moves_at(self) -> list[np.ndarray]:
        """For each seat, or once for both, [most, cells, 2]: the moves from and to each cell, and then no move."""
        assert self.structure
        cells, tables = len(self.structure.view_cells), []
        by_seat = np.stack([self.structure.origins, self.structure.targets], axis=1)
        for both in by_seat[: 1 if np.array_equal(*by_seat) else 2]:
            lists = [np.flatnonzero(each == cell) for cell in range(cells) for each in both]
            most = max(map(len, lists))
            padded = [np.pad(each, (0, most - len(each)), constant_values=both.shape[1]) for each in lists]
            tables.append(np.transpose(padded).reshape(most, cells, 2))
        return tables

    @property
    def symmetries(self) -> Symmetries:
        return self.structure.symmetries if self.structure else self.game.symmetries

    @property
    def has_owners(self) -> bool:
        return self.structure is not None or self.game.has_owners

    def final_owners(self, last: State, ended: State) -> Array:
        """The board before the last move, since many games have no observation once they are over."""
        if (tables := self.structure) is None or (self.game.has_owners and tables.layout.places is None):
            return super().final_owners(last, ended)
        holders = self.holders(self.observe(last), last.seat)
        of_seat_0 = jnp.where(last.seat == 0, holders, -holders[tables.turn_cells])
        return jnp.where(of_seat_0 == 0, -1, of_seat_0 < 0).astype(jnp.int8)

    def holders(self, observation: Array, seat: Array) -> Array:
        """[cells]: 1 where the mover has a piece, -1 where its opponent has, and else 0."""
        assert self.structure
        tables = self.structure
        seen = observation.reshape(len(tables.turn_cells), -1)[:, :-ADDED_PLANES]
        marks = jnp.column_stack([seen != 0, *(seen[:, plane] == value for plane, value in tables.indicators)])
        return jnp.sign((marks * jnp.asarray(tables.owners)[seat][None]).sum(axis=1))

    def legal_cells(self, observation: Array, for_other_seat: Array) -> Array:
        """[cells, 2]: the two planes of the legal moves, on the board as the mover or the other seat sees it."""
        assert self.structure
        planes = observation.reshape(len(self.structure.turn_cells), -1)[:, -ADDED_PLANES:-1].astype(jnp.float32)
        return jnp.where(for_other_seat, planes[self.structure.turn_cells], planes)
