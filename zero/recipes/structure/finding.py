"""Finding a game's structure. It takes a few seconds, and gives the same result each time."""

from functools import cache

import numpy as np

from zero.games.game import Game
from zero.recipes.structure.move_cells import find_move_cells
from zero.recipes.structure.pieces import find_pieces
from zero.recipes.structure.sample import play_sample
from zero.recipes.structure.symmetries import find_symmetries, orbits_of_steps
from zero.recipes.structure.tables import MOST_ENTRIES, packed
from zero.recipes.structure.view import find_seat_plane, find_view
from zero.storage.structure import NEVER_LEGAL, Structure

_FEWEST_CELLS = 17  # on a smaller board, a dense network learns as fast
_MOST_PLANES = 256


def find_structure(game: Game) -> Structure | None:
    return found if isinstance(found := structure_or_why_none(game), Structure) else None


@cache
def structure_or_why_none(game: Game) -> Structure | str:
    if game.seats != 2 or game.hidden_information:
        return "it is not a game of two seats that both see everything"
    if game.pixels or game.cells < _FEWEST_CELLS:
        return f"its observation is not a board of {_FEWEST_CELLS} cells or more, shaped (rows, columns, planes)"
    if not game.copyable:
        return "its objects cannot be copied"
    if max(game.num_moves, game.cells) > MOST_ENTRIES or game.observation_spec.shape[-1] > _MOST_PLANES:
        return f"it has more than {MOST_ENTRIES:,} moves or cells, or more than {_MOST_PLANES} planes"
    sample, shape = play_sample(game), game.observation_spec.shape[:2]
    if not np.isfinite(sample.seen[sample.live]).all():
        return "some of its observations are not finite"
    if (pieces := find_pieces(sample, shape)) is None:
        return "no plane of its observation holds pieces of one seat alone"
    origins, targets = find_move_cells(sample, pieces.holders(sample), pieces.turn_cells)
    if (np.maximum(origins, targets) >= 0).sum() <= (targets != NEVER_LEGAL).sum() / 2:
        return "most of its moves do not always put a piece on the same cell"
    seat_plane = find_seat_plane(sample)
    if seat_plane is None and not all(np.array_equal(*each) for each in (pieces.owners, origins, targets)):
        return "the seats see the board differently, and no plane is filled with the number of the seat to move"
    is_declared = len(game.symmetries.cells) > 1
    symmetries = game.symmetries if is_declared else find_symmetries(game, sample, origins, targets)
    as_it_is = np.arange(game.cells), np.arange(pieces.owners.shape[1])
    view_cells, view_features = find_view(game, sample, pieces, targets, symmetries) if seat_plane else as_it_is
    return Structure(
        indicators=pieces.indicators,
        owners=packed(pieces.owners),
        seat_plane=seat_plane,
        turn_cells=packed(pieces.turn_cells),
        view_cells=packed(view_cells),
        view_features=packed(view_features),
        origins=packed(origins),
        targets=packed(targets),
        symmetry_cells=packed(symmetries.cells),
        symmetry_moves=packed(symmetries.moves),
        orbits=orbits_of_steps(shape, symmetries),
    )
