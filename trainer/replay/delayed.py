"""A rollout that is learned from a little late, once its games have gone on.

With hidden information, a seat's return can bootstrap only from its own next turn: another seat's value lacks what it
knows. A plain rollout ends before the next turn of its last moves, so those wait here for the following one.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from zero.trainer.replay.rollouts import masked_mean
from zero.trainer.selfplay import Transition


class Decisions(NamedTuple):
    """Every array starts with [slots, moves]."""

    observation: Array
    legal: Array
    move: Array
    policy: Array  # [..., moves], that the move was drawn from
    advantage: Array  # for the mover, over the deviation of all advantages
    returns: Array  # the mover's
    mask: Array  # 1 for a move of the learner's own that has a return


class DelayedRollout(NamedTuple):
    ready: Decisions
    waiting: Transition  # [slots, moves]


def empty(played: Transition) -> DelayedRollout:
    """Of `played`, only the shapes matter."""
    waiting = jax.tree.map(lambda x: jnp.zeros_like(x), jax.eval_shape(_turned, played))
    return add(DelayedRollout(None, waiting), _turned(waiting), 1, 1)  # type: ignore[arg-type]


def add(rollout: DelayedRollout, played: Transition, discount: float, td_lambda: float) -> DelayedRollout:
    """`played` is [moves, slots]. The moves that were waiting are now ready."""
    earlier, count = _turned(rollout.waiting), len(played.move)
    both = jax.tree.map(lambda *parts: jnp.concatenate(parts), *map(_without_observations, (earlier, played)))
    returns, is_known = (each[:count] for each in own_returns(both, discount, td_lambda))
    mask = (earlier.by_learner & is_known).astype(jnp.float32)
    advantage = returns - _of_mover(earlier.values, earlier.seat)
    advantage /= jnp.sqrt(masked_mean(jnp.square(advantage), mask)) + 1e-6
    ready = Decisions(earlier.observation, earlier.legal, earlier.move, earlier.policy, advantage, returns, mask)
    return DelayedRollout(_turned(ready), _turned(played))


def cut(rollout: DelayedRollout) -> DelayedRollout:
    """Forget the waiting moves, since other games will follow."""
    return rollout._replace(waiting=rollout.waiting._replace(by_learner=rollout.waiting.by_learner & False))


def own_returns(played: Transition, discount: float, td_lambda: float) -> tuple[Array, Array]:
    """The mover's lambda-return for each move, and whether there is one: its game has ended, or it has moved again."""

    def back(later: tuple[Array, Array], move: Transition) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        returns = move.rewards + jnp.where(move.done[:, None], 0, discount * later[0])  # [slots, seats]
        is_known = later[1] | move.done[:, None]
        is_mover = move.seat[:, None] == jnp.arange(returns.shape[1])[None]
        has_return = is_known & ~move.bootstrap[:, None]
        mixed = jnp.where(has_return, (1 - td_lambda) * move.values + td_lambda * returns, move.values)
        own = _of_mover(returns, move.seat), _of_mover(has_return, move.seat)
        return (jnp.where(is_mover, mixed, returns), is_known | is_mover), own

    nothing = jnp.zeros_like(played.rewards[0])
    return lax.scan(back, (nothing, nothing > 0), played, reverse=True)[1]


def minibatch(rollout: DelayedRollout, size: int, update: Array) -> Decisions:
    """Updates take the slots in turn."""
    flat = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), rollout.ready)
    size = min(size, count := len(flat.move))
    start = (update % jnp.uint32(-(-count // size))).astype(jnp.int32) * size
    return jax.tree.map(lambda x: lax.dynamic_slice_in_dim(x, start, size), flat)


def _of_mover(by_seat: Array, seat: Array) -> Array:
    return jnp.take_along_axis(by_seat, seat[..., None], axis=-1)[..., 0]


def _without_observations(played: Transition) -> Transition:
    return played._replace(observation=None, policy=None)  # type: ignore[arg-type]


def _turned(arrays: Any) -> Any:
    return jax.tree.map(lambda x: x.swapaxes(0, 1), arrays)
