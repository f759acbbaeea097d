"""Self-play: one move in every game slot. A finished game is replaced at once, so no slot idles."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.agents.players import Choice
from zero.agents.search import Found, mask_logits
from zero.agents.tables import take
from zero.games.game import Game, State, select, step_batch


class Move(NamedTuple):
    """A position, what the learner made of it, and what happened next. Every array starts with [slots]."""

    observation: Array  # [..., rows, columns, planes]
    legal: Array  # [..., moves]
    candidates: Any  # [..., moves], those that a random move is drawn from
    seat: Array
    policy: Any  # [..., moves]
    values: Any  # [..., seats], by seat
    move: Array
    cut: Array  # what follows says nothing about this position: the move was random, or a lone player ran out of time
    rewards: Array  # [..., seats]
    done: Array
    capped: Array
    owners: Any = None  # [..., cells], from 1 for seat 0's to -1 for the other's: predicted, or true at the end
    own: Any = None  # the learner made the move, and not a rival


class Rival(NamedTuple):
    """In so many slots, it plays all seats but one. The learner's seat differs from each slot to the next."""

    choose: Callable[[State, Array], Choice]
    slots: int


def play_move(
    game: Game,
    think: Callable[[State, Array], Found],
    states: State,
    key: Array,
    random_share: Array | None = None,
    rivals: Sequence[Rival] = (),
    candidates: Array | None = None,
) -> tuple[State, Move]:
    """`random_share` is each slot's chance of a random move, which leads play into unfamiliar positions. That is one
    of the `candidates`, or else any legal one."""
    think_key, coin_key, random_key, rival_key, step_key, init_key = jax.random.split(key, 6)
    found, candidates = think(states, think_key), states.legal if candidates is None else candidates
    moves = found.move
    if random_share is not None:
        random_moves = jax.random.categorical(random_key, mask_logits(jnp.zeros(()), candidates))
        moves = jnp.where(jax.random.bernoulli(coin_key, random_share, moves.shape), random_moves, moves)
    moves, own = _with_rivals(game, rivals, states, moves, rival_key)
    after = step_batch(game, states, moves, step_key)
    capped = after.done & jax.vmap(game.capped)(after)
    record = Move(
        observation=jax.vmap(game.observe)(states),
        legal=states.legal,
        candidates=candidates,
        seat=states.seat,
        policy=found.policy,
        values=jax.vmap(jnp.roll)(found.values, states.seat),
        move=moves,
        cut=(own & (moves != found.move)) | game.out_of_time(capped),
        rewards=after.rewards,
        done=after.done,
        capped=capped,
        owners=_owners(game, states, found, after),
        own=own,
    )
    fresh = jax.vmap(game.init_if)(after.done, jax.random.split(init_key, len(moves)))
    return jax.vmap(select)(after.done, fresh, after), record


def _with_rivals(game: Game, rivals: Sequence[Rival], states: State, moves: Array, key: Array) -> tuple[Array, Array]:
    own, start = jnp.ones(len(moves), bool), 0
    for number, (choose, slots) in enumerate(rivals):
        rows, start = slice(start, start + slots), start + slots
        ours = states.seat[rows] == jnp.arange(slots) % game.seats
        theirs = choose(take(states, rows), jax.random.fold_in(key, number)).move
        moves, own = moves.at[rows].set(jnp.where(ours, moves[rows], theirs)), own.at[rows].set(ours)
    return moves, own


def _owners(game: Game, states: State, found: Found, after: State) -> Array | None:
    if not game.has_owners or found.owners is None:
        return None
    final = jax.vmap(game.owners)(after)
    predicted = jnp.where(states.seat[:, None] == 0, 1, -1) * jnp.tanh(found.owners / 2)
    return jnp.where(after.done[:, None], jnp.where(final < 0, 0, 1 - 2 * final).astype(jnp.float32), predicted)
