"""What all learners share: their state, how it lies on the devices, and the step that plays and then updates."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from zero.agents.architectures import make_network
from zero.agents.networks import Network
from zero.devices import AXIS, SHARED, SPLIT, Devices, own_key
from zero.games.game import Game, State
from zero.manifest import NetworkSpec, Opponent
from zero.trainer.algorithms.settings import Common
from zero.trainer.layout import bytes_on_a_device, compile_together, laid_out, scratch_bytes
from zero.trainer.optimiser import decayed_rate, make_optimiser
from zero.trainer.rivals import most_devices, seat_rivals, untrained
from zero.trainer.selfplay import Move, Rival


class LearnerState(NamedTuple):
    """All that a learner remembers. The loop saves and restores it."""

    network: Network  # SHARED
    optimiser: Any  # SHARED
    games: State  # SPLIT; games in progress carry over from one step to the next
    replay: Any  # SPLIT; what the updates learn from
    earlier: Any  # SHARED; earlier weights, if it has a use for some
    opponents: tuple[Network | None, ...]  # SHARED; see `rivals`


_LAYOUT = LearnerState(SHARED, SHARED, SPLIT, SPLIT, SHARED, SHARED)  # type: ignore[arg-type]


class Clock(NamedTuple):
    """Arguments of the compiled functions, so that all seeds share them."""

    seed: Any
    step: Any  # from 0 over the whole run
    progress: Any  # the share of the budget that is spent
    update: Any = np.uint32(0)  # likewise from 0

    def key(self, stream: int, count: Array | int) -> Array:
        """Every random draw follows from the seed and a count, so a resumed run draws the same."""
        return jax.random.fold_in(jax.random.fold_in(jax.random.key(self.seed), stream), count)


class StepReport(NamedTuple):
    """The arrays are [moves in a step, slots]."""

    moves: np.ndarray
    done: np.ndarray  # bool, whether the move ended its game
    capped: np.ndarray  # bool, see `Game.capped`
    rewards: np.ndarray  # seat 0's
    losses: list[dict[str, float]]  # an entry for each update

    @property
    def games(self) -> int:
        return int(self.done.sum())

    @property
    def positions(self) -> int:
        return self.moves.size


class Algorithm(ABC):
    """A learner says how to play and what its loss is. Both run on each device, with its share of games and replay."""

    Settings: ClassVar[type[Common]]
    searches: ClassVar[bool] = False  # its agents use the simulations that they are given
    learns_rules: ClassVar[bool] = False  # its network is a `Model`
    sized_by: ClassVar[dict[str, str]] = {"replay": "replay_size", "play": "parallel_games", "update": "batch_size"}

    def __init__(
        self, game: Game, settings: Any, devices: Devices, seed: int, against: Sequence[Opponent] = ()
    ) -> None:
        self.game, self.settings, self.seed, self.against = game, settings, np.uint32(seed), against
        shared = {key: getattr(settings, key) for key in ("parallel_games", "batch_size") if hasattr(settings, key)}
        most = most_devices(game, len(against), settings.parallel_games, devices.hosts)
        self.devices = devices.dividing(most, **shared)  # those that it really uses
        self.network_spec = NetworkSpec(settings.network, settings.blocks, settings.channels, self.learns_rules)
        automatic = "float32" if devices.platform == "cpu" else "bfloat16"
        self.dtype = jnp.dtype(automatic if settings.precision == "auto" else settings.precision)
        self.optimiser = make_optimiser(settings.optimiser, settings.weight_decay)
        self.playing = self.devices.compile(
            self._play, (SHARED, SPLIT, SPLIT, SHARED), (SHARED, SPLIT, SPLIT, SHARED), (1, 2)
        )
        self.updating = self.devices.compile(self._update, (SHARED, SPLIT, *[SHARED] * 3), SHARED, (0,))
        self._layout = LearnerState(*map(self.devices.sharding, _LAYOUT))  # type: ignore[arg-type]
        self._build = jax.jit(self._first_state, out_shardings=self._layout)
        jax.eval_shape(partial(make_network, game, self.network_spec), jax.random.key(0))  # refuse one that cannot play

    @staticmethod
    def objection(game: Game) -> str | None:
        """Why it cannot learn this game, if it cannot."""
        return None

    @staticmethod
    @abstractmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        """Settings that make the most of so much time, for this game on this hardware."""

    @property
    def moves_per_step(self) -> int:
        return 1

    @property
    def updates_per_step(self) -> float:
        return self.settings.reuse * self.settings.parallel_games * self.moves_per_step / self.settings.batch_size

    @abstractmethod
    def empty_replay(self, network: Network, games: State, key: Array) -> Any:
        """Every array starts with [slots]."""

    def first_earlier(self, network: Network) -> Any:
        return None

    @abstractmethod
    def play(self, state: LearnerState, rivals: list[Rival], key: Array, clock: Clock) -> tuple[LearnerState, Move]:
        """`moves_per_step` moves in every game. It may change `games`, `replay` and `earlier`."""

    @abstractmethod
    def loss(self, network: Network, earlier: Any, replay: Any, key: Array, clock: Clock) -> tuple[Array, dict]:
        """Draw a batch. Returns its loss, and figures to log."""

    def iterations(self, steps: int, games: float) -> float:
        """How many iterations so many steps and finished games amount to."""
        by_games = self.settings.games_per_iteration
        return games / by_games if by_games else steps * self.moves_per_step / self.settings.moves_per_iteration

    def template(self) -> LearnerState:
        """A state's shapes and shardings, with no memory behind them."""
        others = jax.eval_shape(partial(untrained, self.game, self.against))
        return laid_out(self._build.eval_shape(None, others, self.seed), self._layout)

    def state_bytes(self) -> dict[str, int]:
        """What a state takes of each device, by the setting that lowers it."""
        state = self.template()
        weights = state._replace(games=(), replay=())  # type: ignore[arg-type]
        parts = {"channels or blocks": weights, "parallel_games": state.games, self.sized_by["replay"]: state.replay}
        return {setting: bytes_on_a_device(part) for setting, part in parts.items()}

    def compile(self) -> dict[str, int]:
        """Get ready to step. Returns the scratch bytes that each compiled function takes of a device, likewise."""
        return dict(
            zip((self.sized_by["play"], self.sized_by["update"]), map(scratch_bytes, self._compiled), strict=True)
        )

    def init(self, network: Network | None = None, others: tuple[Network | None, ...] = ()) -> LearnerState:
        """The first state, on the devices. `network` replaces random weights, and `others` are the opponents'."""
        return self._build(network, others, self.seed)

    def step(self, state: LearnerState, step: int, progress: float) -> tuple[LearnerState, StepReport]:
        """Play, then make the updates that those positions have paid for. It consumes `state`."""
        (play, learn), clock = self._compiled, Clock(self.seed, np.int32(step), np.float32(progress))
        earlier, games, replay, played = play(*self.play_arguments(state, clock))
        weights, losses = state[:2], []
        # A loop in Python: on the CPU, the gradient of a convolution is ten times slower inside a compiled one.
        for update in range(int(step * self.updates_per_step), int((step + 1) * self.updates_per_step)):
            rate = np.float32(decayed_rate(self.settings.learning_rate, update, progress))
            weights, loss = learn(weights, replay, earlier, clock._replace(update=np.uint32(update)), rate)
            losses.append(loss)
        moves, done, capped, rewards = np.asarray(played)
        self.game.raise_failure()
        report = StepReport(moves, done > 0, capped > 0, rewards, jax.tree.map(float, jax.device_get(losses)))
        return LearnerState(*weights, games, replay, earlier, state.opponents), report

    def play_arguments(self, state: LearnerState, clock: Clock) -> tuple[Any, ...]:
        return (state.network, state.earlier, state.opponents), state.games, state.replay, clock

    def update_arguments(self, state: LearnerState, clock: Clock) -> tuple[Any, ...]:
        return state[:2], state.replay, state.earlier, clock, np.float32(0)

    @cached_property
    def _compiled(self) -> list[Any]:
        state, clock = self.template(), Clock(self.seed, np.int32(0), np.float32(0))
        return compile_together(
            partial(self.playing.lower, *self.play_arguments(state, clock)),
            partial(self.updating.lower, *self.update_arguments(state, clock)),
        )

    def _first_state(self, network: Network | None, others: tuple[Network | None, ...], seed: Array) -> LearnerState:
        network_key, games_key = jax.random.split(Clock(seed, 0, 0).key(0, 0))
        network = network or make_network(self.game, self.network_spec, network_key)
        start = jax.shard_map(
            jax.vmap(self.game.init), mesh=self.devices.mesh, in_specs=SPLIT, out_specs=SPLIT, check_vma=False
        )  # on each device by itself, or rules on the host would make all wait for one
        games = start(jax.random.split(games_key, self.settings.parallel_games))
        replay = self.empty_replay(network, games, games_key)
        return LearnerState(network, self.optimiser.init(network), games, replay, self.first_earlier(network), others)

    def _play(self, weights: tuple[Any, ...], games: State, replay: Any, clock: Clock) -> tuple[Any, State, Any, Array]:
        (network, earlier, others), settings = weights, self.settings
        slots = len(games.seat)
        rivals = seat_rivals(self.game, self.against, others, slots, settings.opponent_share, settings.opponent_sims)
        before = LearnerState(network, None, games, replay, earlier, others)
        after, move = self.play(before, rivals, own_key(clock.key(1, clock.step)), clock)
        told = (move.move, move.done, move.capped, move.rewards[..., 0])
        report = jnp.stack([each.reshape(-1, slots).astype(jnp.float32) for each in told])
        return after.earlier, after.games, after.replay, lax.all_gather(report, AXIS, axis=2, tiled=True)

    def _update(self, weights: Any, replay: Any, earlier: Any, clock: Clock, rate: Array) -> tuple[Any, dict]:
        (network, optimiser), key = weights, own_key(clock.key(2, clock.update))
        gradients, losses = lax.pmean(jax.grad(self.loss, has_aux=True)(network, earlier, replay, key, clock), AXIS)
        direction, optimiser = self.optimiser.update(gradients, optimiser, network)
        return (jax.tree.map(lambda old, change: old + rate * change, network, direction), optimiser), losses
