"""Gumbel AlphaZero: search improves the network's policy in self-play, and the network learns to match it."""

from functools import cached_property, partial
from typing import Annotated, Any, Literal, NamedTuple, final

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from msgspec import Meta, Struct

from zero.agents.architectures import make_network
from zero.agents.networks import Network, evaluate, predict, squashed
from zero.agents.search import Found, mask_logits, search
from zero.devices import AXIS, SHARED, SPLIT, Devices, own_key
from zero.games.game import Game, State, init_batch
from zero.manifest import Blocks, Channels, NetworkSpec
from zero.trainer import presets, replay
from zero.trainer.algorithms.algorithm import Algorithm, StepReport
from zero.trainer.layout import bytes_on_a_device, compile_together, laid_out, scratch_bytes
from zero.trainer.optimiser import decayed_rate, make_optimiser
from zero.trainer.replay import Batch, Replay
from zero.trainer.selfplay import Move, play_move

Share = Annotated[float, Meta(ge=0, le=1)]
Size = Annotated[int, Meta(ge=1, le=2**20)]


class Settings(Struct, frozen=True, kw_only=True):
    """docs/training.md explains each."""

    network: str
    blocks: Blocks
    channels: Channels
    sims: Annotated[int, Meta(ge=1, le=4096)]
    parallel_games: Size
    batch_size: Size
    replay_size: Annotated[int, Meta(ge=1, le=2**30)]
    moves_per_iteration: Size = 16
    games_per_iteration: Annotated[int, Meta(ge=0, le=2**30)] = 0
    window: Share = 0.3
    reuse: Annotated[float, Meta(gt=0, le=1000)] = 3.0
    optimiser: Literal["muon", "adamw"] = "muon"
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.005
    weight_decay: Share = 0.01
    value_scale: Annotated[float, Meta(gt=0, le=100)] = 1.2
    value_lambda: Share = 0.95
    owner_weight: Annotated[float, Meta(ge=0, le=100)] = 3.0
    margin: Annotated[float, Meta(ge=0, le=100)] = 0.0
    early_plies: Annotated[int, Meta(ge=0, le=2**20)] = 8
    random_early: Share = 0.1
    random_later: Share = 0.0
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


Weights = tuple[Network, Any]  # the first two of a Learner


class Learner(NamedTuple):
    network: Network  # SHARED
    optimiser: Any  # SHARED
    games: State  # SPLIT; games in progress carry over from one iteration to the next
    replay: Replay  # SPLIT


