"""What one move costs, which search pays for each simulation."""

import timeit
from collections import Counter
from collections.abc import Callable
from typing import Any, cast

import jax
import numpy as np

from zero.games.batch import GameBatch, HostRules, take
from zero.games.game import Game

_GAMES, _PLIES, _BATCH = 64, 12, 256


def move_microseconds(game: Game) -> dict[str, float]:
    """For each method of the rules, with the slowest first."""
    seconds = cast(HostRules, game).time_methods() if game.on_host else _in_jax(game)
    return {method: round(1e6 * each, 1) for method, each in Counter(seconds).most_common()}


def _in_jax(game: Game) -> dict[str, float]:
    """In a batch, as search makes them, a few moves into some random games."""
    batch, rng = GameBatch(game, _GAMES), np.random.default_rng(0)
    for _ in range(_PLIES):
        moves = np.argmax(batch.states.legal * (1 + rng.random(batch.states.legal.shape)), axis=1)
        if len(live := np.flatnonzero(~batch.states.done)) > _GAMES / 2:
            before = take((batch.states, moves), np.resize(live, _BATCH))
            batch.play(live, moves[live])
    (states, moves), keys = jax.device_put(before), jax.random.split(jax.random.key(0), _BATCH)
    return {"play": _seconds(game.step, states, moves, keys), "observe": _seconds(game.observe, states)}


def _seconds(method: Callable[..., Any], *arguments: Any) -> float:
    compiled = jax.jit(jax.vmap(method))
    return min(timeit.repeat(lambda: jax.block_until_ready(compiled(*arguments)), number=1, repeat=10)) / _BATCH
