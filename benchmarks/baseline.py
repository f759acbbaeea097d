"""The recipe that pgx's AlphaZero example publishes, on stock mctx, against zero's at equal time.

    python benchmarks/baseline.py FOLDER [GAME] [--for 2m] [--gpu]

zero plays with its last checkpoint, and with one that had a tenth of the baseline's time, not counting start-up.
With --gpu it first checks the device with `zero bench`, and the baseline has the example's own sizes.

The raw observation is the only input, to a pre-activation ResNet with batch normalisation. Each iteration plays fresh
games with 32 simulations, then makes one Adam pass over them. It runs on our rules, which are faster than pgx's.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import optax
from jax import Array, lax
from jax.nn import relu

from commands import zero
from zero.arena.matches import ScheduledGame, play_games
from zero.arena.openings import draw_openings
from zero.games.batch import init_batch, step_batch
from zero.games.catalog import make_game
from zero.games.game import Game, State, select
from zero.networks.layers import Conv, Linear
from zero.players.build import build_player
from zero.players.compiled import CompiledPlayer
from zero.players.parse import parse_player
from zero.players.player import Choice, Player
from zero.registry import Registry
from zero.registry.records import score
from zero.runtime.devices import AXIS, SHARED, SPLIT, Devices, own_key, use_devices
from zero.runtime.durations import parse_duration
from zero.search.gumbel import mask_logits

SIMS = 32


class Sizing(NamedTuple):
    blocks: int
    channels: int
    games: int  # side by side, each slot for as many moves as the longest game can have
    batch: int
    learning_rate: float


SIZING = {"cpu": Sizing(2, 32, 16, 64, 0.001), "gpu": Sizing(6, 128, 1024, 4096, 0.001)}


class Model(NamedTuple):
    weights: dict[str, Any]
    moments: list[tuple[Array, Array]]  # the running mean and variance of each normalisation


def new_model(game: Game, sizing: Sizing, key: Array) -> Model:
    keys, width = iter(jax.random.split(key, 2 * sizing.blocks + 6)), sizing.channels
    cells = int(np.prod(game.observation_spec.shape[:2]))
    widths = [width] * (2 * sizing.blocks + 1) + [2, 1]

    def layer(kind: type, inputs: int, outputs: int) -> Any:
        return kind(inputs, outputs, next(keys), 0.7)

    weights = {
        "stem": layer(Conv, game.observation_spec.shape[-1], width),
        "blocks": [(layer(Conv, width, width), layer(Conv, width, width)) for _ in range(sizing.blocks)],
        "policy": (layer(Linear, width, 2), layer(Linear, 2 * cells, game.num_moves)),
        "value": (layer(Linear, width, 1), layer(Linear, cells, width), layer(Linear, width, 1)),
        "norms": [(jnp.ones(each), jnp.zeros(each)) for each in widths],
    }
    return Model(weights, [(jnp.zeros(each), jnp.ones(each)) for each in widths])


def forward(model: Model, planes: Array, training: bool) -> tuple[Array, Array, list[tuple[Array, Array]]]:
    weights, seen = model.weights, []

    def activate(x: Array) -> Array:
        scale, offset = weights["norms"][len(seen)]
        mean, variance = (x.mean((0, 1, 2)), x.var((0, 1, 2))) if training else model.moments[len(seen)]
        seen.append((mean, variance))
        return relu((x - mean) * (scale * lax.rsqrt(variance + 1e-5)) + offset)

    x = jax.vmap(weights["stem"])(planes.astype(jnp.float32))
    for first, second in weights["blocks"]:
        x += jax.vmap(second)(activate(jax.vmap(first)(activate(x))))
    x = activate(x)
    narrow, wide = weights["policy"]
    logits = wide(activate(narrow(x)).reshape(len(x), -1))
    narrow, hidden, last = weights["value"]
    return logits, jnp.tanh(last(relu(hidden(activate(narrow(x)).reshape(len(x), -1)))))[:, 0], seen


def think(game: Game, model: Model, states: State, key: Array, sims: int, noise: float) -> mctx.PolicyOutput:
    def judge(states: State) -> tuple[Array, Array]:
        logits, values, _ = forward(model, jax.vmap(game.observe)(states), training=False)
        return mask_logits(logits, states.legal), jnp.where(states.done, 0.0, values)

    def expand(_: None, key: Array, moves: Array, parents: State) -> tuple[mctx.RecurrentFnOutput, State]:
        children = step_batch(game, parents, moves, key)
        logits, values = judge(children)
        reward, discount = children.rewards[jnp.arange(len(moves)), parents.seat], jnp.where(children.done, 0.0, -1.0)
        return mctx.RecurrentFnOutput(reward=reward, discount=discount, prior_logits=logits, value=values), children

    logits, values = judge(states)
    root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=jax.vmap(game.for_search)(states))
    return mctx.gumbel_muzero_policy(None, key, root, expand, sims, ~states.legal, gumbel_scale=noise)


def train(game: Game, devices: Devices, sizing: Sizing, seconds: float, seed: int) -> tuple[Model, int]:
    """The model after the last iteration that began within `seconds`, and the games that it learned from."""
    started, rng, adam = time.monotonic(), np.random.default_rng(seed), optax.adam(sizing.learning_rate)

    def move(model: Model, states: State, key: Array) -> tuple[State, tuple[Array, ...]]:
        think_key, step_key = jax.random.split(own_key(key))
        found = think(game, model, states, think_key, SIMS, 1.0)
        after = step_batch(game, states, found.action, step_key)
        reward = after.rewards[jnp.arange(len(after.seat)), states.seat]
        record = (jax.vmap(game.observe)(states), found.action_weights, reward, after.done)
        return jax.vmap(select)(after.done, init_batch(game, step_key, len(reward)), after), record

    def update(model: Model, optimiser: Any, batch: tuple[Array, ...]) -> tuple[Model, Any]:
        planes, policy, result, known = batch

        def loss(weights: dict[str, Any]) -> tuple[Array, Any]:
            logits, values, moments = forward(model._replace(weights=weights), planes, training=True)
            return (optax.softmax_cross_entropy(logits, policy) + known * optax.l2_loss(values, result)).mean(), moments

        gradients, moments = lax.pmean(jax.grad(loss, has_aux=True)(model.weights), AXIS)
        change, optimiser = adam.update(gradients, optimiser)
        moments = optax.incremental_update(moments, model.moments, 0.1)
        return Model(optax.apply_updates(model.weights, change), moments), optimiser

    quickly = jax.default_matmul_precision("default")  # as in the example: TF32 on a GPU
    play: Callable[..., Any] = devices.compile(quickly(move), (SHARED, SPLIT, SHARED), SPLIT)
    learn: Callable[..., Any] = devices.compile(quickly(update), (SHARED, SHARED, SPLIT), SHARED)
    model = jax.jit(new_model, static_argnums=(0, 1))(game, sizing, jax.random.key(seed))
    model, optimiser = jax.device_put((model, jax.jit(adam.init)(model.weights)), devices.sharding(SHARED))
    fresh = jax.jit(init_batch, static_argnums=(0, 2))(game, jax.random.key(seed), sizing.games)
    games = 0
    while time.monotonic() - started < seconds:
        states, records = jax.device_put(fresh, devices.sharding(SPLIT)), []
        for _ in range(game.max_plies):
            states, record = play(model, states, jax.random.key(rng.integers(2**31)))
            records.append(jax.device_get(record))
        planes, policy, result, done = map(np.stack, zip(*records, strict=True))
        games += int(done.sum())
        known = np.cumsum(done[::-1], axis=0)[::-1] > 0
        for ply in reversed(range(len(done) - 1)):
            result[ply] -= ~done[ply] * result[ply + 1]
        samples = [each.reshape(done.size, *each.shape[2:]) for each in (planes, policy, result, known)]
        for rows in rng.permutation(done.size)[done.size % sizing.batch :].reshape(-1, sizing.batch):
            model, optimiser = jax.block_until_ready(learn(model, optimiser, tuple(each[rows] for each in samples)))
    return model, games


def player(devices: Devices, model: Model, sims: int) -> Player:
    return CompiledPlayer(devices, partial(_choose, sims=sims), model, stochastic=False)


def _choose(game: Game, model: Model, states: State, key: Array, sims: int) -> Choice:
    found = think(game, model, states, key, sims, 0.0)
    return Choice(found.action, found.search_tree.node_values[:, 0], found.action_weights)


def points(game: Game, ours: Player, theirs: Player, games: int) -> float:
    """Ours, in so many games from the arena's openings, each from both seats."""
    rng = np.random.default_rng(0)
    openings = list(draw_openings(game, rng))[: games // 2]
    scheduled = [ScheduledGame(seats, opening) for opening in openings for seats in ((0, 1), (1, 0))]
    ended = (each for batch in play_games(game, {0: ours, 1: theirs}, scheduled, rng) for each in batch)
    return sum(score(*each.returns[:: 1 - 2 * (each.scheduled_game % 2)]) for each in ended)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("game", nargs="?", default="go9")
    parser.add_argument("--for", dest="time", default="2m")
    parser.add_argument("--gpu", action="store_const", const="gpu", default="cpu", dest="platform")
    arguments = parser.parse_args()
    if (platform := arguments.platform) == "gpu":
        for check in zero(arguments.folder, "bench", arguments.game, "--gpu", "--for", "10s").result["checks"]:
            print(f"{check['check']}: {check['detail']}", flush=True)
    row = zero(arguments.folder, "train", arguments.game, "--for", arguments.time, "--no-rate", f"--{platform}").result
    devices, game, registry = use_devices(platform), make_game(arguments.game), Registry(arguments.folder / "home")
    started = time.monotonic()
    model, games = train(game, devices, SIZING[platform], parse_duration(arguments.time), seed=0)
    print(f"The baseline trained on {games:,} games in {(seconds := time.monotonic() - started):.0f} s.", flush=True)
    checkpoints = registry.runs.checkpoints(registry.runs.named(row["run"]))
    early = [each for each in checkpoints if each.cost.seconds - each.cost.startup_seconds <= seconds / 10]
    for checkpoint in (checkpoints[-1], *early[-1:]):
        cost, ours = (
            checkpoint.cost,
            build_player(registry, game, devices, parse_player(registry, checkpoint.name, game.name)),
        )
        taken = points(game, ours, player(devices, model, SIMS), 200)
        spent = f"{cost.games:,} games in {cost.seconds:.0f} s, of which {cost.startup_seconds:.0f} were start-up"
        print(f"After {spent}, zero takes {taken:g} points of 200.", flush=True)
