"""Advantage actor-critic, the synchronous form of A3C (Mnih et al., 2016): one update from each short rollout."""

from typing import Any, ClassVar, final

from jax import Array

from zero.agents.networks import Network
from zero.devices import Devices
from zero.games.game import Game, State
from zero.trainer import presets, rollouts
from zero.trainer.algorithms.algorithm import Algorithm, Clock, LearnerState
from zero.trainer.algorithms.settings import Common, Discount, Reach, Weight
from zero.trainer.rollouts import Rollout
from zero.trainer.selfplay import Move, Rival


class Settings(Common, frozen=True, kw_only=True):
    discount: Discount
    entropy_weight: Weight
    n_step: Reach = 8
    value_weight: Weight = 1.0


@final
class A2C(Algorithm):
    Settings = Settings
    sized_by: ClassVar = {"replay": "n_step", "play": "parallel_games", "update": "parallel_games or n_step"}

    @staticmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        settings = presets.without_search(game, devices.platform, devices.count)
        games = max(devices.count, settings["parallel_games"] // 4)  # it updates once a rollout, so they are small
        return settings | {"parallel_games": games, "entropy_weight": 0.005 if game.on_host else 0.1}

    @property
    def moves_per_step(self) -> int:
        return self.settings.n_step

    @property
    def updates_per_step(self) -> float:
        return 1

    def empty_replay(self, network: Network, games: State, key: Array) -> Rollout:
        return rollouts.empty(self.game, self.settings.parallel_games, self.settings.n_step)

    def play(self, state: LearnerState, rivals: list[Rival], key: Array, clock: Clock) -> tuple[LearnerState, Move]:
        games, played, last_values = rollouts.roll_out(
            self.game, state.network, state.games, rivals, key, self.settings.n_step, self.dtype
        )
        rollout = rollouts.judged(played, last_values, self.settings.discount, decay=1)
        return state._replace(games=games, replay=rollout), played

    def loss(self, network: Network, earlier: None, rollout: Rollout, key: Array, clock: Clock) -> tuple[Array, dict]:
        settings, batch = self.settings, rollouts.flattened(rollout)
        log_chance, entropy, value_loss = rollouts.appraise(self.game, network, batch, self.dtype)
        policy_loss = -rollouts.mean(log_chance * batch.advantage, batch.counts)
        total = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
        return total, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}
