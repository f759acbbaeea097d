"""A learner compiled for devices. Each is an actor with its own games and buffer, and all share the weights."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, final

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
from jax import Array, lax
from jax.flatten_util import ravel_pytree

from zero.errors import UsageError
from zero.games.batch import raise_failure
from zero.games.catalog import make_game
from zero.games.game import Game, State
from zero.games.not_finite import explain_not_finite
from zero.networks.architectures import make_network
from zero.networks.counting import weight_shapes
from zero.networks.network import Network
from zero.networks.widening import widened
from zero.runtime.devices import AXIS, SHARED, SPLIT, Devices
from zero.storage.manifest import Opponent, Origin, Size
from zero.trainer.algorithms import LEARNERS, algorithm_name
from zero.trainer.algorithms.learner import Clock, Learner, LearnerState, Metrics, Parameters
from zero.trainer.algorithms.optimiser import decayed_rate
from zero.trainer.opponents import most_devices, seat_opponents, untrained
from zero.trainer.runner import StepReport
from zero.trainer.selfplay import Transition

_LAYOUT = LearnerState(SHARED, SHARED, SPLIT, SPLIT, SHARED, SHARED)  # type: ignore[arg-type]
_INIT, _ACT, _UPDATE = range(3)  # streams of random keys
_FLAWS = (None, "An observation", "A reward")  # the first is a value, whose cause lies somewhere in the search
_MOST_UPDATES_A_STEP = 10_000  # a step cannot be interrupted


def compile_run(origin: Origin, devices: Devices) -> "CompiledLearner":
    """It runs any user's code that `origin` names, so that must be `Plan.runnable_origin`."""
    kind = LEARNERS[algorithm_name(origin.algorithm)]
    settings = msgspec.convert(origin.config, kind.Settings)
    return CompiledLearner(kind, make_game(origin.game), settings, devices, origin.seed, origin.opponents)


