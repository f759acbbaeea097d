"""Encoders for games with hidden information. Each adds to the observation what the mover has seen earlier."""

from collections.abc import Sequence
from typing import final

import jax.numpy as jnp
from jax import Array

from zero.games import memory
from zero.games.game import Game, State
from zero.recipes.encoders import Encoder


@final
class InformationStateEncoder(Encoder):
    """For a game that keeps track of that itself."""

    kind = "information_state"

    @classmethod
    def fits(cls, game: Game) -> bool:
        return game.has_information_state

    def observe(self, state: State) -> Array:
        return jnp.append(self.game.observe(state).astype(jnp.float32), self.game.information_state(state))

    @property
    def planes(self) -> Sequence[str]:
        own = self.game.planes or [_observation(self.game)]
        return [*own, "The remaining features: the game's `information_state`"]


@final
class MemoryEncoder(Encoder):
    """For any other, from the mover's own earlier turns."""

    kind = "memory"

    @classmethod
    def fits(cls, game: Game) -> bool:
        return game.needs_memory

    def observe(self, state: State) -> Array:
        seen = self.game.observe(state).astype(jnp.float32)
        return jnp.append(seen, memory.recalled(state.board.memory, state.seat))

    @property
    def planes(self) -> Sequence[str]:
        features = self.game.observation_spec.size
        turn, recent = features + self.game.num_moves, memory.recent_turns(self.game, features)
        return [
            _observation(self.game),
            f"{turn} features: the mover's first turn, which is its observation and then 1 for its move; 0 before that",
            f"{turn} features for each of its last {recent} turns, the newest first",
            f"{turn} features: the sum x of all its turns, as sign(x) * log2(1 + |x|) / 2",
        ]


def recalling_encoder(game: Game) -> str | None:
    return next((each.kind for each in (InformationStateEncoder, MemoryEncoder) if each.fits(game)), None)


def _observation(game: Game) -> str:
    return f"{game.observation_spec.size} features: the game's own observation, flattened"
