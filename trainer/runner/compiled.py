"""A learner compiled for devices. Each is an actor with its own games and buffer, and all share the weights."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, final

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
from jax import Array, lax
from jax.flatten_util import ravel_pytree
from jax.sharding import PartitionSpec

from zero.errors import UsageError
from zero.games.game import State
from zero.networks.architectures import make_network
from zero.networks.counting import weight_shapes
from zero.networks.network import Network
from zero.networks.widening import widened
from zero.recipes.encoded import EncodedGame
from zero.runtime.devices import AXIS, SHARED, SPLIT, Devices
from zero.storage.manifest import Opponent, Size
from zero.trainer.algorithms.learner import Counters, Learner, LearnerState, Metrics, Parameters
from zero.trainer.algorithms.optimiser import decayed_rate
from zero.trainer.opponents import most_devices, seat_opponents, untrained
from zero.trainer.runner import Played, StepReport
from zero.trainer.runner.summary import checked_play, summarise
from zero.trainer.selfplay import Transition

BY_SLOT = PartitionSpec(None, AXIS)  # of what was played, as [moves, slots]
_LAYOUT = LearnerState(SHARED, SHARED, SPLIT, SPLIT, SHARED, SHARED)  # type: ignore[arg-type]
_INIT, ACT, _UPDATE = range(3)  # streams of random keys
_MOST_UPDATES_A_STEP = 10_000  # a step cannot be interrupted


@final
class CompiledLearner:
    """It holds no state: `init` makes one, and the other methods consume one and give the next."""

    def __init__(
        self,
        kind: type[Learner],
        game: EncodedGame,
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
        # Calling an update takes an accelerator's host longer than the update itself. But on the CPU, the gradient of
        # a convolution is ten times slower inside a compiled loop.
        self._updates_a_call = int(updates) if self.devices.platform != "cpu" and updates % 1 == 0 else 1
        parts = (SHARED, SPLIT, SPLIT)  # the weights, the games and the buffer
        self.acting = self.devices.compile(self._act, (*parts, SHARED), (*parts, SHARED), (1, 2))
        self.updating = self.devices.compile(self._update, (SHARED, SPLIT, SHARED, SHARED), SHARED, (0,))
        self._playing = self.devices.compile(self._play, (SHARED, SPLIT, SHARED), (SHARED, SPLIT, BY_SLOT, SHARED))
        self._storing = self.devices.compile(self._store, (*parts, BY_SLOT, SHARED), (SHARED, SPLIT), (2,))
        self._differentiating = self.devices.compile(self._gradients, (SHARED, SPLIT, SHARED), SHARED)
        self._applying = self.devices.compile(self.learner.apply, SHARED, SHARED, (0,))
        self._ready: dict[str, Any] = {}  # compiled ahead of their first call
        self._layout = LearnerState(*map(self.devices.sharding, _LAYOUT))  # type: ignore[arg-type]
        self._initialising = self.devices.compile_for_one_call(self._init, self._layout)
        weight_shapes(game, self.learner.network_spec)  # refuses a network that cannot play this game

    def init(self, network: Network | None = None, opponents: tuple[Network | None, ...] = ()) -> LearnerState:
        """The first state, on the devices. `network` replaces random weights."""
        return self._initialising(network, opponents, self.seed)

    def placed(self, state: LearnerState) -> LearnerState:
        """One that the host holds, on the devices."""
        return LearnerState._make(jax.device_put(*each) for each in zip(state, self._layout, strict=True))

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
            key = jax.random.fold_in(Counters(seed, 0, 0).shared_key(_INIT, own.blocks + 1), own.channels)
            untrained = make_network(self.game, self.learner.network_spec, key)
            return self.learner.init(widened(network, untrained, size.channels, own.channels))

        parameters = self.devices.compile_for_one_call(grown, self.devices.sharding(SHARED))(state.network, self.seed)
        return state._replace(**parameters._asdict())

    def counters(self, step: int, progress: float) -> Counters:
        return Counters(self.seed, np.int32(step), np.float32(progress))

    def step(self, state: LearnerState, step: int, progress: float) -> tuple[LearnerState, StepReport]:
        """`play`, `store` and `update`, with the first two as one program."""
        arguments = self.act_arguments(state, self.counters(step, progress))
        auxiliary, games, buffer, summary = self._executable("act")(*arguments)
        state, losses = self.update(state._replace(auxiliary=auxiliary, games=games, buffer=buffer), step, progress)
        return state, StepReport([checked_play(self.game, summary)], as_floats(losses))

    def play(self, state: LearnerState, counters: Counters) -> tuple[LearnerState, Transition, Played]:
        weights = state.network, state.auxiliary, state.opponents
        auxiliary, games, played, summary = self._playing(weights, state.games, counters)
        return state._replace(auxiliary=auxiliary, games=games), played, checked_play(self.game, summary)

    def store(self, state: LearnerState, played: Sequence[Transition], counters: Counters) -> LearnerState:
        """`played` are the parts of one step, each as [moves, slots]."""
        auxiliary, buffer = self._storing((state.network, state.auxiliary), state.games, state.buffer, played, counters)
        return state._replace(auxiliary=auxiliary, buffer=buffer)

    def update(self, state: LearnerState, step: int, progress: float) -> tuple[LearnerState, list[Metrics]]:
        """Those that this step's positions have paid for. It does not wait for the devices."""
        parameters, losses, each = _parameters(state), [], self.learner.updates_per_step
        update = self._executable("update")
        for first in range(int(step * each), int((step + 1) * each), self._updates_a_call):
            counters = self.counters(step, progress)._replace(update=np.uint32(first))
            rates = np.array([self._rate(first + number, progress) for number in range(self._updates_a_call)])
            parameters, metrics = update(parameters, state.buffer, counters, rates)
            losses.append(metrics)
        return state._replace(**parameters._asdict()), losses

    def gradients(self, state: LearnerState, counters: Counters) -> tuple[Any, Metrics]:
        """The first half of an update."""
        return self._differentiating(_parameters(state), state.buffer, counters)

    def apply(self, state: LearnerState, gradients: Any, update: int, progress: float) -> LearnerState:
        """The second half."""
        return state._replace(**self._applying(_parameters(state), gradients, self._rate(update, progress))._asdict())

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

    def compile(self, acts: bool = True) -> dict[str, int]:
        """Get ready to step, or only to update. Returns the scratch bytes that each takes of a device, likewise."""
        names = ["act"] * acts + ["update"]
        with ThreadPoolExecutor() as threads:  # side by side, since most of compiling keeps only one core busy
            started = {name: threads.submit(self._lowered(name).compile) for name in names if name not in self._ready}
            self._ready |= {name: each.result() for name, each in started.items()}
        scratch = {name: self._ready[name].memory_analysis().temp_size_in_bytes for name in names}
        return {" or ".join(self.learner.sized_by[name]): size for name, size in scratch.items()}

    def act_arguments(self, state: LearnerState, counters: Counters) -> tuple[Any, ...]:
        return (state.network, state.auxiliary, state.opponents), state.games, state.buffer, counters

    def update_arguments(self, state: LearnerState, counters: Counters) -> tuple[Any, ...]:
        return _parameters(state), state.buffer, counters, np.zeros(self._updates_a_call, np.float32)

    def _executable(self, name: str) -> Any:
        if name not in self._ready:
            self.compile(acts=name == "act")
        return self._ready[name]

    def _lowered(self, name: str) -> Any:
        state, counters = self.template(), self.counters(0, 0)
        if name == "act":
            return self.acting.lower(*self.act_arguments(state, counters))
        return self.updating.lower(*self.update_arguments(state, counters))

    def _rate(self, update: int, progress: float) -> np.float32:
        return np.float32(decayed_rate(self.settings.learning_rate, update, progress, self.settings.decay_after))

    def _init(self, network: Network | None, opponents: tuple[Network | None, ...], seed: Array) -> LearnerState:
        network_key, games_key = jax.random.split(Counters(seed, 0, 0).shared_key(_INIT, 0))
        network = network or make_network(self.game, self.learner.network_spec, network_key)
        start = jax.shard_map(
            jax.vmap(self.game.init), mesh=self.devices.mesh, in_specs=SPLIT, out_specs=SPLIT, check_vma=False
        )  # on each device by itself, or rules on the host would make all wait for one
        games = start(jax.random.split(games_key, self.settings.parallel_games))
        buffer = self.learner.empty_buffer(network, games, games_key)
        return LearnerState(games=games, buffer=buffer, opponents=opponents, **self.learner.init(network)._asdict())

    def _act(
        self, weights: tuple[Any, ...], games: State, buffer: Any, counters: Counters
    ) -> tuple[Any, State, Any, Array]:
        auxiliary, games, played, summary = self._play(weights, games, counters)
        auxiliary, buffer = self._store((weights[0], auxiliary), games, buffer, [played], counters)
        return auxiliary, games, buffer, summary

    def _play(self, weights: tuple[Any, ...], games: State, counters: Counters) -> tuple[Any, State, Transition, Array]:
        (network, auxiliary, others), settings, slots = weights, self.settings, len(games.seat)
        share, sims = settings.opponent_share, settings.opponent_sims
        opponents = seat_opponents(self.game, self._opponents, others, slots, share, sims)
        before, counters = LearnerState(network, None, games, None, auxiliary, others), on_this_device(counters)
        after, played = self.learner.play(before, opponents, counters.key(ACT, counters.step), counters)
        return after.auxiliary, after.games, played, summarise(network, played)

    def _store(
        self, weights: tuple[Any, ...], games: State, buffer: Any, parts: Sequence[Transition], counters: Counters
    ) -> tuple[Any, Any]:
        (network, auxiliary), played = weights, jax.tree.map(lambda *each: jnp.concatenate(each), *parts)
        before = LearnerState(network, None, games, buffer, auxiliary, ())
        after = self.learner.store(before, played, on_this_device(counters))
        return after.auxiliary, after.buffer

    def _update(
        self, parameters: Parameters, buffer: Any, counters: Counters, rates: Array
    ) -> tuple[Parameters, Metrics]:
        """An update at each of those learning rates, and the means of their metrics."""

        def one(parameters: Parameters, number: Any) -> tuple[Parameters, Metrics]:
            gradients, metrics = self._gradients(parameters, buffer, counters._replace(update=counters.update + number))
            return self.learner.apply(parameters, gradients, rates[number]), metrics

        if len(rates) == 1:
            return one(parameters, 0)
        parameters, metrics = lax.scan(one, parameters, jnp.arange(len(rates), dtype=jnp.uint32))
        return parameters, jax.tree.map(jnp.mean, metrics)

    def _gradients(self, parameters: Parameters, buffer: Any, counters: Counters) -> tuple[Any, Metrics]:
        counters = on_this_device(counters)
        own = self.learner.gradients(parameters, buffer, counters.key(_UPDATE, counters.update), counters)
        # Averaged as one vector. CPU devices synchronise once for each array, which can take a third of an update.
        vector, unravel = ravel_pytree(own)
        return unravel(lax.pmean(vector, AXIS))


def as_floats(losses: Sequence[Metrics]) -> list[dict[str, float]]:
    return jax.tree.map(float, jax.device_get(list(losses)))


def _parameters(state: LearnerState) -> Parameters:
    return Parameters(state.network, state.optimiser, state.auxiliary)


def on_this_device(counters: Counters) -> Counters:
    """A worker has one device, and knows its own number."""
    return counters._replace(actor=lax.axis_index(AXIS)) if counters.actor is None else counters


def _bytes_on_a_device(template: Any) -> int:
    return sum(math.prod(x.sharding.shard_shape(x.shape)) * x.dtype.itemsize for x in jax.tree.leaves(template))
