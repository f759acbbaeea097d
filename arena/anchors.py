"""The anchors `random` and `rollout:N`. They know the rules and nothing else, so they are alike in every home."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from zero.agents.players import Choice, CompiledPlayer, Player
from zero.devices import Devices
from zero.games.catalog import base_name, is_built_in
from zero.games.game import Game, State, step_batch

ANCHOR_VERSION = 1  # any change to how an anchor plays moves the scale, and must raise this

_WAVE = 16  # playouts side by side for each position
_LATER_MOVE_WEIGHT = 0.25

# Playouts of each rung. A Go playout is some hundred moves long, so its ladder is short.
_RUNGS = {
    **dict.fromkeys(("tictactoe", "connect2"), (4, 16)),
    "connect4": (4, 16, 64, 256, 1024),
    **dict.fromkeys(("caro", "caro11", "caro13", "caro15", "gomoku"), (4, 16, 64, 256)),
    **dict.fromkeys(("go13", "go19"), (16,)),
}
_RUNGS_OTHERWISE = (16, 64)
_SHORT, _LONG = 64, 200  # plies


def ladder(game: Game) -> list[str]:
    """The anchors that every rating of this game rests on, weakest first."""
    return ["random", *(f"rollout:{playouts}" for playouts in _rungs(game))]


def _rungs(game: Game) -> tuple[int, ...]:
    if game.hidden_information or game.seats == 1:  # playouts would cheat; a mean return needs no ladder
        return ()
    if is_built_in(game.name):
        return _RUNGS.get(base_name(game.name), _RUNGS_OTHERWISE)
    return () if game.max_plies > _LONG else (16,) if game.on_host or game.max_plies > _SHORT else (4, 16, 64)


def anchor_player(devices: Devices, name: str) -> Player:
    return CompiledPlayer(devices, *anchor_rule(name), stochastic=True)


def anchor_rule(name: str) -> tuple[Callable[..., Choice], np.int32]:
    """`choose(game, playouts, states, key)`, and the playouts."""
    playouts = 0 if name == "random" else int(name.removeprefix("rollout:"))
    return _rollout if playouts else _random, np.int32(playouts)


def _random(game: Game, _: Array, states: State, key: Array) -> Choice:
    policy = states.legal.astype(jnp.float32)
    return Choice(
        _any_of(states.legal, key), jnp.full(len(policy), jnp.nan), policy / policy.sum(axis=1, keepdims=True)
    )


def _rollout(game: Game, playouts: Array, states: State, key: Array) -> Choice:
    """The move with the best mean return in `playouts` random games. The count is data, so all rungs compile once.

    Each playout starts with the move that looks best under noise that shrinks with its count (Thompson sampling).
    """
    batch, moves = states.legal.shape
    starts = jax.tree.map(lambda x: jnp.repeat(x, _WAVE, axis=0), jax.vmap(game.for_search)(states))

    def wave(number: Array, tally: tuple[Array, Array]) -> tuple[Array, Array]:
        totals, counts = (x[:, None] for x in tally)  # [batch, 1, moves]
        noise_key, play_key = jax.random.split(jax.random.fold_in(key, number))
        hope = totals / (counts + 1) + jax.random.normal(noise_key, (batch, _WAVE, moves)) * lax.rsqrt(counts + 1)
        first = jnp.argmax(jnp.where(states.legal[:, None], hope, -jnp.inf), axis=-1).ravel()
        returns, credit = _play_out(game, starts, first, play_key)
        wanted = number * _WAVE + jnp.arange(_WAVE) < playouts
        credit = jnp.where(wanted[None, :, None], credit.reshape(batch, _WAVE, moves), 0)
        return tally[0] + (credit * returns.reshape(batch, _WAVE, 1)).sum(axis=1), tally[1] + credit.sum(axis=1)

    nothing = jnp.zeros((batch, moves))
    totals, counts = lax.fori_loop(0, (playouts + _WAVE - 1) // _WAVE, wave, (nothing, nothing))
    means = jnp.where(states.legal, totals / (counts + 1), -jnp.inf)
    best = means.max(axis=1)
    move = _any_of(means == best[:, None], key)
    return Choice(move, best, jax.nn.one_hot(move, moves))


def _play_out(game: Game, states: State, first: Array, key: Array) -> tuple[Array, Array]:
    """The first mover's return [batch], and how much of it each move answers for [batch, moves].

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
