"""Advantage actor-critic (Mnih et al., 2016): one update from each short rollout.

In A2C all games step together. In A3C each worker has games of its own, and its gradients are applied as they arrive.
"""

from typing import ClassVar, final

from jax import Array

from zero.games.game import State
from zero.networks.network import Network
from zero.search.gumbel import PolicyOutput
from zero.trainer.algorithms.learner import Counters, Learner, LearnerState, Metrics, ModelFree
from zero.trainer.algorithms.settings import Common, Count, Discount, Horizon, Weight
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
    staleness_limit: Count = 32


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
        self, state: LearnerState, opponents: list[OpponentPolicy], key: Array, counters: Counters
    ) -> tuple[LearnerState, Transition]:
        moves = self.settings.n_step
        games, played = rollouts.roll_out(self.game, state.network, state.games, opponents, key, moves, self.dtype)
        return state._replace(games=games), played

    def store(self, state: LearnerState, played: Transition, counters: Counters) -> LearnerState:
        played = rollouts.ending_on_own_moves(played) if self.settings.own_moves_only else played
        last_values = rollouts.values_by_seat(self.game, state.network, state.games, self.dtype)
        return state._replace(buffer=rollouts.with_advantages(played, last_values, self.settings.discount, td_lambda=1))

    def choose(self, network: Network, games: State, key: Array, counters: Counters) -> tuple[PolicyOutput, None]:
        return rollouts.sample_move(self.game, network, games, key, self.dtype), None

    def loss(
        self, network: Network, auxiliary: None, rollout: Rollout, key: Array, counters: Counters
    ) -> tuple[Array, Metrics]:
        settings, batch = self.settings, rollouts.flattened(rollout)
        log_prob, entropy, value_loss = rollouts.evaluate_actions(self.game, network, batch, self.dtype)
        policy_loss = -rollouts.masked_mean(log_prob * batch.advantage, batch.mask)
        total = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
        return total, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}


@final
class A2C(ActorCritic):
    Settings = Settings


@final
class A3C(ActorCritic):
    Settings = AsynchronousSettings
    asynchronous = True
