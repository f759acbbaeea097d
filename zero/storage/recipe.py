"""A recipe: how an agent sees a game and plays it. It is stored with the agent's weights, and never changes."""

import re
from typing import Annotated, Any

from msgspec import Meta, Struct

from zero.storage.structure import Structure

GENERAL = "general"  # the encoder that uses a `Structure`
RAW = "raw"  # the encoder and the tactics that add nothing to what the game gives
SEARCH_VERSION = 2  # of new runs. Version 1 uses proven values only in some games: see `recipes.encoded`.

Label = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f-\x9f]*\Z", max_length=200)]
Blocks = Annotated[int, Meta(ge=0, le=64)]
Channels = Annotated[int, Meta(ge=1, le=2048)]

# The games that had planes and tactics of their own before recipes were stored. Every other game was raw.
_EARLIER = {"go": "go(5|7|9|13|19)", "k_in_a_row": "tictactoe|connect[24]|caro(11|13|15)?|gomoku"}


class NetworkSpec(Struct, frozen=True):
    kind: Label  # a built-in architecture, or the name of a user's class
    blocks: Blocks
    channels: Channels
    model: bool = False  # the network also learns the rules, and search runs in that model, as in MuZero


class Recipe(Struct, frozen=True):
    encoder: Label  # makes the network's input from a position
    tactics: Label  # gives search its candidate moves and proven values
    network: NetworkSpec
    search_version: Annotated[int, Meta(ge=1, le=SEARCH_VERSION)] = SEARCH_VERSION
    structure: Structure | None = None
    samples: bool = False  # it draws each move from its policy, in place of taking the most probable


def earlier_settings(game: str) -> dict[str, Any]:
    """The encoder and the tactics of a run that was stored without a recipe."""
    kind = next((name for name, games in _EARLIER.items() if re.fullmatch(games, game.partition(",")[0])), RAW)
    return {"encoder": kind, "tactics": kind}


def earlier_recipe(game: str, network: NetworkSpec) -> Recipe:
    return Recipe(**earlier_settings(game), network=network, search_version=1)
