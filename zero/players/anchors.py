"""The anchors `random` and `rollout:N`. They know the rules and nothing else, so they are alike in every home."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from zero.games.batch import step_batch
from zero.games.game import Game, State
from zero.players.compiled import CompiledPlayer
from zero.players.player import Choice, Player
from zero.players.spec import AnchorSpec
from zero.runtime.devices import Devices

# Any change to how an anchor plays must raise `spec.ANCHOR_VERSION`.

_WAVE = 16  # playouts side by side for each position
_LATER_MOVE_WEIGHT = 0.25


def anchor_player(devices: Devices, spec: AnchorSpec) -> Player:
    player = CompiledPlayer(devices, *anchor_policy(spec), stochastic=True)
    player.samples = not spec.playouts
    return player


def anchor_policy(spec: AnchorSpec) -> tuple[Callable[..., Choice], np.int32]:
    """`choose(game, playouts, states, key)`, and the playouts."""
    return _rollout if spec.playouts else _random, np.int32(spec.playouts)


def _random(game: Game, _: Array, states: State, key: Array) -> Choice:
    policy = states.legal.astype(jnp.float32)
    return Choice(
        _any_of(states.legal, key), jnp.full(len(policy), jnp.nan), policy / policy.sum(axis=1, keepdims=True)
    )


def _rollout(game: Game, playouts: Array, states: State, key: Array) -> Choice:
    """The move with the best mean return in `playouts` random games. The count is data, so all anchors compile once.

    Each playout starts with the move that looks best under noise that shrinks with its count (Thompson sampling).
    """
    batch, moves = states.legal.shape
    starts = jax.tree.map(lambda x: jnp.repeat(x, _WAVE, axis=0), jax.vmap(game.for_search)(states))

    def wave(number: Array, sums: tuple[Array, Array]) -> tuple[Array, Array]:
        totals, counts = (x[:, None] for x in sums)  # [batch, 1, moves]
        noise_key, play_key = jax.random.split(jax.random.fold_in(key, number))
        sampled = totals / (counts + 1) + jax.random.normal(noise_key, (batch, _WAVE, moves)) * lax.rsqrt(counts + 1)
        first = jnp.argmax(jnp.where(states.legal[:, None], sampled, -jnp.inf), axis=-1).ravel()
        returns, credit = _play_out(game, starts, first, play_key)
        wanted = number * _WAVE + jnp.arange(_WAVE) < playouts
        credit = jnp.where(wanted[None, :, None], credit.reshape(batch, _WAVE, moves), 0)
        return sums[0] + (credit * returns.reshape(batch, _WAVE, 1)).sum(axis=1), sums[1] + credit.sum(axis=1)

    nothing = jnp.zeros((batch, moves))
    totals, counts = lax.fori_loop(0, (playouts + _WAVE - 1) // _WAVE, wave, (nothing, nothing))
    means = jnp.where(states.legal, totals / (counts + 1), -jnp.inf)
    best = means.max(axis=1)
    move = _any_of(means == best[:, None], key)
    return Choice(move, best, jnp.where(jnp.isfinite(best)[:, None], jax.nn.one_hot(move, moves), jnp.nan))


def _play_out(game: Game, states: State, first: Array, key: Array) -> tuple[Array, Array]:
    """The first mover's return [batch], and each move's share of the credit for it [batch, moves].

    Where moves name cells, a cell that the same seat was first to take later on gets a share ("all moves as first").
    """
    seat, rows = states.seat, jnp.arange(len(first))
    cells = np.arange(game.num_moves) < game.moves_are_cells * game.cells

    def advance(
        carry: tuple[State, Array, Array, Array, Array, Array],
    ) -> tuple[State, Array, Array, Array, Array, Array]:
        states, moves, returns, taken, own, key = carry
        key, step_key, move_key = jax.random.split(key, 3)
        fresh = jax.nn.one_hot(moves, game.num_moves, dtype=bool) & ~taken & ~states.done[:, None]
        own |= fresh & (states.seat == seat)[:, None]
        states = step_batch(game, states, moves, step_key)
        return states, _any_of(states.legal, move_key), returns + states.rewards[rows, seat], taken | fresh, own, key

    none = jnp.zeros_like(states.legal)
    start = (states, first, jnp.zeros(len(first)), none, none, key)
    _, _, returns, _, own, _ = lax.while_loop(lambda carry: ~carry[0].done.all(), advance, start)
    later = jnp.where(own & cells[None], _LATER_MOVE_WEIGHT, 0.0)
    return returns, jnp.maximum(jax.nn.one_hot(first, game.num_moves), later)


def _any_of(allowed: Array, key: Array) -> Array:
    return jnp.argmax(jnp.where(allowed, jax.random.bits(key, allowed.shape) | 1, 0), axis=1)
