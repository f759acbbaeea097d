"""Advantage actor-critic, the synchronous form of A3C (Mnih et al., 2016): one update from each short rollout."""

from typing import Any, ClassVar, final

from jax import Array

from zero.games.game import Game, State
from zero.networks.network import Network
from zero.runtime.devices import Devices
from zero.trainer.algorithms import presets
from zero.trainer.algorithms.learner import Clock, Learner, LearnerState, Metrics
from zero.trainer.algorithms.settings import Common, Discount, Horizon, Weight
from zero.trainer.replay import rollouts
from zero.trainer.replay.rollouts import Rollout
from zero.trainer.selfplay import OpponentPolicy, Transition


class Settings(Common, frozen=True, kw_only=True):
    discount: Discount
    entropy_weight: Weight
    n_step: Horizon = 8
    value_weight: Weight = 1.0


@final
class A2C(Learner):
    Settings = Settings
    sized_by: ClassVar = Learner.sized_by | {"buffer": ("n_step",), "update": ("parallel_games", "n_step")}

    @staticmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        settings = presets.without_search(game, devices)
        games = max(devices.count, settings["parallel_games"] // 4)  # it updates once a rollout, so they are small
        return settings | {"parallel_games": games, "entropy_weight": 0.005 if game.on_host else 0.1}

    @property
    def moves_per_step(self) -> int:
        return self.settings.n_step

    @property
    def updates_per_step(self) -> float:
        return 1

    def empty_buffer(self, network: Network, games: State, key: Array) -> Rollout:
        return rollouts.empty(self.game, self.settings.parallel_games, self.settings.n_step)

    def act(
        self, state: LearnerState, opponents: list[OpponentPolicy], key: Array, clock: Clock
    ) -> tuple[LearnerState, Transition]:
        games, played, last_values = rollouts.roll_out(
            self.game, state.network, state.games, opponents, key, self.settings.n_step, self.dtype
        )
        rollout = rollouts.with_advantages(played, last_values, self.settings.discount, td_lambda=1)
        return state._replace(games=games, buffer=rollout), played

    def loss(
        self, network: Network, auxiliary: None, rollout: Rollout, key: Array, clock: Clock
    ) -> tuple[Array, Metrics]:
        settings, batch = self.settings, rollouts.flattened(rollout)
        log_prob, entropy, value_loss = rollouts.evaluate_actions(self.game, network, batch, self.dtype)
        policy_loss = -rollouts.masked_mean(log_prob * batch.advantage, batch.mask)
        total = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
        return total, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}
