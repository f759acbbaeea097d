"""Speed, timed side by side. It needs Linux and two idle cores.

python benchmarks/speed.py                     # self-play, search against mctx, and rules in Python
python benchmarks/speed.py --against CHECKOUT  # seeded runs beside those of another commit
"""

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import mctx
import numpy as np
from jax import Array

from commands import print_table, zero
from zero.games.batch import init_batch
from zero.games.game import State
from zero.networks.network import Prediction, evaluate, predict
from zero.registry import Registry
from zero.runtime.devices import SHARED, SPLIT, use_devices
from zero.search.gumbel import search
from zero.search.halving import considered_moves
from zero.search.tree import Extra, GumbelSelection
from zero.trainer.algorithms.learner import Counters
from zero.trainer.plan import plan_run
from zero.trainer.plan.request import Request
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
    with tempfile.TemporaryDirectory() as home:
        learner = plan_run(Registry(home), Request(name, settings=changes)).compiled
    state, steps = learner.init(), itertools.count()
    weights, carried = (state.network, state.auxiliary, ()), [state.games, state.buffer]

    def move() -> Any:
        counters = Counters(learner.seed, np.int32(next(steps)), np.float32(0))
        _, *carried[:], ended = learner.acting(weights, *carried, counters)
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
    rows = []
    for name in ("connect4", "caro", "go9"):
        learner, network, move = playing(name)
        game, size, calls = learner.game, learner.settings.parallel_games, learner.settings.sims + 1
        planes = np.zeros((size, *game.observation_spec.shape), game.observation_spec.dtype)
        bare = partial(DEVICES.compile(partial(predict, game), (SHARED, SPLIT), SPLIT), network)
        alone = partial(repeat, calls, bare, jax.device_put(planes, DEVICES.sharding(SPLIT)))
        network_only, acting, whole = timed(*(partial(repeat, 5, each) for each in (alone, move, training(learner))))
        rows.append([f"`{name}`", f"{5 * size / whole:,.0f}", f"{acting / whole:.0%}", f"{network_only / acting:.0%}"])
    print_table(
        ["game", "positions a second", "self-play's share of a step", "the network's share of self-play"], *rows
    )


def repeat(times: int, function: Callable[..., Any], *arguments: Any) -> list[Any]:
    return [function(*arguments) for _ in range(times)]


def stock_search(key: Array, root: Any, expand: Any, rules: GumbelSelection) -> mctx.PolicyOutput:
    sims = rules.halving.sims
    stock = partial(
        mctx.gumbel_muzero_policy, max_num_considered_actions=considered_moves(sims), gumbel_scale=rules.noise
    )
    found = stock(None, key, root, lambda _, *rest: expand(*rest), sims, ~rules.allowed, qtransform=rules.qtransform)
    return found.replace(
        search_tree=found.search_tree.replace(extra_data=Extra(found.search_tree.extra_data.root_gumbel))
    )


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


def twins() -> None:
    examples, size = Path(__file__).parents[1] / "examples", 64 * DEVICES.count
    moves = [playing(f"{examples}/{name}:Boxes", parallel_games=size)[2] for name in ("boxes_jax.py", "boxes.py")]
    in_jax, in_python = (size / seconds for seconds in timed(*moves, rounds=48))
    print(
        f"Self-play of boxes: {in_jax:.0f} moves a second in JAX, {in_python:.0f} in Python: {in_jax / in_python:.1f}x."
    )


def against(other: Path, rounds: int = 2) -> None:
    """The two commits train at once, each pinned to a core. They swap cores in each round, and the first compiles."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as threads:

        def seconds(side: int, game: str, iterations: int, turn: int) -> float:
            words = ("train", game, "--iterations", iterations, "--no-rate")
            code, core = (Path(__file__).parents[1], other)[side], str((side + turn) % 2)
            return zero(Path(scratch, str(side)), *words, cores=core, code=code).result["train_seconds"]

        for game, iterations in (("connect4", 60), ("caro", 30), ("go9", 30)):
            work = (partial(seconds, game=game, iterations=iterations, turn=turn) for turn in range(1 + rounds))
            cold, *warm = (list(threads.map(each, (0, 1))) for each in work)
            rows.append([game, iterations, *(f"{each:.1f}" for each in (*cold, *np.mean(warm, axis=0)))])
    print_table(["game", "iterations", "this, cold", "other, cold", "this, warm", "other, warm"], *rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path)
    if checkout := parser.parse_args().against:
        against(checkout)
    else:
        for part in (self_play, deep_search, twins):
            part()
