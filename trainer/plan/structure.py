"""Which new runs get the general recipe, and with what structure."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from zero.games.game import Game
from zero.recipes.structure.finding import find_structure
from zero.recipes.structure.tables import packed
from zero.storage.recipe import GENERAL
from zero.storage.structure import Structure


def structure_for(algorithm: str, game: Game, chosen: Mapping[str, Any], parents: Structure | None) -> Structure | None:
    """`chosen` are the settings that the user or a parent has fixed. A game with its own tuning keeps that."""
    if parents:  # its weights need it, but a variant of its game may have other symmetries
        found, cells = find_structure(game), parents.rows * parents.columns
        if found and (found.rows, found.layout) == (parents.rows, parents.layout):
            return replace(parents, symmetry_cells=found.symmetry_cells, symmetry_moves=found.symmetry_moves)
        tables = (range(cells), range(game.num_moves)) if parents.layout else game.symmetries
        return replace(parents, symmetry_cells=packed(tables[0]), symmetry_moves=packed(tables[1]))
    if algorithm == "alphazero":
        is_untuned = not (game.state_layout or game.training_preset.sizes)
        chosen = ({"network": "board"} if is_untuned else {}) | game.training_preset.alphazero | dict(chosen)
    encoder = chosen.get("encoder", GENERAL if chosen.get("network") == "board" else None)
    return find_structure(game) if encoder == GENERAL else None
