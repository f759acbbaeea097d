"""The actor's step: one move in every game slot. A finished game is replaced at once, so no slot idles."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zero.games.batch import is_truncated, restart_finished, step_batch, take
from zero.games.game import Game, State
from zero.players.player import Choice
from zero.recipes.encoded import EncodedGame
from zero.search.gumbel import PolicyOutput, mask_logits
from zero.storage.array_names import stored_as

Policy = Callable[[State, Array], PolicyOutput]  # from a batch of states and a key

_RESIGN_CHANCE = 0.1  # at each move of a decided game
# A game that is cut short teaches the network only its own opinion. If that is wrong from the first move, almost no
# game would last until its result could say so. So this share of the slots play every game out.
_NEVER_RESIGNS = 0.25


@stored_as(bootstrap="cut")
class Transition(NamedTuple):
    """A position, what the learner made of it, and what happened next. Every array starts with [slots]."""

    observation: Array  # [..., rows, columns, planes]
    legal: Array  # [..., moves]
    candidates: Any  # [..., moves], those that a random move is drawn from
    seat: Array
    policy: Any  # [..., moves]
    values: Any  # [..., seats], by seat
    move: Array
    bootstrap: Array  # its return is its own value estimate: the move was random, or the episode was cut short
    rewards: Array  # [..., seats]
    done: Array
    capped: Array
    owners: Any = None  # [..., cells], from 1 for seat 0's to -1 for the other's: predicted, or true at the end
    by_learner: Any = None  # the learner made the move, and not an opponent
    surprise: Any = None  # how far search moved the policy from the prior, as a Kullback-Leibler divergence


class OpponentPolicy(NamedTuple):
    """In so many slots, it plays all seats but one. The learner's seat differs from each slot to the next."""

    choose: Callable[[State, Array], Choice]
    slots: int


def play_move(
    game: EncodedGame,
    policy: Policy,
    states: State,
    key: Array,
    random_share: Array | None = None,
    opponents: Sequence[OpponentPolicy] = (),
    candidates: Array | None = None,
    resign_threshold: float = 1,
) -> tuple[State, Transition]:
    """`random_share` is each slot's chance of a random move, which leads play into unfamiliar positions. That is one
    of the `candidates`, or else any legal one. A game is decided once search gives a seat more than
    `resign_threshold` of the largest return."""
    policy_key, coin_key, random_key, opponent_key, step_key, init_key = jax.random.split(key, 6)
    output, candidates = policy(states, policy_key), states.legal if candidates is None else candidates
    moves = explore(output.move, random_share, candidates, coin_key, random_key)
    moves, by_learner = _with_opponents(game, opponents, states, moves, opponent_key)
    after = step_batch(game, states, moves, step_key)
    capped = after.done & jax.vmap(game.capped)(after)
    resigned = ~after.done & _resigns(game, output.values, resign_threshold, jax.random.fold_in(coin_key, 1))
    transition = Transition(
        observation=jax.vmap(game.observe)(states),
        legal=states.legal,
        candidates=candidates,
        seat=states.seat,
        policy=output.policy,
        values=jax.vmap(jnp.roll)(output.values, states.seat),
        move=moves,
        bootstrap=(by_learner & (moves != output.move)) | is_truncated(game, capped) | resigned,
        rewards=after.rewards,
        done=after.done | resigned,
        capped=capped,
        owners=owner_targets(game, states, output, after),
        by_learner=by_learner,
        surprise=output.surprise,
    )
    return restart_finished(game, after._replace(done=transition.done), init_key), transition


def stacked(*moves: Transition) -> Transition:
    """As [moves, slots]."""
    return jax.tree.map(lambda *each: jnp.stack(each), *moves)


def explore(moves: Array, share: Array | float | None, candidates: Array, coin_key: Array, move_key: Array) -> Array:
    """Each of the moves, or by its `share` of chance a random one of the `candidates`."""
    if share is None:
        return moves
    random_moves = jax.random.categorical(move_key, mask_logits(jnp.zeros(()), candidates))
    return jnp.where(jax.random.bernoulli(coin_key, share, moves.shape), random_moves, moves)


def _resigns(game: Game, values: Array, threshold: float, key: Array) -> Array | bool:
    if threshold == 1:
        return False
    decided = jnp.abs(values).max(axis=-1) > threshold * game.max_return
    may_resign = jnp.arange(len(decided)) < int(len(decided) * (1 - _NEVER_RESIGNS))
    return decided & may_resign & jax.random.bernoulli(key, _RESIGN_CHANCE, decided.shape)


def _with_opponents(
    game: Game, opponents: Sequence[OpponentPolicy], states: State, moves: Array, key: Array
) -> tuple[Array, Array]:
    by_learner, start = jnp.ones(len(moves), bool), 0
    for number, (choose, slots) in enumerate(opponents):
        rows, start = slice(start, start + slots), start + slots
        ours = states.seat[rows] == jnp.arange(slots) % game.seats
        theirs = choose(take(states, rows), jax.random.fold_in(key, number)).move
        moves, by_learner = moves.at[rows].set(jnp.where(ours, moves[rows], theirs)), by_learner.at[rows].set(ours)
    return moves, by_learner


def owner_targets(game: EncodedGame, states: State, output: PolicyOutput, after: State) -> Array | None:
    if not game.has_owners or output.owners is None:
        return None
    final = jax.vmap(game.encoder.final_owners)(states, after)
    predicted = jnp.where(states.seat[:, None] == 0, 1, -1) * jnp.tanh(output.owners / 2)
    return jnp.where(after.done[:, None], jnp.where(final < 0, 0, 1 - 2 * final).astype(jnp.float32), predicted)
