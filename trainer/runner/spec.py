"""A learner as plain data, from which this process, another host or a worker can compile it."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from zero.games.catalog import make_game
from zero.recipes.encoded import by_recipe
from zero.runtime.devices import Devices
from zero.storage.manifest import Opponent
from zero.storage.recipe import NetworkSpec, Recipe
from zero.storage.structure import Structure
from zero.trainer.algorithms import LEARNERS, algorithm_name
from zero.trainer.runner.compiled import CompiledLearner


class LearnerSpec(Struct, frozen=True):
    """It is never stored: a user's game and networks are given by their paths, and compiling it runs that code."""

    game: str
    adapter_version: int
    algorithm: str
    settings: dict[str, Any]
    search_version: int
    seed: int
    opponents: tuple[Opponent, ...]
    structure: Structure | None = None

    def compile(self, devices: Devices) -> CompiledLearner:
        kind = LEARNERS[algorithm_name(self.algorithm)]
        settings = msgspec.convert(self.settings, kind.Settings)
        network = NetworkSpec(settings.network, settings.blocks, settings.channels)
        recipe = Recipe(settings.encoder, settings.tactics, network, self.search_version, self.structure)
        rules = make_game(self.game, self.adapter_version)
        game = by_recipe(rules if self.adapter_version > 2 else rules.without_recall(), recipe)
        return CompiledLearner(kind, game, settings, devices, self.seed, self.opponents)

    def at_size_of(self, compiled: CompiledLearner, **changes: Any) -> "LearnerSpec":
        """With the settings that it has grown to, and any further changes."""
        return replace(self, settings=asdict(compiled.settings) | changes)

    @property
    def code(self) -> list[str]:
        """The game and the networks, which may be a user's code."""
        recipes = (each.recipe_for(self.game) for each in self.opponents)
        return [self.game, self.settings["network"], *(each.network.kind for each in recipes if each)]

    def moved(self, place: Callable[[str], str]) -> "LearnerSpec":
        """With each piece of its `code` at another path."""
        opponents = tuple(each.with_network_at(self.game, place) for each in self.opponents)
        settings = self.settings | {"network": place(self.settings["network"])}
        return replace(self, game=place(self.game), settings=settings, opponents=opponents)