@final
class CompiledLearner:
    """It holds no state: `init` makes one, and `step` takes one and gives the next."""

    def __init__(
        self,
        kind: type[Learner],
        game: Game,
        settings: Any,
        devices: Devices,
        seed: int,
        opponents: Sequence[Opponent] = (),
    ) -> None:
        self.game, self.settings, self.seed, self._opponents = game, settings, np.uint32(seed), opponents
        shared = {key: getattr(settings, key) for key in ("parallel_games", "batch_size") if hasattr(settings, key)}
        most = most_devices(game, len(opponents), settings.parallel_games, devices.hosts)
        self.devices = devices.dividing(most, **shared)  # those that it really uses
        dtype = jnp.dtype(devices.training_dtype if settings.precision == "auto" else settings.precision)
        self.learner = kind(game, settings, dtype, self.devices.count)
        self.positions_per_step = settings.parallel_games * self.learner.moves_per_step
        if (updates := self.learner.updates_per_step) > _MOST_UPDATES_A_STEP:
            raise UsageError(
                f"These settings make {updates:,.0f} updates for each step, and the limit is {_MOST_UPDATES_A_STEP:,}. "
                "Raise batch_size, or lower reuse or parallel_games."
            )
        self.acting = self.devices.compile(
            self._act, (SHARED, SPLIT, SPLIT, SHARED), (SHARED, SPLIT, SPLIT, SHARED), (1, 2)
        )
        self.updating = self.devices.compile(self._update, (SHARED, SPLIT, SHARED, SHARED), SHARED, (0,))
        self._layout = LearnerState(*map(self.devices.sharding, _LAYOUT))  # type: ignore[arg-type]
        self._initialising = jax.jit(self._init, out_shardings=self._layout)
        weight_shapes(game, self.learner.network_spec)  # refuses a network that cannot play this game

    def init(self, network: Network | None = None, opponents: tuple[Network | None, ...] = ()) -> LearnerState:
        """The first state, on the devices. `network` replaces random weights."""
        return self._initialising(network, opponents, self.seed)

    def resized(self, size: Size) -> "CompiledLearner":
        if size == self.learner.size:
            return self
        settings = msgspec.structs.replace(self.settings, **msgspec.structs.asdict(size))
        return CompiledLearner(type(self.learner), self.game, settings, self.devices, int(self.seed), self._opponents)

    def take_over(self, state: LearnerState, size: Size) -> LearnerState:
        """The state of a smaller learner, which has that size. A network that grows gets a new optimiser state."""
        own = self.learner.size
        if (size.blocks, size.channels) == (own.blocks, own.channels):
            return state

        def grown(network: Network, seed: Array) -> Parameters:
            key = jax.random.fold_in(Clock(seed, 0, 0).shared_key(_INIT, own.blocks + 1), own.channels)
            untrained = make_network(self.game, self.learner.network_spec, key)
            return self.learner.init(widened(network, untrained, size.channels, own.channels))

        parameters = jax.jit(grown, out_shardings=self.devices.sharding(SHARED))(state.network, self.seed)
        return state._replace(**parameters._asdict())

    def step(self, state: LearnerState, step: int, progress: float) -> tuple[LearnerState, StepReport]:
        """Act, then update. It consumes `state`."""
        (act, update), clock = self._executables, Clock(self.seed, np.int32(step), np.float32(progress))
        auxiliary, games, buffer, played = act(*self.act_arguments(state, clock))
        parameters, losses, each = (
            Parameters(state.network, state.optimiser, auxiliary),
            [],
            self.learner.updates_per_step,
        )
        # A loop in Python: on the CPU, the gradient of a convolution is ten times slower inside a compiled one.
        for number in range(int(step * each), int((step + 1) * each)):
            rate = np.float32(decayed_rate(self.settings.learning_rate, number, progress))
            parameters, metrics = update(parameters, buffer, clock._replace(update=np.uint32(number)), rate)
            losses.append(metrics)
        moves, done, capped, rewards, flaws = np.asarray(played)
        raise_failure(self.game)
        if flaws.any():
            raise explain_not_finite(self.game, _FLAWS[int(flaws.max()) - 1])
        report = StepReport(moves, done > 0, capped > 0, rewards, jax.tree.map(float, jax.device_get(losses)))
        return state._replace(games=games, buffer=buffer, **parameters._asdict()), report

    def template(self) -> LearnerState:
        """A state's shapes and shardings, with no memory behind them."""

        def branch(sharding: Any, shapes: Any) -> Any:
            return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), shapes)

        opponents = jax.eval_shape(partial(untrained, self.game, self._opponents))
        return jax.tree.map(branch, self._layout, self._initialising.eval_shape(None, opponents, self.seed))

    def state_bytes(self) -> dict[str, int]:
        """What a state takes of each device, by the setting that lowers it."""
        state = self.template()
        weights = state._replace(games=(), buffer=())  # type: ignore[arg-type]
        parts = {
            "channels or blocks": weights,
            "parallel_games": state.games,
            " or ".join(self.learner.sized_by["buffer"]): state.buffer,
        }
        return {setting: _bytes_on_a_device(part) for setting, part in parts.items()}

    def compile(self) -> dict[str, int]:
        """Get ready to step. Returns the scratch bytes that each compiled function takes of a device, likewise."""
        functions = zip(("act", "update"), self._executables, strict=True)
        return {
            " or ".join(self.learner.sized_by[name]): each.memory_analysis().temp_size_in_bytes
            for name, each in functions
        }

    def act_arguments(self, state: LearnerState, clock: Clock) -> tuple[Any, ...]:
        return (state.network, state.auxiliary, state.opponents), state.games, state.buffer, clock

    def update_arguments(self, state: LearnerState, clock: Clock) -> tuple[Any, ...]:
        return Parameters(state.network, state.optimiser, state.auxiliary), state.buffer, clock, np.float32(0)

    @cached_property
    def _executables(self) -> list[Any]:
        """Compiled side by side, since most of compiling keeps only one core busy."""
        state, clock = self.template(), Clock(self.seed, np.int32(0), np.float32(0))
        with ThreadPoolExecutor() as threads:
            acting = threads.submit(self.acting.lower(*self.act_arguments(state, clock)).compile)
            updating = threads.submit(self.updating.lower(*self.update_arguments(state, clock)).compile)
            return [acting.result(), updating.result()]

    def _init(self, network: Network | None, opponents: tuple[Network | None, ...], seed: Array) -> LearnerState:
        network_key, games_key = jax.random.split(Clock(seed, 0, 0).shared_key(_INIT, 0))
        network = network or make_network(self.game, self.learner.network_spec, network_key)
        start = jax.shard_map(
            jax.vmap(self.game.init), mesh=self.devices.mesh, in_specs=SPLIT, out_specs=SPLIT, check_vma=False
        )  # on each device by itself, or rules on the host would make all wait for one
        games = start(jax.random.split(games_key, self.settings.parallel_games))
        buffer = self.learner.empty_buffer(network, games, games_key)
        return LearnerState(games=games, buffer=buffer, opponents=opponents, **self.learner.init(network)._asdict())

    def _act(self, weights: tuple[Any, ...], games: State, buffer: Any, clock: Clock) -> tuple[Any, State, Any, Array]:
        (network, auxiliary, others), settings, slots = weights, self.settings, len(games.seat)
        opponents = seat_opponents(
            self.game, self._opponents, others, slots, settings.opponent_share, settings.opponent_sims
        )
        before, clock = LearnerState(network, None, games, buffer, auxiliary, others), _on_this_device(clock)
        after, played = self.learner.act(before, opponents, clock.key(_ACT, clock.step), clock)
        reported = (played.move, played.done, played.capped, played.rewards[..., 0], _flaws(network, played))
        report = jnp.stack([each.reshape(-1, slots).astype(jnp.float32) for each in reported])
        return after.auxiliary, after.games, after.buffer, lax.all_gather(report, AXIS, axis=2, tiled=True)

    def _update(self, parameters: Parameters, buffer: Any, clock: Clock, rate: Array) -> tuple[Parameters, Metrics]:
        clock = _on_this_device(clock)
        own = self.learner.gradients(parameters, buffer, clock.key(_UPDATE, clock.update), clock)
        gradients, metrics = _mean_over_devices(own)
        return self.learner.apply(parameters, gradients, rate), metrics


def _flaws(network: Network, played: Transition) -> Array:
    """For each move, which of _FLAWS was not finite, from 1. Weights that have diverged are no fault of the game."""
    flaws = jnp.zeros(played.move.shape, jnp.int32)
    for number, part in enumerate((played.values, played.observation, played.rewards), 1):
        if part is not None and jnp.issubdtype(part.dtype, jnp.floating):
            flaws = jnp.where(jnp.isfinite(part).reshape(*flaws.shape, -1).all(axis=-1), flaws, number)
    return jnp.where(jnp.stack([jnp.isfinite(each).all() for each in jax.tree.leaves(network)]).all(), flaws, 0)


def _mean_over_devices(arrays: Any) -> Any:
    """As one vector. CPU devices meet once for each array, and that waiting can take a third of an update."""
    vector, unravel = ravel_pytree(arrays)
    return unravel(lax.pmean(vector, AXIS))


def _on_this_device(clock: Clock) -> Clock:
    return clock._replace(actor=lax.axis_index(AXIS))


def _bytes_on_a_device(template: Any) -> int:
    return sum(math.prod(x.sharding.shard_shape(x.shape)) * x.dtype.itemsize for x in jax.tree.leaves(template))
