"""A fixed-size replay buffer. Each game slot has a ring of its own, so the buffer splits across devices as games do."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from zero.games.game import Game
from zero.trainer.selfplay import Move


class Replay(NamedTuple):
    """Every array starts with [slots, length]. The move of step `n` is in column `n % length`."""

    moves: Move  # with `observation`, `policy` and `owners` compressed
    returns: Array  # [..., seats], the value target of each seat
    to_end: Array  # [...] int32, moves until the last of this game; negative while it goes on


class Batch(NamedTuple):
    observation: Array  # [batch, rows, columns, planes]
    legal: Array  # [batch, moves]
    candidates: Array  # [batch, moves]
    policy: Array  # [batch, moves]
    values: Array  # [batch, seats], the mover's first
    owners: Array | None  # [batch, cells]: 1 ends as the mover's, 0 as another's, 0.5 as nobody's


def empty(move: Move, length: int) -> Replay:
    """A buffer for `length` steps like `move`, of which only the shapes matter."""
    stored = jax.eval_shape(_compress, move)
    moves = jax.tree.map(lambda x: jnp.zeros((x.shape[0], length, *x.shape[1:]), x.dtype), stored)
    return Replay(moves, jnp.zeros_like(moves.values), jnp.zeros_like(moves.seat))


def add(game: Game, replay: Replay, move: Move, step: Array, decay: float) -> Replay:
    """Store one move of every slot, and bring the targets of the games that it belongs to up to date.

    A target is a lambda-return: search values further on weigh less by `decay` each move, and the result takes the
    rest. It stops at a move that is `cut`, and at the newest, so that positions can be learned from before their
    game ends.
    """
    length = replay.to_end.shape[1]
    moves = jax.tree.map(lambda ring, new: ring.at[:, step % length].set(new), replay.moves, _compress(move))
    columns = (step - jnp.arange(min(game.max_plies, length))) % length  # newest first

    def back(later: Any, column: Any) -> tuple[Any, Any]:
        values, rewards, done, cut = column
        outcome = rewards + jnp.where(done[:, None], 0, game.discount * later[0])
        returns = jnp.where(cut[:, None], values, (1 - decay) * values + decay * outcome)
        to_end = jnp.where(done, 0, jnp.where(later[1] < 0, -1, later[1] + 1))
        return (returns, to_end), (returns, to_end)

    recent = [x[:, columns].swapaxes(0, 1) for x in (moves.values, moves.rewards, moves.done, moves.cut)]
    unknown = ((move.values - move.rewards) / game.discount, jnp.full_like(move.seat, -1))
    _, (returns, to_end) = lax.scan(back, unknown, tuple(recent))
    return Replay(
        moves,
        replay.returns.at[:, columns].set(returns.swapaxes(0, 1)),
        replay.to_end.at[:, columns].set(to_end.swapaxes(0, 1)),
    )


def sample(game: Game, replay: Replay, key: Array, size: int, step: Array, window: Array) -> Batch:
    """Positions drawn evenly from the `window` steps up to `step`, each under a random symmetry.

    Owners are those at the end of the game or, while it goes on, those predicted for its newest position.
    """
    slots, length = replay.to_end.shape
    draws = jax.random.uniform(key, (3, size))  # one call: on a CPU, each is a slow loop
    counts = jnp.array([slots, window, len(game.symmetries.cells)])[:, None]
    slot, age, symmetry = jnp.minimum(draws * counts, counts - 1).astype(jnp.int32)
    column = (step - age) % length
    move, returns, to_end = jax.tree.map(lambda x: x[slot, column], replay)

    cells, moves = (jnp.asarray(table)[symmetry] for table in game.symmetries)
    permute = jax.vmap(lambda rows, order: rows[order])
    observation = permute(move.observation, cells)
    spec = game.observation_spec
    if spec.dtype == bool:
        observation = jnp.unpackbits(observation, axis=-1, count=spec.shape[-1])

    owners = None
    if replay.moves.owners is not None:
        later = replay.moves.owners[slot, (column + jnp.where(to_end < 0, age, to_end)) % length]
        owners = 0.5 + jnp.where(move.seat[:, None] == 0, 0.5, -0.5) * permute(later, cells).astype(jnp.float32) / 127
    return Batch(
        observation=observation.reshape(size, *spec.shape),
        legal=permute(move.legal, moves),
        candidates=permute(move.candidates, moves),
        policy=permute(move.policy, moves).astype(jnp.float32),
        values=jax.vmap(jnp.roll)(returns, -move.seat),
        owners=owners,
    )


def _compress(move: Move) -> Move:
    slots, *board, planes = move.observation.shape
    observation = move.observation.reshape(slots, math.prod(board), planes)
    if observation.dtype == bool:
        observation = jnp.packbits(observation, axis=-1)
    owners = None if move.owners is None else jnp.round(127 * move.owners).astype(jnp.int8)
    return move._replace(observation=observation, policy=move.policy.astype(jnp.float16), owners=owners)
