"""A start for the value in a game of captures: the *material*, which is the lead in pieces.

Such a game takes a hundred moves to give one result, but each capture shows at once. So early in a run, value targets
bootstrap partly from the material of later positions. That fades out, and the run ends with values that are returns.
"""

import jax
import jax.numpy as jnp
from jax import Array

from zero.recipes.encoded import EncodedGame
from zero.recipes.encoders.general import GeneralEncoder
from zero.trainer.selfplay import Transition

_CLEAR_LEAD = 4  # pieces
_LAST_PROGRESS, _LAST_POSITIONS = 0.8, 1e6  # it has faded out at whichever comes first


def with_material(game: EncodedGame, move: Transition, share: float, positions: Array, progress: Array) -> Transition:
    if not (share and isinstance(game.encoder, GeneralEncoder) and game.encoder.structure):
        return move
    leads = jax.vmap(game.encoder.holders)(move.observation, move.seat).sum(axis=1) * (1 - 2 * move.seat)
    worth = game.return_unit * jnp.tanh(leads.astype(float) / _CLEAR_LEAD)
    weight = share * jnp.clip(1 - jnp.maximum(progress / _LAST_PROGRESS, positions / _LAST_POSITIONS), min=0)
    return move._replace(values=(1 - weight) * move.values + weight * jnp.stack([worth, -worth], axis=1))
