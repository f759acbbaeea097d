"""Magnetic mirror descent (Sokota et al., 2023), for games with hidden information.

Plain self-play cycles in such games: each policy is answered by one that exploits it. Here each update instead seeks

    argmax  E[advantage]  -  magnet_weight * KL(policy, magnet)  -  KL(policy, last policy) / step_size

The magnet makes self-play converge, to an equilibrium that is drawn toward the magnet. It follows the policy slowly,
so that this is in the end a Nash equilibrium.

A fading penalty on KL(uniform, policy) keeps every move in play. An entropy bonus would not: its gradient vanishes
with a move's probability, so lines that self-play has dropped would never be learned, and a best response finds those.
"""

from typing import Annotated, Any, ClassVar, NamedTuple, final

import jax
import jax.numpy as jnp
from jax import Array
from msgspec import Meta

from zero.games.game import State
from zero.networks.network import Network, predict, value_error
from zero.search.gumbel import mask_logits
from zero.trainer.algorithms.learner import Counters, Learner, LearnerState, Metrics, Parameters
from zero.trainer.algorithms.settings import Count, Discount, Horizon, OffPolicy, Reuse, Share, Weight
from zero.trainer.replay import delayed, rollouts
from zero.trainer.replay.delayed import DelayedRollout
from zero.trainer.replay.rollouts import masked_mean
from zero.trainer.selfplay import OpponentPolicy, Transition

_LARGEST_RATIO = 2.0  # of importance sampling
_FADING_UPDATES = 200  # after which the pull toward uniform play starts to fall


class Settings(OffPolicy, frozen=True, kw_only=True):
    discount: Discount
    batch_size: Count
    rollout_moves: Horizon = 16
    reuse: Reuse = 1.0
    value_lambda: Share = 0.8
    value_weight: Weight = 1.0
    magnet_weight: Weight = 0.4
    uniform_weight: Weight = 0.1
    step_size: Annotated[float, Meta(gt=0, le=1000)] = 2.0
    average_share: Share = 0.1


class Magnet(NamedTuple):
    network: Network  # a moving average of the weights
    updates: Array


@final
class MMD(Learner):
    """`auxiliary` is the magnet. It is far less noisy than the network that it follows, so checkpoints hold it."""

    Settings = Settings
    sized_by: ClassVar = Learner.sized_by | {"buffer": ("rollout_moves",)}

    @property
    def moves_per_step(self) -> int:
        return self.settings.rollout_moves

    def init_auxiliary(self, network: Network) -> Magnet:
        return Magnet(jax.tree.map(jnp.copy, network), jnp.float32(0))

    def agent(self, state: LearnerState) -> Network:
        return state.auxiliary.network

    def empty_buffer(self, network: Network, games: State, key: Array) -> DelayedRollout:
        return delayed.empty(jax.eval_shape(lambda: self._self_play(network, games, [], key)[1]))

    def play(
        self, state: LearnerState, opponents: list[OpponentPolicy], key: Array, counters: Counters
    ) -> tuple[LearnerState, Transition]:
        games, played = self._self_play(state.network, state.games, opponents, key)
        return state._replace(games=games), played

    def _self_play(
        self, network: Network, games: State, opponents: list[OpponentPolicy], key: Array
    ) -> tuple[State, Transition]:
        return rollouts.roll_out(self.game, network, games, opponents, key, self.moves_per_step, self.dtype)

    def store(self, state: LearnerState, played: Transition, counters: Counters) -> LearnerState:
        settings = self.settings
        return state._replace(buffer=delayed.add(state.buffer, played, settings.discount, settings.value_lambda))

    def with_games_cut(self, buffer: DelayedRollout, step: int) -> DelayedRollout:
        return delayed.cut(buffer)

    def loss(
        self, network: Network, magnet: Magnet, buffer: DelayedRollout, key: Array, counters: Counters
    ) -> tuple[Array, Metrics]:
        settings, batch = self.settings, delayed.minibatch(buffer, self.batch_size, counters.update)
        logits, values, *_ = predict(self.game, network, batch.observation, self.dtype)
        attracting = predict(self.game, magnet.network, batch.observation, self.dtype).logits
        log_policy, log_magnet = (jax.nn.log_softmax(mask_logits(each, batch.legal)) for each in (logits, attracting))
        log_last = jnp.log(batch.policy + 1e-20)

        def divergence(log_other: Array | float) -> Array:
            terms = jnp.exp(log_policy) * jnp.where(batch.legal, log_policy - log_other, 0)
            return masked_mean(terms.sum(axis=1), batch.mask)

        log_ratio = jnp.take_along_axis(log_policy - log_last, batch.move[:, None], axis=1)[:, 0] * batch.mask
        weight = jax.lax.stop_gradient(jnp.minimum(jnp.exp(log_ratio), _LARGEST_RATIO))
        policy_loss = -masked_mean(weight * log_ratio * batch.advantage, batch.mask)
        from_magnet, from_last = divergence(log_magnet), divergence(log_last)
        uniform = jax.nn.softmax(mask_logits(jnp.zeros_like(logits), batch.legal))
        from_uniform = -masked_mean((uniform * jnp.where(batch.legal, log_policy, 0)).sum(axis=1), batch.mask)
        uniform_weight = settings.uniform_weight / jnp.sqrt(1 + magnet.updates / _FADING_UPDATES)
        penalty = settings.magnet_weight * from_magnet + from_last / settings.step_size + uniform_weight * from_uniform
        value_loss = masked_mean(value_error(self.game, values[:, 0], batch.returns), batch.mask)
        total = policy_loss + penalty + settings.value_weight * value_loss
        metrics = {"entropy": -divergence(0), "magnet_divergence": from_magnet}
        return total, {"policy_loss": policy_loss, "value_loss": value_loss} | metrics

    def apply(self, parameters: Parameters, gradients: Any, learning_rate: Array) -> Parameters:
        after, (average, updates) = super().apply(parameters, gradients, learning_rate), parameters.auxiliary
        rate = 1 / (1 + self.settings.average_share * updates)
        average = jax.tree.map(lambda old, new: old + rate * (new - old), average, after.network)
        return after._replace(auxiliary=Magnet(average, updates + 1))
