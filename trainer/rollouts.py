"""For learners that follow their own policy's gradient: a short stretch of play, and what each move was worth."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from zero.agents.networks import Network, evaluate, predict, value_error
from zero.agents.search import Found, mask_logits
from zero.games.game import Game, State
from zero.trainer.selfplay import Move, Rival, play_move


class Rollout(NamedTuple):
    """Every array starts with [slots, moves]."""

    observation: Array
    legal: Array
    move: Array
    log_chance: Array  # of that move, when it was made
    advantage: Array  # for the mover, brought to a mean of 0 and a deviation of 1
    returns: Array  # [..., seats], the mover's first
    counts: Array  # 0 for a rival's move, and for one that a time limit followed; else 1


class Appraisal(NamedTuple):
    """What a network makes of a batch of a rollout."""

    log_chance: Array  # [batch]
    entropy: Array  # []
    value_loss: Array  # []


def empty(game: Game, slots: int, moves: int) -> Rollout:
    def zeros(*shape: int, dtype: Any = jnp.float32) -> Array:
        return jnp.zeros((slots, moves, *shape), dtype)

    seen = zeros(*game.observation_spec.shape, dtype=game.observation_spec.dtype)
    legal = zeros(game.num_moves, dtype=bool)
    return Rollout(seen, legal, zeros(dtype=jnp.int32), zeros(), zeros(), zeros(game.seats), zeros())


def sample_move(game: Game, network: Network, states: State, key: Array, dtype: Any) -> Found:
    logits, values, _ = evaluate(game, network, states, dtype)
    logits = mask_logits(logits, states.legal)
    return Found(jax.random.categorical(key, logits), jax.nn.softmax(logits), values, None)


def roll_out(
    game: Game, network: Network, games: State, rivals: Sequence[Rival], key: Array, moves: int, dtype: Any
) -> tuple[State, Move, Array]:
    """The games after it, its moves as [moves, slots], and the values by seat of where it stopped."""

    def one(games: State, key: Array) -> tuple[State, Move]:
        return play_move(game, partial(sample_move, game, network, dtype=dtype), games, key, None, rivals)

    games, played = lax.scan(one, games, jax.random.split(key, moves))
    return games, played, jax.vmap(jnp.roll)(evaluate(game, network, games, dtype).values, games.seat)


def credited(played: Move, last_values: Array, discount: float, decay: float) -> Array:
    """Lambda-returns by seat: [moves, slots, seats]. With a decay of 1 they are n-step returns, to the rollout's end.

    A seat's return takes in its rewards on every turn, and leans only on the values of its own turns. Another seat's
    view may lack what it knows.
    """

    def back(later: Array, move: Move) -> tuple[Array, Array]:
        returns = move.rewards + jnp.where(move.done[:, None], 0, discount * later)
        returns = jnp.where(move.cut[:, None], move.values, returns)
        mover = (move.seat[:, None] == jnp.arange(later.shape[1])[None]) & move.own[:, None]
        return jnp.where(mover, (1 - decay) * move.values + decay * returns, returns), returns

    return lax.scan(back, last_values, played._replace(observation=None), reverse=True)[1]  # type: ignore[arg-type]


def judged(played: Move, last_values: Array, discount: float, decay: float) -> Rollout:
    facing = jax.vmap(jax.vmap(jnp.roll))
    returns = facing(credited(played, last_values, discount, decay), -played.seat)
    counts = (played.own & ~played.cut).astype(jnp.float32)
    advantage = returns[..., 0] - facing(played.values, -played.seat)[..., 0]
    advantage -= mean(advantage, counts)
    advantage /= jnp.sqrt(mean(jnp.square(advantage), counts)) + 1e-6
    log_chance = jnp.log(_of_move(played.policy, played.move) + 1e-20)
    rollout = Rollout(played.observation, played.legal, played.move, log_chance, advantage, returns, counts)
    return jax.tree.map(lambda x: x.swapaxes(0, 1), rollout)


def flattened(rollout: Rollout) -> Rollout:
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), rollout)


def appraise(game: Game, network: Network, batch: Rollout, dtype: Any) -> Appraisal:
    logits, values, _ = predict(game, network, batch.observation, dtype)
    log_policy = jax.nn.log_softmax(mask_logits(logits, batch.legal))
    entropy = -jnp.where(batch.legal, jnp.exp(log_policy) * log_policy, 0).sum(axis=1)
    errors = value_error(game, values, batch.returns).mean(axis=1)
    return Appraisal(_of_move(log_policy, batch.move), mean(entropy, batch.counts), mean(errors, batch.counts))


def mean(x: Array, counts: Array) -> Array:
    return (x * counts).sum() / jnp.maximum(counts.sum(), 1)


def _of_move(table: Array, move: Array) -> Array:
    return jnp.take_along_axis(table, move[..., None], axis=-1)[..., 0]
