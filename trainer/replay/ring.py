"""Ring buffers of transitions. Each game slot has its own, so they split across devices as games do.

A ring is a `Transition` whose arrays start with [slots, length], compressed. Step `n` is in column `n % length`.
"""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.game import Game
from zero.runtime.indexing import look_up, permuted
from zero.trainer.selfplay import Transition


def empty(move: Transition, positions: int, shortest: int = 1, by_learner: bool = False) -> Transition:
    """Room for so many positions in all. Of `move`, only the shapes matter. Its `by_learner` is kept only if asked."""
    length = max(shortest, -(-positions // len(move.seat)))
    stored = jax.eval_shape(partial(_compress, by_learner=by_learner), move)
    return jax.tree.map(lambda x: jnp.zeros((x.shape[0], length, *x.shape[1:]), x.dtype), stored)


def write(ring: Transition, move: Transition, step: Array) -> Transition:
    stored = _compress(move, ring.by_learner is not None)
    return jax.tree.map(lambda old, new: old.at[:, step % old.shape[1]].set(new), ring, stored)


def cut(ring: Transition, step: int) -> Transition:
    """With every game that goes on at that step truncated there, so that moves of other games can follow."""
    newest = (jnp.arange(ring.done.shape[1]) == step % ring.done.shape[1])[None] & ~ring.done
    return ring._replace(done=ring.done | newest, capped=ring.capped | newest, bootstrap=ring.bootstrap | newest)


def window(game: Game, ring: Transition, step: Array, share: float) -> Array:
    """How many steps to learn from. Early targets go stale fast, so a share of the run, but at least one long game."""
    steps = jnp.maximum((step * share).astype(jnp.int32), game.max_plies)
    return jnp.minimum(steps, jnp.minimum(step + 1, ring.seat.shape[1]))


def draw(game: Game, ring: Transition, key: Array, size: int, window: Array) -> tuple[Array, Array, Array]:
    """Slots, ages in steps, and symmetries, all evenly."""
    draws = jax.random.uniform(key, (3, size))  # one call: on a CPU, each is a slow loop
    counts = jnp.array([len(ring.seat), window, len(game.symmetries.cells)])[:, None]
    slot, age, symmetry = jnp.minimum(draws * counts, counts - 1).astype(jnp.int32)
    return slot, age, symmetry


def read(game: Game, ring: Transition, slot: Array, step: Array, symmetry: Array) -> Transition:
    """The moves of those slots and steps, each under its symmetry. The three arrays broadcast to one shape."""
    slot, step, symmetry = jnp.broadcast_arrays(slot, step, symmetry)
    move, spec = jax.tree.map(lambda x: x[slot, step % x.shape[1]], ring), game.observation_spec
    if len(game.symmetries.cells) > 1:
        cells, moves = game.symmetries
        tables = {"legal": moves, "candidates": moves, "policy": moves, "owners": cells, "observation": cells}
        turned = {name: _turned(getattr(move, name), orders, symmetry) for name, orders in tables.items()}
        same_move = look_up(np.argsort(moves).astype(np.int32), symmetry.ravel(), move.move.ravel())
        move = move._replace(**turned, move=same_move.reshape(slot.shape))
    seen = jnp.unpackbits(move.observation, axis=-1, count=spec.shape[-1]) if spec.dtype == bool else move.observation
    return move._replace(
        observation=seen.reshape(*slot.shape, *spec.shape),
        policy=None if move.policy is None else move.policy.astype(jnp.float32),
        owners=None if move.owners is None else move.owners.astype(jnp.float32) / 127,
    )


def _turned(rows: Array | None, orders: np.ndarray, symmetry: Array) -> Array | None:
    if rows is None:
        return None
    flat = rows.reshape(symmetry.size, *rows.shape[symmetry.ndim :])
    return permuted(flat, orders, symmetry.ravel()).reshape(rows.shape)


def _compress(move: Transition, by_learner: bool) -> Transition:
    slots, *board, planes = move.observation.shape
    observation = move.observation.reshape(slots, math.prod(board), planes)
    return move._replace(
        observation=jnp.packbits(observation, axis=-1) if observation.dtype == bool else observation,
        policy=None if move.policy is None else move.policy.astype(jnp.float16),
        owners=None if move.owners is None else jnp.round(127 * move.owners).astype(jnp.int8),
        by_learner=move.by_learner if by_learner else None,
    )
