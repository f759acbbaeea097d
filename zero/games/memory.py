"""What each seat remembers of its own turns, in a game with hidden information that shows only the present.

A *turn* is an observation with the move that the seat then made. Stored agents were trained on this very layout.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.games.traits import Traits

_MOST_TURNS, _MOST_NUMBERS = 8, 512  # that are kept whole, besides the first


class Memory(NamedTuple):
    first: Array  # [seats, turn]
    recent: Array  # [seats, turns, turn], the newest first
    total: Array  # [seats, turn], the sum of all turns


def recent_turns(game: Traits, features: int) -> int:
    """As many as a seat has before its last, if the seats share the game evenly and that many fit. At least one."""
    return max(1, min(_MOST_TURNS, (game.max_plies - 1) // game.seats, _MOST_NUMBERS // (features + game.num_moves)))


def empty(game: Traits, features: int) -> Memory:
    turn = features + game.num_moves
    recent = jnp.zeros((game.seats, recent_turns(game, features), turn))
    return Memory(jnp.zeros((game.seats, turn)), recent, jnp.zeros((game.seats, turn)))


def with_turn(game: Traits, memory: Memory, seat: Array, observation: Array, move: Array) -> Memory:
    turn = jnp.append(observation.astype(jnp.float32), jax.nn.one_hot(move, game.num_moves))
    own = _of_seat(memory, seat)
    is_first = ~own.total[-game.num_moves :].any()
    after = Memory(jnp.where(is_first, turn, own.first), jnp.vstack([turn, own.recent])[:-1], own.total + turn)
    return jax.tree.map(lambda every, new: every.at[seat].set(new), memory, after)


def recalled(memory: Memory, seat: Array) -> Array:
    """[features]. Sums are log-scaled, so that one sighting shows as clearly as a count."""
    first, recent, total = _of_seat(memory, seat)
    return jnp.concatenate([first, recent.ravel(), jnp.sign(total) * jnp.log2(1 + jnp.abs(total)) / 2])


def _of_seat(memory: Memory, seat: Array) -> Memory:
    return jax.tree.map(lambda every: every[seat], memory)
