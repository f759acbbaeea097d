"""The game as it presents itself. This is how a user's game brings planes and tactics of its own."""

from collections.abc import Sequence
from typing import Any, final

from jax import Array

from zero.games.game import State
from zero.recipes.encoders import Encoder, Tactics
from zero.storage.recipe import RAW


class RawEncoder(Encoder):
    kind = RAW

    def observe(self, state: State) -> Array:
        return self.game.observe(state)

    @property
    def planes(self) -> Sequence[str]:
        return self.game.planes

    @property
    def column_policy(self) -> bool:
        return self.game.column_policy


@final
class RawTactics(Tactics):
    """The game's methods `candidates`, `verdict` (the proven value) and `revalue`, where it has them."""

    kind = RAW

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        methods = {"candidates": "candidates", "proven_value": "verdict", "adjust_values": "revalue"}
        vars(self).update({ours: getattr(game, theirs) for ours, theirs in methods.items() if hasattr(game, theirs)})
