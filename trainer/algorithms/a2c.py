"""Advantage actor-critic (Mnih et al., 2016): one update from each short rollout.

In A2C all games step together. In A3C each worker has games of its own, and its gradients are applied as they arrive.
"""

from typing import Any, ClassVar, final

from jax import Array

from zero.games.game import Game, State
from zero.networks.network import Network
from zero.runtime.devices import Devices
from zero.search.gumbel import PolicyOutput
from zero.trainer.algorithms import presets
from zero.trainer.algorithms.learner import Clock, Learner, LearnerState, Metrics, ModelFree
from zero.trainer.algorithms.settings import Common, Discount, Horizon, Size, Weight
from zero.trainer.replay import rollouts
from zero.trainer.replay.rollouts import Rollout
from zero.trainer.selfplay import OpponentPolicy, Transition


class Settings(Common, frozen=True, kw_only=True):
    discount: Discount
    entropy_weight: Weight
    n_step: Horizon = 8
    value_weight: Weight = 1.0
    own_moves_only: bool = False


class AsynchronousSettings(Settings, frozen=True, kw_only=True):
    staleness_limit: Size = 32


class ActorCritic(ModelFree):
    sized_by: ClassVar = Learner.sized_by | {"buffer": ("n_step",), "update": ("parallel_games", "n_step")}

    @property
    def moves_per_step(self) -> int:
        return self.settings.n_step

    @property
    def updates_per_step(self) -> float:
        return 1

    def empty_buffer(self, network: Network, games: State, key: Array) -> Rollout:
        return rollouts.empty(self.game, self.settings.parallel_games, self.settings.n_step)

    def play(
        self, state: LearnerState, opponents: list[OpponentPolicy], key: Array, clock: Clock
    ) -> tuple[LearnerState, Transition]:
        games, played = rollouts.roll_out(
            self.game, state.network, state.games, opponents, key, self.settings.n_step, self.dtype
        )
        return state._replace(games=games), played

    def store(self, state: LearnerState, played: Transition, clock: Clock) -> LearnerState:
        played = rollouts.ending_on_own_moves(played) if self.settings.own_moves_only else played
        last_values = rollouts.values_by_seat(self.game, state.network, state.games, self.dtype)
        return state._replace(buffer=rollouts.with_advantages(played, last_values, self.settings.discount, td_lambda=1))

    def choose(self, network: Network, games: State, key: Array, clock: Clock) -> tuple[PolicyOutput, None]:
        return rollouts.sample_move(self.game, network, games, key, self.dtype), None

    def loss(
        self, network: Network, auxiliary: None, rollout: Rollout, key: Array, clock: Clock
    ) -> tuple[Array, Metrics]:
        settings, batch = self.settings, rollouts.flattened(rollout)
        log_prob, entropy, value_loss = rollouts.evaluate_actions(self.game, network, batch, self.dtype)
        policy_loss = -rollouts.masked_mean(log_prob * batch.advantage, batch.mask)
        total = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
        return total, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}


@final
class A2C(ActorCritic):
    Settings = Settings

    @staticmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        settings = presets.without_search(game, devices)
        games = max(devices.count, settings["parallel_games"] // 4)  # it updates once a rollout, so they are small
        settings |= {"parallel_games": games, "entropy_weight": 0.005 if game.on_host else 0.1}
        if presets.is_control_task(game):
            # A mistake can take a hundred moves to show. Short returns leave that to a critic, which lags behind the
            # policy, and the policy then swings between solving the task and failing.
            settings |= {"n_step": 64, "parallel_games": max(devices.count, games // 2), "learning_rate": 0.0015}
        return settings


@final
class A3C(ActorCritic):
    Settings = AsynchronousSettings
    asynchronous = True

    @staticmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        """Each gradient costs a round trip, so it comes from more games than A2C's."""
        settings = A2C.preset(game, devices, seconds)
        return settings | {"parallel_games": settings["parallel_games"] * (2 if game.on_host else 8)}
