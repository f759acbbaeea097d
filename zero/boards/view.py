"""A game's board, ready to be drawn. Its methods work on NumPy arrays, and can also be traced for a page."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zero.boards.found import FoundPieces
from zero.games.display import numpy_for
from zero.games.game import BoardStyle, Game, State
from zero.games.game_node import GameNode

EMPTY = NO_CELL = -1


class MoveCells(NamedTuple):
    """Each is -1 where the move has none, or no single one."""

    origin: Any  # the cell that the mover's piece leaves
    target: Any  # the cell where it arrives
    becomes: Any  # its kind, if that is new: it is promoted, or comes from off the board


@dataclass(frozen=True, eq=False)
class BoardView:
    """Cells are numbered along each row, from the bottom left. A *piece* is `seat + seats * kind`."""

    game: Game
    style: BoardStyle  # with `cells`, `seats`, `columns` and `rows` filled in
    has_picture: bool
    found: FoundPieces | None = None  # for the kinds, and without a picture also for the seats
    pieces_move: bool = False
    names_by_cells: bool = False  # the game's own names for its moves do not say where they go

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.style.rows), len(self.style.columns)

    @property
    def placed(self) -> int:
        """How many moves are declared to be the picture's cells or columns. Those are numbered first."""
        game, (rows, columns) = self.game, self.shape
        if not self.has_picture or self.pieces_move:
            return 0
        return columns if game.moves_are_columns else rows * columns * game.moves_are_cells

    @property
    def cell_names(self) -> list[str]:
        """Empty if the board has no coordinates."""
        names = [column + row for row in self.style.rows for column in self.style.columns]
        return names if all(self.style.rows) and all(self.style.columns) else []

    def pieces(self, state: State) -> Any:
        """[cells]: the piece on each, or EMPTY. None if the game does not show this position on this board."""
        xp, game = numpy_for(state.seat), self.game
        found = self.found.read(state) if self.found else None
        if not self.has_picture or (picture := game.picture(state)) is None:
            return found
        if picture.shape != self.shape:
            return None
        kinds = game.piece_kinds(state) if game.board_style.pieces else None
        if kinds is None:
            kinds = np.zeros(picture.size, np.int32) if found is None else xp.maximum(found, 0) // game.seats
        return xp.where(picture.ravel() < 0, EMPTY, picture.ravel().astype(np.int32) + game.seats * xp.ravel(kinds))

    def move_cells(self, state: State, after: State, move: Any) -> MoveCells:
        """From what the move changes. Of several pieces that move, as in castling, the one of the last kind counts."""
        xp, seats = numpy_for(state.seat), self.game.seats
        if self.placed and not self.game.moves_are_columns:
            return MoveCells(NO_CELL, xp.where(move < self.placed, move, NO_CELL), -1)
        if (old := self.pieces(state)) is None or (new := self.pieces(after)) is None:
            return MoveCells(NO_CELL, NO_CELL, -1)

        def only(cells: Any, pieces: Any) -> Any:
            cells &= pieces == xp.where(cells, pieces, EMPTY).max()
            return xp.where(cells.sum() == 1, cells.argmax(), NO_CELL)

        had, has = ((each >= 0) & (each % seats == state.seat) for each in (old, new))
        arrived = has & ~had
        fresh = arrived & (old == EMPTY)  # the others were turned over
        origin, target = only(had & ~has, old), only(xp.where(fresh.any(), fresh, arrived), new)
        is_new = (target >= 0) & xp.where(origin >= 0, old[origin] != new[target], len(self.style.pieces) > 1)
        return MoveCells(origin, target, xp.where(is_new, new[target] // seats, -1))

    def facts(self) -> dict[str, Any]:
        """What `board.js` must know."""
        style, start = self.style, self.pieces(GameNode.start(self.game).state).reshape(self.shape)
        heights = np.arange(len(start))[:, None] - (len(start) - 1) / 2
        own = ((start >= 0) & (start % self.game.seats == seat) for seat in range(self.game.seats))
        return {
            "cells": style.cells,
            "columns": style.columns,
            "rows": style.rows,
            "names": self.cell_names,
            "seats": style.seats,
            "kinds": [*style.pieces.items()],
            "offBoard": style.off_board,
            "piecesMove": self.pieces_move,
            "atTop": [bool(self.pieces_move and (each * heights).sum() > 0) for each in own],  # by seat, at the start
        }
