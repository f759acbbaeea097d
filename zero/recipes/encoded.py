"""A game as one agent sees it. Networks, search and learners are given this, and never the bare game."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, final

from jax import Array

from zero.errors import UsageError, suggest
from zero.games.game import Game, Opening, State
from zero.games.traits import Declared
from zero.recipes.encoders import Encoder, Tactics
from zero.recipes.structure.tables import unpacked
from zero.runtime.plugins import classes_by_kind
from zero.storage.recipe import RAW, Recipe
from zero.storage.structure import Structure

_FROM_THE_RULES = (*Declared.__struct_fields__, "fingerprint", "lines", "moves_are_cells")
_FROM_THE_RULES += ("capped", "owners", "board_of", "information_state")
_FROM_THE_RULES += ("picture", "piece_kinds", "caption", "final_view", "name_move")
_FROM_THE_RULES += ("describe", "describe_move", "why_illegal", "ending", "summary")


@final
@dataclass(frozen=True)
class EncodedGame(Game):
    """The rules of `game`, with the observation of an encoder and the candidate moves and proven values of tactics."""

    game: Game
    encoder: Encoder
    tactics: Tactics
    uses_proven_values: bool = True
    samples: bool = False  # the agent draws its move from its policy

    def __post_init__(self) -> None:
        vars(self).update({name: getattr(self.game, name) for name in _FROM_THE_RULES})
        vars(self).update({name: getattr(self.encoder, name) for name in ("column_policy", "symmetries", "has_owners")})

    def __getattr__(self, name: str) -> Any:
        """Whatever else the game has, such as its size, which a user's network may ask for."""
        return getattr(object.__getattribute__(self, "game"), name)

    @cached_property
    def move_names(self) -> tuple[str, ...]:
        return self.game.move_names

    @cached_property
    def max_plies(self) -> int:
        return self.game.max_plies

    @property
    def opening(self) -> Opening:
        return self.game.opening

    @property
    def planes(self) -> Sequence[str]:
        return self.encoder.planes

    def init(self, key: Array) -> State:
        return self.game.init(key)

    def play(self, state: State, move: Array, key: Array) -> State:
        return self.game.play(state, move, key)

    def observe(self, state: State) -> Array:
        return self.encoder.observe(state)

    def for_search(self, state: State) -> State:
        return self.encoder.for_search(state)

    def candidates(self, state: State) -> Array:
        return self.tactics.candidates(state)


@cache
def encode(
    game: Game,
    encoder: str = RAW,
    tactics: str = RAW,
    uses_proven_values: bool = True,
    structure: Structure | None = None,
    samples: bool = False,
) -> EncodedGame:
    """Equal arguments give the same object, so agents with one recipe share their compiled code."""
    tables = structure and unpacked(game, structure)
    seeing = _part(Encoder, "encoder", encoder, game)(game, tables)
    searching = _part(Tactics, "tactics", tactics, game)(game)
    return EncodedGame(game.name, game, seeing, searching, uses_proven_values, samples)


def by_recipe(game: Game, recipe: Recipe, timed: bool = False) -> EncodedGame:
    """The game as an agent with this recipe sees it. Version 1 of search used proven values only in two-player
    zero-sum games and, unless it was `timed`, only with no chance and no discount."""
    had_them = game.seats == 2 and game.zero_sum and (timed or (not game.chance and game.discount == 1))
    has_them = recipe.search_version > 1 or had_them
    return encode(game, recipe.encoder, recipe.tactics, has_them, recipe.structure, recipe.samples)


def standard_view(game: Game) -> EncodedGame:
    """The encoding for callers with no recipe, such as bots and the arena's openings. Presets do not change it."""
    return encode(game, game.state_layout or RAW, game.state_layout or RAW, True, None, False)


def _part(base: type, setting: str, kind: str, game: Game) -> Any:
    known = classes_by_kind("zero.recipes.encoders", base)
    fitting = [name for name, each in known.items() if each.fits(game)]
    if kind not in fitting:
        raise UsageError(f"{game.name} has no {setting} {kind!r} in this zero. {suggest(kind, fitting)}")
    return known[kind]
