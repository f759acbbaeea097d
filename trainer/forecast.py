"""`zero train --dry-run`: time a short rehearsal, and say what the whole run would get done."""

import math
import tempfile
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from msgspec import Struct

from zero.errors import UsageError
from zero.games.batch import init_batch, raise_failure, step_batch
from zero.games.game import State
from zero.recipes.encoded import EncodedGame
from zero.registry import Registry
from zero.registry.records import Run
from zero.runtime.clock import awake_seconds
from zero.search.gumbel import mask_logits
from zero.storage.manifest import Cost, Size
from zero.storage.resume import newest_state
from zero.trainer.algorithms.growth import LATEST_PROGRESS, relative_work, size_after
from zero.trainer.opponents import untrained
from zero.trainer.plan import Plan, starting_size
from zero.trainer.plan.request import Request
from zero.trainer.runner import memory
from zero.trainer.runner.compiled import CompiledLearner
from zero.trainer.runner.local import LocalRunner
from zero.trainer.saving.cadence import LONGEST_SECONDS_BETWEEN_CHECKPOINTS, next_checkpoint
from zero.trainer.saving.start import Start
from zero.trainer.saving.states import StateSaver
from zero.trainer.saving.store import RunStore
from zero.trainer.train import make_plans, special_way

TIMED_SECONDS = 8.0


class DryRun(Struct, frozen=True):
    """Counts and times are the run's totals at its end. Fields may be added, never renamed."""

    run: str
    game: str
    algorithm: str
    seed: int
    device: str
    chips: int
    config: dict[str, Any]
    memory: memory.Memory
    iterations: int
    positions: int
    train_seconds: float
    device_hours: float
    start_seconds: float  # until the first step, now that the compiled code is in the cache
    positions_per_second: float
    assumed_game_length: float | None  # if an iteration is so many games; the forecast is only as good as this
    last_size: Size  # that it will have grown to


class _Pace(Struct, frozen=True):
    """In seconds."""

    start: float
    step: float
    state: float  # to save one
    checkpoint: float
    positions: int  # in a step


def forecast(registry: Registry, request: Request, started: float | None = None) -> DryRun:
    """It changes nothing in the home folder."""
    started = awake_seconds() if started is None else started
    if way := special_way(plan := make_plans(registry, request)[0]):
        raise UsageError(f"--dry-run cannot rehearse training with {way}. Try a short --for.")
    planning = awake_seconds() - started
    start = _saved(registry, plan.existing) if plan.existing else Start()
    compiled, before = plan.compiled.resized(starting_size(registry, plan, start)), start.cost
    needed = memory.checked(compiled, request.rate)
    with memory.explained(compiled):
        pace, size = _rehearse(plan, compiled), compiled.learner.size

    counts_games = plan.compiled.learner.iterations(0, 1) > 0
    length = _game_length(compiled.game, before) if counts_games else None
    steps_each = max(1, 1 / plan.compiled.learner.iterations(1, pace.positions / length if length else 0))
    steps_before = before.positions // pace.positions

    # From one checkpoint to the next, as the loop would go.
    budget, steps, iteration, seconds = plan.budget, float(steps_before), before.iteration, before.seconds
    if not budget.is_spent(before):
        seconds += planning + pace.start
        while True:
            if budget.share(seconds, iteration) < LATEST_PROGRESS:
                # The size in the middle of the stretch stands for all of it.
                middle = (iteration + next_checkpoint(iteration)) / 2 * steps_each
                size = size_after(plan.growth, middle * pace.positions, size)
            step = pace.step * relative_work(compiled.learner, size)
            step += pace.state / max(1, request.save_every / step)
            most = math.ceil(LONGEST_SECONDS_BETWEEN_CHECKPOINTS / (step * steps_each))
            goal = min(next_checkpoint(iteration), iteration + most, budget.iterations or math.inf)
            wanted, affordable = goal * steps_each - steps, ((budget.seconds or math.inf) - seconds) / step
            taken = max(1, min(wanted, affordable))
            steps, seconds = steps + taken, seconds + taken * step + pace.checkpoint
            iteration = int(goal) if wanted <= affordable else max(iteration + 1, math.ceil(steps / steps_each))
            if seconds >= (budget.seconds or math.inf) or iteration >= (budget.iterations or math.inf):
                break

    devices, info = plan.compiled.devices, plan.info
    return DryRun(
        *(plan.name, info.game, info.algorithm, info.seed, devices.kind, devices.chips, info.config, needed),
        iterations=iteration,
        positions=round(steps) * pace.positions,
        train_seconds=seconds,
        device_hours=before.device_hours + (seconds - before.seconds) * devices.chips / 3600,
        start_seconds=planning + pace.start,
        positions_per_second=pace.positions / pace.step,
        assumed_game_length=length,
        last_size=size,
    )


def _saved(registry: Registry, run: Run) -> Start:
    if resume := newest_state(registry.home / run.resume_folder):
        return Start(resume.manifest.cost, size=resume.manifest.size)
    return next((Start(each.cost, checkpoint=each) for each in reversed(registry.runs.playable(run))), Start())


def _rehearse(plan: Plan, compiled: CompiledLearner) -> _Pace:
    """The run itself will find its code in the cache, so fill that, and start again as a new process would."""
    others = plan.opponents or untrained(compiled.game, plan.spec.opponents)
    jax.block_until_ready(compiled.init(plan.network, others))
    jax.clear_caches()
    times = [awake_seconds()]

    def lap() -> float:
        times.append(awake_seconds())
        return times[-1] - times[-2]

    runner = LocalRunner(plan.spec.at_size_of(compiled).compile(plan.devices))
    runner.compiled.compile()
    runner.begin(plan.network, others)
    runner.snapshots()  # waits for the devices
    start, steps = lap(), 0
    while not steps or awake_seconds() - times[-1] < TIMED_SECONDS:
        report = runner.step(steps, 0)
        steps += 1
    step = lap() / steps

    with tempfile.TemporaryDirectory() as home:
        scratch = Registry(home)
        run = scratch.runs.create("rehearsal", plan.info, "running", plan.budget)
        store, states = RunStore(scratch, run), StateSaver(scratch, run, plan.budget, Start())
        store.save_checkpoints(runner.snapshots(), Cost(1))  # the first imports Orbax
        start += lap()
        states.save(runner, steps, Cost)
        state = lap()
        store.save_checkpoints(runner.snapshots(), Cost(2))
        checkpoint = lap()
        return _Pace(start - checkpoint, step, state, checkpoint + state * states.is_cheap, report.positions)


def _game_length(game: EncodedGame, so_far: Cost) -> float:
    """The run's own mean, or else that of random moves among those that search looks at."""
    if so_far.games >= 1000:
        return so_far.positions / so_far.games

    def move(states: State, key: Array) -> tuple[State, None]:
        move_key, step_key = jax.random.split(key)
        moves = jax.random.categorical(move_key, mask_logits(jnp.zeros(()), jax.vmap(game.candidates)(states)))
        return step_batch(game, states, moves, step_key), None

    @jax.jit
    def mean_length(key: Array) -> Array:
        return lax.scan(move, init_batch(game, key, 256), jax.random.split(key, game.max_plies))[0].ply.mean()

    length = float(mean_length(jax.random.key(0)))
    raise_failure(game)
    return length
