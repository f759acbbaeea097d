"""The replay of a learner that searches: stored moves, with value targets that are kept up to date."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from zero.games.game import Game
from zero.trainer import ring
from zero.trainer.selfplay import Move


class Replay(NamedTuple):
    """Every array starts with [slots, length], as in a ring."""

    moves: Move
    returns: Array  # [..., seats], the value target of each seat
    to_end: Array  # [...] int32, moves until the last of this game; negative while it goes on


class Batch(NamedTuple):
    observation: Array  # [batch, rows, columns, planes]
    legal: Array  # [batch, moves]
    candidates: Array  # [batch, moves]
    policy: Array  # [batch, moves]
    values: Array  # [batch, seats], the mover's first
    owners: Array | None  # [batch, cells]: 1 ends as the mover's, 0 as another's, 0.5 as nobody's


def empty(move: Move, positions: int, shortest: int = 1) -> Replay:
    moves = ring.empty(move, positions, shortest)
    return Replay(moves, jnp.zeros_like(moves.values), jnp.zeros_like(moves.seat))


def add(game: Game, replay: Replay, move: Move, step: Array, decay: float, reach: int | None = None) -> Replay:
    """Store one move of every slot, and bring the targets of the games that it belongs to up to date.

    A target is a lambda-return: search values further on weigh less by `decay` each move, and the result takes the
    rest. It stops at a move that is `cut`, and at the newest, so that positions can be learned from before their
    game ends. Those more than `reach` moves back are left alone, so a decay of 1 makes n-step returns.
    """
    length, moves = replay.to_end.shape[1], ring.write(replay.moves, move, step)
    columns = (step - jnp.arange(min(game.max_plies if reach is None else reach + 1, length))) % length  # newest first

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
    slot, age, symmetry = ring.draw(game, replay.moves, key, size, window)
    move = ring.read(game, replay.moves, slot, step - age, symmetry)
    returns, to_end = (x[slot, (step - age) % x.shape[1]] for x in (replay.returns, replay.to_end))
    owners = None
    if move.owners is not None:
        last = ring.read(game, replay.moves, slot, jnp.where(to_end < 0, step, step - age + to_end), symmetry)
        owners = 0.5 + jnp.where(move.seat[:, None] == 0, 0.5, -0.5) * last.owners
    values = jax.vmap(jnp.roll)(returns, -move.seat)
    return Batch(move.observation, move.legal, move.candidates, move.policy, values, owners)
