"""A game's structure in words, for `zero check`."""

from collections.abc import Iterator

import numpy as np

from zero.games.game import Game
from zero.games.grid import board_transforms
from zero.recipes.structure.finding import structure_or_why_none
from zero.recipes.structure.sample import GAMES
from zero.recipes.structure.tables import Tables, unpacked
from zero.storage.structure import NEVER_LEGAL

# Of `board_transforms`, after the identity.
_TRANSFORMS = (
    "the mirror of the columns",
    "the mirror of the rows",
    "the half turn",
    "the exchange of rows and columns",
    "the mirror in the other diagonal",
    "the quarter turn to the left",
    "the quarter turn to the right",
)
_PLACING = {None: "put a piece on a cell", 0: "drop a piece into a column", 1: "slide a piece into a row"}


def describe_structure(game: Game) -> tuple[str, ...]:
    if isinstance(found := structure_or_why_none(game), str):
        return (f"It will be trained without a board's structure, since {found}.",)
    tables = unpacked(game, found)
    return ("Training will use this structure:", *(f"  {line}" for line in _lines(game, tables)))


def _lines(game: Game, tables: Tables) -> Iterator[str]:
    (rows, columns, places), planes = tables.layout, len(tables.view_features) - len(tables.indicators)
    names = dict(zip(map(tuple, board_transforms(rows, columns)[1:].tolist()), _TRANSFORMS, strict=False))
    features = [*map(str, range(planes)), *(f"{plane} where it is {value:g}" for plane, value in tables.indicators)]
    own, other = (", ".join(features[n] for n in np.flatnonzero(tables.owners[0] == side)) for side in (1, -1))
    read = "" if places is None else f", in which the observation fills {(places[:, 0] >= 0).sum()} cells"
    yield f"Board: {rows} rows of {columns}{read}."
    yield f"Pieces: to seat 0, its own are in plane {own}, and the other's in {other}."

    origins, targets = (each.max(axis=0) for each in (tables.origins, tables.targets))
    kinds = {
        "take a piece from one cell to another": (origins >= 0) & (targets >= 0),
        _PLACING[tables.drop_axis]: (origins < 0) & (targets >= 0),
        "need a piece on a cell": (origins >= 0) & (targets < 0),
        "concern no fixed cell": (origins < 0) & (targets < 0) & (targets != NEVER_LEGAL),
        "were never legal": targets == NEVER_LEGAL,
    }
    yield "Moves: " + "; ".join(f"{each.sum():,} {what}" for what, each in kinds.items() if each.any()) + "."
    lead = "usually wins" if tables.lead_wins > 60 else "usually loses" if tables.lead_wins < 40 else "decides little"
    yield f"Play: about {tables.branching} moves are legal at a time, and a lead in pieces {lead}."

    if (count := len(tables.symmetries.cells)) == 1:
        why = "None are looked for in a game of chance." if game.chance else "None could be confirmed."
        yield f"Symmetries: {why} If the rules have some, declare them as `symmetries`."
    elif len(game.symmetries.cells) > 1 and places is None:
        yield f"Symmetries: the {count} that the game declares."
    else:
        listed = ", ".join(names[tuple(each)] for each in tables.symmetries.cells[1:].tolist())
        yield f"Symmetries: {listed}. The rules confirmed that in {GAMES} mirrored games."

    if groups := tables.groups:
        rules = [f"A group that joins {groups.goals.shape[1]} edges ends the game."] * bool(groups.goals.size)
        rules += ["Each group needs an empty neighbour."] * groups.need_liberties
        yield f"Groups: pieces join through {len(groups.neighbours)} neighbouring cells. {' '.join(rules)}"

    changes = [names[cells]] if (cells := tuple(tables.view_cells.tolist())) in names else []
    changes += ["the exchange of the seats' planes"] * bool((np.diff(tables.view_features) != 1).any())
    if changes:
        yield f"View: {' and '.join(changes)} make{'s' * (len(changes) == 1)} seat 1's positions look like seat 0's."
