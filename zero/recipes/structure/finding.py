"""Finding a game's structure. It takes a few seconds, and gives the same result each time."""

from functools import cache
from itertools import islice

import numpy as np

from zero.games.game import Game
from zero.recipes.structure.groups import find_groups
from zero.recipes.structure.layouts import FEWEST_CELLS, guess_layouts
from zero.recipes.structure.move_cells import find_move_cells, move_along_lines
from zero.recipes.structure.pieces import find_pieces, lead_wins
from zero.recipes.structure.sample import Sample, play_sample
from zero.recipes.structure.symmetries import find_symmetries, orbits_of_steps
from zero.recipes.structure.tables import MOST_ENTRIES, MOST_PLANES, Layout, packed
from zero.recipes.structure.view import find_view
from zero.storage.structure import NEVER_LEGAL, Structure

_MOST_GUESSES = 12
_NO_BOARD = f"no board of {FEWEST_CELLS} cells or more shows in its observation. Shape that as (rows, columns, planes)"


def find_structure(game: Game) -> Structure | None:
    return found if isinstance(found := structure_or_why_none(game), Structure) else None


@cache
def structure_or_why_none(game: Game) -> Structure | str:
    spec = game.observation_spec
    if game.seats != 2 or game.hidden_information:
        return "it is not a game of two seats that both see everything"
    if game.pixels or spec.size < FEWEST_CELLS:
        return _NO_BOARD
    if not game.copyable:
        return "its objects cannot be copied"
    if max(game.num_moves, game.cells) > MOST_ENTRIES or (spec.ndim > 1 and spec.shape[-1] > MOST_PLANES):
        return f"it has more than {MOST_ENTRIES:,} moves or cells, or more than {MOST_PLANES} planes"
    sample = play_sample(game)
    if not np.isfinite(sample.seen[sample.live]).all():
        return "some of its observations are not finite"
    as_it_is = _on_board(game, sample.laid_out(Layout(*spec.shape[:2]))) if game.cells >= FEWEST_CELLS else _NO_BOARD
    if isinstance(as_it_is, Structure):
        return as_it_is
    guessed = (_on_board(game, sample.laid_out(each)) for each in islice(guess_layouts(sample), _MOST_GUESSES))
    return next((each for each in guessed if isinstance(each, Structure)), as_it_is)


def _on_board(game: Game, sample: Sample) -> Structure | str:
    (rows, columns), is_guess = sample.shape, sample.layout.places is not None
    if (pieces := find_pieces(sample)) is None:
        return "no plane of its observation holds pieces of one seat alone"
    holders = pieces.holders(sample)
    origins, targets, drop_axis = find_move_cells(sample, holders, pieces.turn_cells)
    if (np.maximum(origins, targets) >= 0).sum() <= (targets != NEVER_LEGAL).sum() / 2:
        return "most of its moves do not always put a piece on the same cell"
    is_declared = len(game.symmetries.cells) > 1 and not is_guess
    symmetries = game.symmetries if is_declared else find_symmetries(game, sample, origins, targets)
    groups = None if drop_axis is not None else find_groups(sample, holders, origins, targets)
    has_mirror = (abs(np.diff(symmetries.cells)) != 1).any()  # the half turn just reverses a list, whatever its shape
    if is_guess and not (has_mirror or groups or move_along_lines(origins, targets, columns)):
        return _NO_BOARD
    view_cells, view_features = find_view(game, sample, pieces, targets, symmetries, groups)
    return Structure(
        rows=rows,
        columns=columns,
        layout=packed(sample.layout.places if is_guess else []),
        indicators=pieces.indicators,
        owners=packed(pieces.owners),
        turn_cells=packed(pieces.turn_cells),
        view_cells=packed(view_cells),
        view_features=packed(view_features),
        origins=packed(origins),
        targets=packed(targets),
        drop_axis=drop_axis,
        symmetry_cells=packed(symmetries.cells),
        symmetry_moves=packed(symmetries.moves),
        orbits=orbits_of_steps(sample.shape, symmetries),
        groups=groups,
        branching=round(float(sample.legal[sample.live].sum(axis=1).mean())),
        lead_wins=lead_wins(sample, holders),
    )
