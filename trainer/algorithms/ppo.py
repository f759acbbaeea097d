"""Proximal policy optimisation (Schulman et al., 2017), against itself and a bank of its earlier checkpoints."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, final

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from msgspec import Meta

from zero.games.game import State
from zero.networks.network import Network
from zero.players.player import Choice
from zero.search.gumbel import PolicyOutput
from zero.trainer.algorithms.learner import Counters, Learner, LearnerState, Metrics, ModelFree
from zero.trainer.algorithms.settings import Common, Count, Discount, Horizon, Reuse, Share, Weight
from zero.trainer.replay import rollouts
from zero.trainer.replay.rollouts import Rollout
from zero.trainer.selfplay import OpponentPolicy, Transition

_MOST_STEPS = 2**31 - 1


class Settings(Common, frozen=True, kw_only=True):
    discount: Discount
    batch_size: Count
    entropy_weight: Weight
    rollout_moves: Horizon = 32
    reuse: Reuse = 2.0
    value_lambda: Share = 0.9
    clip: Annotated[float, Meta(gt=0, le=10)] = 0.2
    value_weight: Weight = 1.0
    bank_size: Annotated[int, Meta(ge=1, le=64)] = 6
    bank_share: Share = 0.25
    own_moves_only: bool = False


@final
class PPO(ModelFree):
    """`auxiliary` is the bank: a network whose arrays start with [bank_size], the newest first."""

    Settings = Settings
    sized_by: ClassVar = Learner.sized_by | {"buffer": ("rollout_moves",)}

    @property
    def moves_per_step(self) -> int:
        return self.settings.rollout_moves

    def empty_buffer(self, network: Network, games: State, key: Array) -> Rollout:
        return rollouts.empty(self.game, self.settings.parallel_games, self.settings.rollout_moves)

    def init_auxiliary(self, network: Network) -> Network | None:
        if self.game.seats == 1:
            return None
        return jax.tree.map(lambda x: jnp.stack([x] * self.settings.bank_size), network)

    def play(
        self, state: LearnerState, opponents: list[OpponentPolicy], key: Array, counters: Counters
    ) -> tuple[LearnerState, Transition]:
        settings, (key, bank_key), bank = self.settings, jax.random.split(key), state.auxiliary
        if bank is not None:
            bank = self._updated_bank(bank, state.network, counters.step)
            free = len(state.games.seat) - sum(each.slots for each in opponents)
            if slots := round(settings.bank_share * free):
                opponents = [*opponents, self._bank_opponent(bank, bank_key, slots)]
        moves = settings.rollout_moves
        games, played = rollouts.roll_out(self.game, state.network, state.games, opponents, key, moves, self.dtype)
        return state._replace(games=games, auxiliary=bank), played

    def store(self, state: LearnerState, played: Transition, counters: Counters) -> LearnerState:
        played = rollouts.ending_on_own_moves(played) if self.settings.own_moves_only else played
        last_values = rollouts.values_by_seat(self.game, state.network, state.games, self.dtype)
        rollout = rollouts.with_advantages(played, last_values, self.settings.discount, self.settings.value_lambda)
        return state._replace(buffer=rollout)

    def choose(self, network: Network, games: State, key: Array, counters: Counters) -> tuple[PolicyOutput, None]:
        return rollouts.sample_move(self.game, network, games, key, self.dtype), None

    def _updated_bank(self, bank: Network, network: Network, step: Array) -> Network:
        """By the step count, and not when the loop saves: which checkpoints a run makes must not change it."""
        steps_each = max(1, self.settings.moves_per_iteration / self.settings.rollout_moves)
        steps = [math.ceil(each * steps_each) for each in _bank_iterations(int(_MOST_STEPS / steps_each))]
        due = (step == np.array(steps, np.int32)).any()
        return jax.tree.map(lambda old, new: jnp.where(due, jnp.concatenate([new[None], old[:-1]]), old), bank, network)

    def _bank_opponent(self, bank: Network, key: Array, slots: int) -> OpponentPolicy:
        """One member for each rollout and device."""
        number = jax.random.randint(key, (), 0, self.settings.bank_size)
        member = jax.tree.map(lambda x: x[number], bank)

        def choose(states: State, key: Array) -> Choice:
            output = rollouts.sample_move(self.game, member, states, key, self.dtype)
            return Choice(output.move, output.values[:, 0], output.policy)

        return OpponentPolicy(choose, slots)

    def loss(
        self, network: Network, bank: Any, rollout: Rollout, key: Array, counters: Counters
    ) -> tuple[Array, Metrics]:
        settings, batch = self.settings, self._batch(rollouts.flattened(rollout), counters)
        log_prob, entropy, value_loss = rollouts.evaluate_actions(self.game, network, batch, self.dtype)
        ratio = jnp.exp(batch.mask * (log_prob - batch.log_prob))
        clipped = jnp.clip(ratio, 1 - settings.clip, 1 + settings.clip)
        policy_loss = -rollouts.masked_mean(jnp.minimum(ratio * batch.advantage, clipped * batch.advantage), batch.mask)
        total = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
        metrics = {"entropy": entropy, "clipped_share": rollouts.masked_mean(ratio != clipped, batch.mask)}
        return total, {"policy_loss": policy_loss, "value_loss": value_loss} | metrics

    def _batch(self, rollout: Rollout, counters: Counters) -> Rollout:
        """Each pass goes through the rollout in a new order."""
        count, size = len(rollout.move), self.batch_size
        number, part = jnp.divmod(counters.update, np.uint32(-(-count // size)))
        order = jax.random.permutation(counters.key(3, number), count)
        rows = order[(part.astype(jnp.int32) * size + jnp.arange(size)) % count]
        return jax.tree.map(lambda x: x[rows], rollout)


def _bank_iterations(last: int) -> Iterator[int]:
    """When the network joins the bank: 1, 2, 4, 8, 12, 18, 27... Stored runs go on by these."""
    iteration = 1
    while iteration <= last:
        yield iteration
        iteration = 2 * iteration if iteration < 8 else iteration * 3 // 2
