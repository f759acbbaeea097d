"""Self-play: one move in every game slot. A finished game is replaced at once, so no slot idles."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.agents.search import Found, mask_logits
from zero.games.game import Game, State, init_batch, select, step_batch


class Move(NamedTuple):
    """A position, what the search made of it, and what happened next. Every array starts with [slots]."""

    observation: Array  # [..., rows, columns, planes]
    legal: Array  # [..., moves]
    candidates: Array  # [..., moves]
    seat: Array
    policy: Array  # [..., moves]
    values: Array  # [..., seats], by seat
    move: Array
    cut: Array  # what follows says nothing about this position: the move was random, or a lone player ran out of time
    rewards: Array  # [..., seats]
    done: Array
    capped: Array
    owners: Array | None  # [..., cells], from 1 for seat 0's to -1 for the other's: predicted, or true at the end


def play_move(
    game: Game, think: Callable[[State, Array], Found], states: State, key: Array, random_share: Array
) -> tuple[State, Move]:
    """`random_share` is each slot's chance of a random candidate move, which leads play into unfamiliar positions."""
    think_key, coin_key, random_key, step_key, init_key = jax.random.split(key, 5)
    found = think(states, think_key)
    candidates = jax.vmap(game.candidates)(states)
    random_moves = jax.random.categorical(random_key, mask_logits(jnp.zeros(()), candidates))
    moves = jnp.where(jax.random.bernoulli(coin_key, random_share), random_moves, found.move)
    after = step_batch(game, states, moves, step_key)
    capped = jax.vmap(game.capped)(after)
    record = Move(
        observation=jax.vmap(game.observe)(states),
        legal=states.legal,
        candidates=candidates,
        seat=states.seat,
        policy=found.policy,
        values=jax.vmap(jnp.roll)(found.values, states.seat),
        move=moves,
        cut=(moves != found.move) | (capped & (game.seats == 1)),
        rewards=after.rewards,
        done=after.done,
        capped=capped,
        owners=_owners(game, states, found, after),
    )
    return jax.vmap(select)(record.done, init_batch(game, init_key, len(moves)), after), record


def _owners(game: Game, states: State, found: Found, after: State) -> Array | None:
    if not game.has_owners or found.owners is None:
        return None
    final = jax.vmap(game.owners)(after)
    predicted = jnp.where(states.seat[:, None] == 0, 1, -1) * jnp.tanh(found.owners / 2)
    return jnp.where(after.done[:, None], jnp.where(final < 0, 0, 1 - 2 * final).astype(jnp.float32), predicted)
