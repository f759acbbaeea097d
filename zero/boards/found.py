"""Reading the pieces from a game's observation, by the structure that training finds in it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from zero.games.batch import observe_states, take
from zero.games.display import is_traced, numpy_for
from zero.games.game import Game, State
from zero.recipes.structure.finding import find_structure
from zero.recipes.structure.pieces import differences, marks_of
from zero.recipes.structure.sample import Sample, play_sample
from zero.recipes.structure.tables import Tables, unpacked


@dataclass(frozen=True, eq=False)
class FoundPieces:
    game: Game
    tables: Tables
    pieces: np.ndarray  # [2, features] by the seat to move: the piece that a feature marks, or -1
    cells: np.ndarray  # [2, cells] by the seat to move: the cell of its observation that each cell shows

    @property
    def shape(self) -> tuple[int, int]:
        return self.tables.layout.rows, self.tables.layout.columns

    @property
    def kinds(self) -> int:
        return int(self.pieces.max()) // 2 + 1

    def turned(self, order: np.ndarray) -> "FoundPieces":
        return replace(self, cells=self.cells[:, order])

    def read(self, state: State) -> Any:
        """As `BoardView.pieces`. Where several features mark a cell, the rarest counts."""
        seat: Any = state.seat
        seen: Any
        xp = numpy_for(seat)
        if self.game.on_host and state.done:
            if (last := self.game.final_view(state)) is None:
                return None
            seat, seen = last
        else:
            seen = self.game.observe(state) if is_traced(seat) else observe_states(self.game, take(state, None))
        marks = marks_of(self.tables.layout.board(xp.ravel(seen), xp), self.tables.indicators, xp)
        return xp.where(marks, xp.asarray(self.pieces)[seat][None], -1).max(axis=1)[xp.asarray(self.cells)[seat]]

    def hexagons(self) -> tuple[str, tuple[int, ...]] | None:
        """If groups join through six neighbours: the `cells` and the `off_board` of a BoardStyle."""
        if (groups := self.tables.groups) is None or len(groups.neighbours) != 6:
            return None
        columns, shown_at = self.shape[1], np.argsort(self.cells[0])
        up, right = next(step for step in groups.neighbours if all(step))
        centre = columns + 1
        rise, run = np.diff(np.divmod(shown_at[[centre, centre + up * columns + right]], columns)).ravel()
        off_board = np.flatnonzero(~groups.on_board[self.cells[0]])
        return "hexagons_left" if rise == run else "hexagons_right", tuple(off_board.tolist())


def find_pieces(game: Game) -> FoundPieces | None:
    if (structure := find_structure(game)) is None:
        return None
    tables = unpacked(game, structure)
    cells = np.stack([np.arange(len(tables.turn_cells)), tables.turn_cells])
    return FoundPieces(game, tables, _pieces_of_features(tables, play_sample(game).laid_out(tables.layout)), cells)


def _pieces_of_features(tables: Tables, sample: Sample) -> np.ndarray:
    """Kinds are numbered from the commonest. An opponent's feature is the piece that it was one move before."""
    marks, pieces = marks_of(sample.seen, tables.indicators), np.full(tables.owners.shape, -1)
    own = [np.flatnonzero(each > 0) for each in tables.owners]
    for seat, features in enumerate(own):
        counts = marks[sample.live & (sample.seat == seat)].sum(axis=(0, 1))[features]
        pieces[seat, features[np.argsort(-counts, kind="stable")]] = seat + 2 * np.arange(len(features))
    if np.isin(twins := tables.view_features[own[1]], own[0]).all():
        pieces[1, own[1]] = pieces[0, twins] + 1
    plies, games = sample.steps()
    for seat, features in enumerate(own):
        passes = (sample.seat[plies, games] == seat) & (sample.seat[plies + 1, games] != seat)
        before, after = (marks[plies[passes] + n, games[passes]] for n in (0, 1))
        theirs = np.flatnonzero(tables.owners[1 - seat] < 0)
        source = differences(before[..., features], after[:, tables.turn_cells][..., theirs]).argmin(axis=0)
        pieces[1 - seat, theirs] = pieces[seat, features[source]]
    return pieces
