"""Gumbel search inside a learned model, which stands in for the rules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import final

import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import softmax

from zero.games.game import Game, State
from zero.networks.muzero import MuZeroNetwork
from zero.networks.network import Prediction, as_input
from zero.recipes.encoded import EncodedGame
from zero.recipes.encoders import Tactics
from zero.recipes.encoders.raw import RawEncoder
from zero.search.gumbel import VALUE_SCALE, PolicyOutput, search
from zero.search.halving import Halving


@final
@dataclass(frozen=True, eq=False)
class _LearnedRules(Game):
    """The model as rules. Every move is legal and no game ends: the model must learn that no reward follows the end."""

    model: MuZeroNetwork

    move_names, max_plies = (), 0
    moves_are_cells = symmetries = None  # type: ignore[assignment]  # it has no observation to find them from

    def init(self, key: Array) -> State:
        raise TypeError("A learned model starts from the encoding of a real position.")

    def play(self, state: State, move: Array, key: Array) -> State:
        hidden, rewards, turn = self.model.dynamics(state.board, move)
        by_seat = jnp.roll(self.model.support.decode(softmax(rewards)), state.seat)
        seat = (state.seat + jnp.argmax(turn)) % self.seats
        return state._replace(seat=seat, legal=jnp.ones_like(state.legal), rewards=by_seat, board=hidden)

    def observe(self, state: State) -> Array:
        return state.board


def search_in_model(
    game: Game,
    model: MuZeroNetwork,
    states: State,
    key: Array,
    sims: int | Halving,
    noise: float = 0.0,
    value_scale: float = VALUE_SCALE,
) -> PolicyOutput:
    """`search` in the model. Of the true rules, it uses only the observation and the legal moves of `states`."""
    return search(*learned_rules(game, model), in_model(game, model, states), key, sims, noise, value_scale)


def learned_rules(game: Game, model: MuZeroNetwork) -> tuple[EncodedGame, Callable[[State], Prediction]]:
    """The model as a game, and the function that evaluates a batch of its states."""
    learned = _LearnedRules(game.name, model)
    vars(learned).update({trait: getattr(game, trait) for trait in ("seats", "zero_sum", "max_return", "discount")})
    seen = EncodedGame(game.name, learned, RawEncoder(learned), Tactics(learned), uses_proven_values=False)
    return seen, lambda nodes: jax.vmap(model.predict)(nodes.board)


def in_model(game: Game, model: MuZeroNetwork, states: State) -> State:
    """A batch of real positions, as states of the learned rules."""
    seen = as_input(game, jax.vmap(game.observe)(states), model.moves.dtype)
    return states._replace(board=jax.vmap(model.represent)(seen))
