"""Gumbel AlphaZero: search improves the network's policy in self-play, and the network learns to match it."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, final

import jax
import jax.numpy as jnp
import optax
from jax import Array

from zero.agents.networks import Network, evaluate, predict, squashed
from zero.agents.search import Found, mask_logits, search
from zero.devices import Devices
from zero.games.game import Game, State
from zero.trainer import presets, replay, ring
from zero.trainer.algorithms.algorithm import Algorithm, Clock, LearnerState
from zero.trainer.algorithms.settings import Searching, Share, Weight
from zero.trainer.replay import Replay
from zero.trainer.selfplay import Move, Rival, play_move

_LONGEST_TO_REPLAY = 200  # plies


class Settings(Searching, frozen=True, kw_only=True):
    value_lambda: Share = 0.95
    owner_weight: Weight = 3.0
    margin: Weight = 0.0


@final
class AlphaZero(Algorithm):
    Settings = Settings
    searches = True
    sized_by: ClassVar = Algorithm.sized_by | {"play": "parallel_games or sims"}

    @staticmethod
    def objection(game: Game) -> str | None:
        if game.hidden_information:
            return "its search would see what is hidden from the player"
        if not game.copyable and game.max_plies > _LONGEST_TO_REPLAY:
            return "its positions cannot be copied, so search would replay a long game for each simulation"
        return None

    @staticmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        return presets.alphazero(game, devices.platform, devices.count, seconds)

    def empty_replay(self, network: Network, games: State, key: Array) -> Replay:
        _, move = jax.eval_shape(partial(self._self_play, sims=1), network, games, key)
        return replay.empty(move, self.settings.replay_size)

    def play(self, state: LearnerState, rivals: list[Rival], key: Array, clock: Clock) -> tuple[LearnerState, Move]:
        games, move = self._self_play(state.network, state.games, key, self.settings.sims, rivals)
        stored = replay.add(self.game, state.replay, move, clock.step, self.settings.value_lambda)
        return state._replace(games=games, replay=stored), move

    def _self_play(
        self, network: Network, games: State, key: Array, sims: int, rivals: Sequence[Rival] = ()
    ) -> tuple[State, Move]:
        def think(states: State, key: Array) -> Found:
            judge = partial(evaluate, self.game, network, dtype=self.dtype)
            return search(self.game, judge, states, key, sims, 1.0, settings.value_scale)

        settings, candidates = self.settings, jax.vmap(self.game.candidates)(games)
        return play_move(self.game, think, games, key, settings.random_share(games), rivals, candidates)

    def loss(self, network: Network, earlier: None, stored: Replay, key: Array, clock: Clock) -> tuple[Array, dict]:
        game, settings = self.game, self.settings
        window = ring.window(game, stored.moves, clock.step, settings.window)
        batch = replay.sample(game, stored, key, settings.batch_size // self.devices.count, clock.step, window)
        logits, values, owners = predict(game, network, batch.observation, self.dtype)
        # Masked by the rules alone, so that the network itself learns what `Game.candidates` rules out. Those moves
        # get a head start to overcome, so that it also holds in positions unlike any in self-play.
        logits += jnp.where(batch.candidates, 0.0, settings.margin)
        losses = {
            "policy_loss": optax.softmax_cross_entropy(mask_logits(logits, batch.legal), batch.policy).mean(),
            "value_loss": jnp.square(squashed(game, values) - squashed(game, batch.values)).mean(),
        }
        total = losses["policy_loss"] + losses["value_loss"]
        if owners is not None and batch.owners is not None:
            losses["owner_loss"] = optax.sigmoid_binary_cross_entropy(owners, batch.owners).mean()
            total += settings.owner_weight * losses["owner_loss"]
        return total, losses
