"""The end of a network on a board: from the features of its cells to move logits, values and ownership."""

from typing import final

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import relu

from zero.games.game import Game
from zero.networks.layers import Linear
from zero.networks.network import Prediction

_VALUE_WIDTH = 64


@final
class Heads(eqx.Module):
    cells: Linear  # for each cell: a move logit, an owner logit, and any `extra_logits`
    summary: Linear
    others: Linear | None  # the moves that are neither cells nor columns
    value: Linear
    places: int = eqx.field(static=True)  # how many moves are cells or columns

    def __init__(self, game: Game, channels: int, key: Array, extra: bool = False) -> None:
        keys, columns = jax.random.split(key, 4), game.observation_spec.shape[1]
        self.places = game.cells if game.moves_are_cells else columns if game.column_policy else 0
        self.cells = Linear(channels, 4 if extra and self.places else 2, keys[0], 0.05 if self.places else 0.5)
        self.summary = Linear(2 * channels + 1, _VALUE_WIDTH, keys[1], 0.5)
        self.value = Linear(_VALUE_WIDTH, game.seats, keys[2], 0.05)
        others, inputs = game.num_moves - self.places, _VALUE_WIDTH + (0 if self.places else 2 * game.cells)
        self.others = Linear(inputs, others, keys[3], 0.05) if others else None

    def __call__(self, pooled: Array, cells: Array) -> Prediction:
        """Takes one position's pooled features, and the [outputs, cells] of `self.cells`."""
        logits, owners = cells[0], cells[1]
        lead = 4 * jnp.tanh(owners / 2).mean()  # the expected score, which the value mostly follows
        summary = relu(self.summary(jnp.append(pooled, lead)))
        if self.others and not self.places:  # any move may depend on any cell
            return Prediction(self.others(jnp.append(summary, cells)), self.value(summary), owners)
        logits = logits.reshape(-1, self.places).sum(axis=0)
        if self.others:
            logits = jnp.append(logits, self.others(summary))
        extra = cells[2:].reshape(2, -1, self.places).sum(axis=1) if len(cells) > 2 else None
        return Prediction(logits, self.value(summary), owners, extra_logits=extra)
