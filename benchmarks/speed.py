"""Speed, as ratios measured side by side. Needs the extra `pgx`, Linux and two idle cores.

python benchmarks/speed.py [self-play] [shares] [step] [search] [cores] [start] [twins]
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import mctx
import msgspec
import numpy as np
from jax import Array, lax

from zero.games.batch import init_batch, step_batch
from zero.games.catalog import make_game
from zero.games.game import State
from zero.networks.network import Prediction, evaluate, predict
from zero.registry import Registry
from zero.runtime.devices import SHARED, SPLIT, use_devices
from zero.search.gumbel import search
from zero.search.halving import considered_moves
from zero.search.tree import GumbelSelection
from zero.trainer.algorithms import presets
from zero.trainer.algorithms.alphazero import AlphaZero, Settings
from zero.trainer.algorithms.learner import Clock
from zero.trainer.runner.compiled import CompiledLearner

DEVICES = use_devices("cpu")
KEY = jax.random.key(0)


def timed(*works: Callable[[], Any], rounds: int = 15) -> list[float]:
    """Median seconds of each. They take turns, so that a busy spell of the machine slows all alike."""
    seconds: list[list[float]] = [[] for _ in works]
    for _, (work, times) in itertools.product(range(rounds + 1), list(zip(works, seconds, strict=True))):
        started = time.perf_counter()
        jax.block_until_ready(work())
        times.append(time.perf_counter() - started)
    return [statistics.median(times[1:]) for times in seconds]


def playing(name: str, **changes: Any) -> tuple[CompiledLearner, Any, Callable[[], Any]]:
    """The learner that a run starts with, in mid-game; its network; and a function that plays a move in every game."""
    game = make_game(name)
    settings = msgspec.convert(presets.growing(game, DEVICES, {}) | changes, Settings)
    learner = CompiledLearner(AlphaZero, game, settings, DEVICES, 0)
    state, steps = learner.init(), itertools.count()
    weights, carried = (state.network, state.auxiliary, ()), [state.games, state.buffer]

    def move() -> Any:
        clock = Clock(learner.seed, np.int32(next(steps)), np.float32(0))
        _, *carried[:], ended = learner.acting(weights, *carried, clock)
        return ended

    for _ in range(20):
        move()
    return learner, state.network, move


def training(learner: CompiledLearner) -> Callable[[], None]:
    """A function that takes a whole step: a move in every game, and the updates that go with it."""
    state, steps = learner.init(), itertools.count()

    def whole_step() -> None:
        nonlocal state
        state, _ = learner.step(state, next(steps), 0)

    repeat(20, whole_step)
    return whole_step


def self_play() -> None:
    square = jax.device_put(np.ones((DEVICES.count, 1024, 1024), np.float32), DEVICES.sharding(SPLIT))
    product = DEVICES.compile(lambda x: x[0] @ x[0], SPLIT, SPLIT)
    for name in ("go9", "caro"):
        learner, network, move = playing(name)
        game, size, calls = learner.game, learner.settings.parallel_games, learner.settings.sims + 1
        planes = np.zeros((size, *game.observation_spec.shape), game.observation_spec.dtype)
        planes = jax.device_put(planes, DEVICES.sharding(SPLIT))
        bare = DEVICES.compile(partial(predict, game), (SHARED, SPLIT), SPLIT)
        flops = bare.lower(network, planes).cost_analysis()["flops"] * DEVICES.count
        whole, alone, large = timed(move, partial(repeat, calls, bare, network, planes), partial(product, square))
        print(
            f"{name}: self-play evaluates {size * calls / whole:,.0f} positions a second, {alone / whole:.0%} of the "
            f"bare network's rate. That runs at {flops * calls / alone / 1e9:.0f} GFLOP/s, and a large matrix product "
            f"at {2 * square.size * 1024 / large / 1e9:.0f}."
        )


def shares() -> None:
    for name in ("go9", "caro", "connect4", "pgx:othello"):
        learner, _, move = playing(name)
        acting, whole = timed(partial(repeat, 5, move), partial(repeat, 5, training(learner)))
        rate = 5 * learner.positions_per_step / whole
        print(f"{name}: {rate:,.0f} positions a second. Self-play takes {acting / whole:.0%} of a step.")


def repeat(times: int, function: Callable[..., Any], *arguments: Any) -> list[Any]:
    return [function(*arguments) for _ in range(times)]


def step() -> None:
    import pgx

    game, theirs, size, plies = make_game("go9"), pgx.make("go_9x9"), 64 * DEVICES.count, 60
    noise = jax.random.uniform(KEY, (plies, size // DEVICES.count, 82)) * (np.arange(82) < 81) + 0.01

    def games(advance: Callable[[Any, Array], Any], legal: Callable[[Any], Array], start: Any) -> Callable[[], Any]:
        def one(states: Any, noise: Array) -> tuple[Any, None]:
            return advance(states, jnp.argmax(legal(states) * noise, axis=1)), None

        compiled = DEVICES.compile(lambda states: legal(lax.scan(one, states, noise)[0]), SPLIT, SPLIT)
        return partial(compiled, jax.device_put(start, DEVICES.sharding(SPLIT)))

    start = jax.vmap(game.for_search)(init_batch(game, KEY, size))
    ours, other = timed(
        games(lambda states, moves: step_batch(game, states, moves, KEY), lambda states: states.legal, start),
        games(jax.vmap(theirs.step), lambda s: s.legal_action_mask, jax.vmap(theirs.init)(jax.random.split(KEY, size))),
    )
    each = 1e6 * DEVICES.count / size / plies
    print(f"A go9 step: {ours * each:.1f} microseconds of a core, pgx {other * each:.1f}: {other / ours:.1f}x.")


def stock_search(key: Array, root: Any, expand: Any, rules: GumbelSelection) -> mctx.PolicyOutput:
    sims = rules.halving.sims
    stock = partial(
        mctx.gumbel_muzero_policy, max_num_considered_actions=considered_moves(sims), gumbel_scale=rules.noise
    )
    return stock(None, key, root, lambda _, *rest: expand(*rest), sims, ~rules.allowed, qtransform=rules.qtransform)


def deep_search() -> None:
    learner, network, _ = playing("go9")
    game, size = learner.game, 64 * DEVICES.count
    states = jax.device_put(init_batch(game, KEY, size), DEVICES.sharding(SPLIT))

    def no_network(states: State) -> Prediction:
        wave = jnp.sin(states.board.last_move[:, None] * np.arange(1, 84) + states.ply[:, None])
        return Prediction(2 * wave[:, 1:], 0.1 * wave[:, :1] * np.array([1, -1]))

    def compiled(judge: Callable[[State], Prediction]) -> Callable[[], Any]:
        function = DEVICES.compile(lambda states: search(game, judge, states, KEY, 512, 1.0).policy, SPLIT, SPLIT)
        return partial(function.lower(states).compile(), states)

    for what, judge in (("no network", no_network), ("the preset's network", partial(evaluate, game, network))):
        with mock.patch("zero.search.gumbel.gumbel_search", stock_search):
            theirs = compiled(judge)
        ours, other = (1e6 * DEVICES.count / size / 512 * each for each in timed(compiled(judge), theirs, rounds=1))
        print(f"512 simulations of go9, {what}: {ours:.0f} microseconds each, mctx {other:.0f}: {other / ours:.1f}x.")


def serve() -> None:
    """For `cores`: five times the work that each line of input names."""
    learner, _, move = playing("go9")
    works = {"Self-play": move, "Training": training(learner)}
    for line in sys.stdin:
        jax.block_until_ready(repeat(5, works[line.strip()]))
        print(5 * learner.settings.parallel_games, flush=True)


def cores() -> None:
    def ask(work: str, *processes: subprocess.Popen) -> int:
        for process in processes:
            print(work, file=process.stdin, flush=True)
        return sum(int(process.stdout.readline()) for process in processes)

    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        first, second, both = (
            stack.enter_context(subprocess.Popen(["taskset", "-c", cpus, sys.executable, __file__, "serve"], **pipes))
            for cpus in ("0", "1", "0,1")
        )
        for work in ("Self-play", "Training"):
            ways = [partial(ask, work, first), partial(ask, work, both), partial(ask, work, first, second)]
            one, two, apart = np.array([way() for way in ways]) / timed(*ways, rounds=30)
            print(
                f"{work} of go9: {one:.0f} positions a second on one core, {two:.0f} on two: {two / one:.2f}x. "
                f"Two processes that share nothing make {apart:.0f}: {apart / one:.2f}x."
            )


def start() -> None:
    with tempfile.TemporaryDirectory() as home:
        for name, run in itertools.product(("connect4", "caro", "go9"), ("cold", "warm")):
            command = ["train", name, "--iterations", "1", "--no-rate", "--name", f"{name}-{run}", "--home", home]
            environment = os.environ | {"XDG_CACHE_HOME": home}
            subprocess.run([sys.executable, "-m", "zero", *command], env=environment, check=True, capture_output=True)
            runs = Registry(home).runs
            seconds = runs.metrics(runs.named(f"{name}-{run}"))[1]["train_seconds"]
            print(f"{name}, {run} cache: the first iteration has ended after {seconds:.1f} s.")


def twins() -> None:
    examples, size = Path(__file__).parents[1] / "examples", 64 * DEVICES.count
    moves = [playing(f"{examples}/{name}:Boxes", parallel_games=size)[2] for name in ("boxes_jax.py", "boxes.py")]
    in_jax, in_python = (size / seconds for seconds in timed(*moves, rounds=48))
    print(
        f"Self-play of boxes: {in_jax:.0f} moves a second in JAX, {in_python:.0f} in Python: {in_jax / in_python:.1f}x."
    )


if __name__ == "__main__":
    parts = {"self-play": self_play, "shares": shares, "step": step, "search": deep_search, "cores": cores}
    parts |= {"start": start, "twins": twins}
    for part in sys.argv[1:] or parts:
        (parts | {"serve": serve})[part]()