@final
class AlphaZero(Algorithm):
    Settings = Settings

    def __init__(self, game: Game, settings: Any, devices: Devices, seed: int) -> None:
        self.game, self.settings = game, settings
        self.seed = np.uint32(seed)  # an argument of the compiled functions, so that all seeds share them
        self.devices = devices.dividing(parallel_games=settings.parallel_games, batch_size=settings.batch_size)
        self.network_spec = NetworkSpec(settings.network, settings.blocks, settings.channels)
        automatic = "float32" if devices.platform == "cpu" else "bfloat16"
        self.dtype = jnp.dtype(automatic if settings.precision == "auto" else settings.precision)
        self.ring_length = -(-settings.replay_size // settings.parallel_games)
        self.optimiser = make_optimiser(settings.optimiser, settings.weight_decay)
        self.play = self.devices.compile(
            self._play, (SHARED, SPLIT, SPLIT, SHARED, SHARED), (SPLIT, SPLIT, SHARED), (1, 2)
        )
        self.update = self.devices.compile(self._update, (SHARED, SPLIT, *[SHARED] * 4), SHARED, (0,))
        shared, split = self.devices.sharding(SHARED), self.devices.sharding(SPLIT)
        self._layout = Learner(shared, shared, split, split)  # type: ignore[arg-type]
        self._build = jax.jit(self._first_state, out_shardings=self._layout)
        jax.eval_shape(partial(make_network, game, self.network_spec), jax.random.key(0))  # refuse one that cannot play

    @staticmethod
    def objection(game: Game) -> str | None:
        return "its search would see what is hidden from the player" if game.hidden_information else None

    @staticmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        return presets.alphazero(game, devices.platform, devices.count, seconds)

    def iterations(self, steps: int, games: float) -> float:
        by_games = self.settings.games_per_iteration
        return games / by_games if by_games else steps / self.settings.moves_per_iteration

    def template(self) -> Learner:
        return laid_out(self._build.eval_shape(None, self.seed), self._layout)

    def state_bytes(self) -> dict[str, int]:
        state = self.template()
        parts = {"channels or blocks": state[:2], "parallel_games": state.games, "replay_size": state.replay}
        return {setting: bytes_on_a_device(part) for setting, part in parts.items()}

    def compile(self) -> dict[str, int]:
        return dict(zip(("parallel_games or sims", "batch_size"), map(scratch_bytes, self._compiled), strict=True))

    def init(self, network: Network | None = None) -> Learner:
        return self._build(network, self.seed)

    def step(self, state: Learner, step: int, progress: float) -> tuple[Learner, StepReport]:
        """One move in every game, then the updates that those positions have paid for."""
        (play, learn), clock = self._compiled, (self.seed, np.int32(step))
        games, buffer, played = play(state.network, state.games, state.replay, *clock)
        settings, weights, losses = self.settings, state[:2], []
        per_step = settings.reuse * settings.parallel_games / settings.batch_size
        # A loop in Python: on the CPU, the gradient of a convolution is ten times slower inside a compiled one.
        for update in range(int(step * per_step), int((step + 1) * per_step)):
            rate = np.float32(decayed_rate(settings.learning_rate, update, progress))
            weights, loss = learn(weights, buffer, *clock, np.uint32(update), rate)
            losses.append(loss)
        moves, done, capped = np.asarray(played)
        self.game.raise_failure()
        report = StepReport(moves, done > 0, capped > 0, jax.tree.map(float, jax.device_get(losses)))
        return Learner(*weights, games, buffer), report

    def network(self, state: Learner) -> Network:
        return state.network

    @cached_property
    def _compiled(self) -> list[Any]:
        state, clock = self.template(), (self.seed, np.int32(0))
        return compile_together(
            partial(self.play.lower, state.network, state.games, state.replay, *clock),
            partial(self.update.lower, state[:2], state.replay, *clock, np.uint32(0), np.float32(0)),
        )

    def _first_state(self, network: Network | None, seed: Array) -> Learner:
        network_key, games_key = jax.random.split(_key(seed, 0, 0))
        network = network or make_network(self.game, self.network_spec, network_key)
        games = init_batch(self.game, games_key, self.settings.parallel_games)
        _, move = jax.eval_shape(partial(self._self_play, sims=1), network, games, games_key)
        return Learner(network, self.optimiser.init(network), games, replay.empty(move, self.ring_length))

    def _self_play(self, network: Network, games: State, key: Array, sims: int) -> tuple[State, Move]:
        def think(states: State, key: Array) -> Found:
            judge = partial(evaluate, self.game, network, dtype=self.dtype)
            return search(self.game, judge, states, key, sims, 1.0, settings.value_scale)

        settings = self.settings
        random_share = jnp.where(games.ply < settings.early_plies, settings.random_early, settings.random_later)
        return play_move(self.game, think, games, key, random_share)

    def _play(
        self, network: Network, games: State, buffer: Replay, seed: Array, step: Array
    ) -> tuple[State, Replay, Array]:
        key = own_key(_key(seed, 1, step))
        games, move = self._self_play(network, games, key, self.settings.sims)
        buffer = replay.add(self.game, buffer, move, step, self.settings.value_lambda)
        return games, buffer, lax.all_gather(jnp.stack([move.move, move.done, move.capped]), AXIS, axis=1, tiled=True)

    def _update(
        self, weights: Weights, buffer: Replay, seed: Array, step: Array, update: Array, rate: Array
    ) -> tuple[Weights, dict[str, Array]]:
        settings, (network, optimiser) = self.settings, weights
        # Early targets go stale fast, so the window holds the newer part of the run, though at least one long game.
        window = jnp.maximum((step * settings.window).astype(jnp.int32), self.game.max_plies)
        window = jnp.minimum(window, jnp.minimum(step + 1, self.ring_length))
        key, size = own_key(_key(seed, 2, update)), settings.batch_size // self.devices.count
        batch = replay.sample(self.game, buffer, key, size, step, window)
        gradients, losses = lax.pmean(jax.grad(self._loss, has_aux=True)(network, batch), AXIS)
        direction, optimiser = self.optimiser.update(gradients, optimiser, network)
        network = jax.tree.map(lambda weights, change: weights + rate * change, network, direction)
        return (network, optimiser), losses

    def _loss(self, network: Network, batch: Batch) -> tuple[Array, dict[str, Array]]:
        logits, values, owners = predict(self.game, network, batch.observation, self.dtype)
        # Masked by the rules alone, so that the network itself learns what `Game.candidates` rules out. Those moves
        # get a head start to overcome, so that it also holds in positions unlike any in self-play.
        logits += jnp.where(batch.candidates, 0.0, self.settings.margin)
        losses = {
            "policy_loss": optax.softmax_cross_entropy(mask_logits(logits, batch.legal), batch.policy).mean(),
            "value_loss": jnp.square(squashed(self.game, values) - squashed(self.game, batch.values)).mean(),
        }
        total = losses["policy_loss"] + losses["value_loss"]
        if owners is not None and batch.owners is not None:
            losses["owner_loss"] = optax.sigmoid_binary_cross_entropy(owners, batch.owners).mean()
            total += self.settings.owner_weight * losses["owner_loss"]
        return total, losses


def _key(seed: Array, stream: int, count: Array | int) -> Array:
    return jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), stream), count)
