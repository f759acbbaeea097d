"""For on-policy learners: a short stretch of play, with the return and the advantage of each move."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from zero.games.game import State
from zero.networks.network import Network, evaluate, predict, value_error
from zero.recipes.encoded import EncodedGame
from zero.search.gumbel import PolicyOutput, mask_logits
from zero.storage.array_names import stored_as
from zero.trainer.selfplay import OpponentPolicy, Transition, play_move


@stored_as(log_prob="log_chance", mask="counts")
class Rollout(NamedTuple):
    """Every array starts with [slots, moves]."""

    observation: Array
    legal: Array
    move: Array
    log_prob: Array  # of that move, when it was made
    advantage: Array  # for the mover, brought to a mean of 0 and a deviation of 1
    returns: Array  # [..., seats], the mover's first
    mask: Array  # 0 for an opponent's move, and for the last of a truncated episode; else 1


class ActionEvaluation(NamedTuple):
    """What a network makes of a batch of a rollout."""

    log_prob: Array  # [batch]
    entropy: Array  # []
    value_loss: Array  # []


def empty(game: EncodedGame, slots: int, moves: int) -> Rollout:
    def zeros(*shape: int, dtype: Any = jnp.float32) -> Array:
        return jnp.zeros((slots, moves, *shape), dtype)

    seen = zeros(*game.observation_spec.shape, dtype=game.observation_spec.dtype)
    legal = zeros(game.num_moves, dtype=bool)
    return Rollout(seen, legal, zeros(dtype=jnp.int32), zeros(), zeros(), zeros(game.seats), zeros())


def sample_move(game: EncodedGame, network: Network, states: State, key: Array, dtype: Any) -> PolicyOutput:
    logits, values, *_ = evaluate(game, network, states, dtype)
    logits = mask_logits(logits, states.legal)
    return PolicyOutput(jax.random.categorical(key, logits), jax.nn.softmax(logits), values, None)


def roll_out(
    game: EncodedGame,
    network: Network,
    games: State,
    opponents: Sequence[OpponentPolicy],
    key: Array,
    moves: int,
    dtype: Any,
) -> tuple[State, Transition]:
    """The games after it, and its moves as [moves, slots]."""

    def one(games: State, key: Array) -> tuple[State, Transition]:
        return play_move(game, partial(sample_move, game, network, dtype=dtype), games, key, None, opponents)

    return lax.scan(one, games, jax.random.split(key, moves))


def values_by_seat(game: EncodedGame, network: Network, games: State, dtype: Any) -> Array:
    return jax.vmap(jnp.roll)(evaluate(game, network, games, dtype).values, games.seat)


def lambda_returns(played: Transition, last_values: Array, discount: float, td_lambda: float) -> Array:
    """Lambda-returns by seat: [moves, slots, seats]. With a `td_lambda` of 1 they are n-step returns.

    A seat's return takes in its rewards on every turn, and bootstraps only from the values of its own turns.
    Another seat's view may lack what it knows.
    """

    def back(later: Array, move: Transition) -> tuple[Array, Array]:
        returns = move.rewards + jnp.where(move.done[:, None], 0, discount * later)
        returns = jnp.where(move.bootstrap[:, None], move.values, returns)
        mover = (move.seat[:, None] == jnp.arange(later.shape[1])[None]) & move.by_learner[:, None]
        return jnp.where(mover, (1 - td_lambda) * move.values + td_lambda * returns, returns), returns

    return lax.scan(back, last_values, played._replace(observation=None), reverse=True)[1]  # type: ignore[arg-type]


def ending_on_own_moves(played: Transition) -> Transition:
    """With each unfinished game bootstrapped at the learner's last move. Its values are learned only on its own turns,
    so on an opponent's they would be those of the wrong side."""
    own_later = lax.cumsum(played.by_learner.astype(jnp.int32), reverse=True)
    ends_later = lax.cumsum(played.done.astype(jnp.int32), reverse=True)
    return played._replace(bootstrap=played.bootstrap | (played.by_learner & (own_later == 1) & (ends_later == 0)))


def with_advantages(played: Transition, last_values: Array, discount: float, td_lambda: float) -> Rollout:
    from_movers_seat = jax.vmap(jax.vmap(jnp.roll))
    returns = from_movers_seat(lambda_returns(played, last_values, discount, td_lambda), -played.seat)
    mask = (played.by_learner & ~played.bootstrap).astype(jnp.float32)
    advantage = returns[..., 0] - from_movers_seat(played.values, -played.seat)[..., 0]
    advantage -= masked_mean(advantage, mask)
    advantage /= jnp.sqrt(masked_mean(jnp.square(advantage), mask)) + 1e-6
    log_prob = jnp.log(_of_move(played.policy, played.move) + 1e-20)
    rollout = Rollout(played.observation, played.legal, played.move, log_prob, advantage, returns, mask)
    return jax.tree.map(lambda x: x.swapaxes(0, 1), rollout)


def flattened(rollout: Rollout) -> Rollout:
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), rollout)


def evaluate_actions(game: EncodedGame, network: Network, batch: Rollout, dtype: Any) -> ActionEvaluation:
    logits, values, *_ = predict(game, network, batch.observation, dtype)
    log_policy = jax.nn.log_softmax(mask_logits(logits, batch.legal))
    entropy = -jnp.where(batch.legal, jnp.exp(log_policy) * log_policy, 0).sum(axis=1)
    errors = value_error(game, values, batch.returns).mean(axis=1)
    means = masked_mean(entropy, batch.mask), masked_mean(errors, batch.mask)
    return ActionEvaluation(_of_move(log_policy, batch.move), *means)


def masked_mean(x: Array, mask: Array) -> Array:
    return (x * mask).sum() / jnp.maximum(mask.sum(), 1)


def _of_move(table: Array, move: Array) -> Array:
    return jnp.take_along_axis(table, move[..., None], axis=-1)[..., 0]
