"""Proximal policy optimisation (Schulman et al., 2017), against itself and a bank of its earlier checkpoints."""

import math
from typing import Annotated, Any, ClassVar, final

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from msgspec import Meta

from zero.agents.networks import Network
from zero.agents.players import Choice
from zero.devices import Devices, own_key
from zero.games.game import Game, State
from zero.trainer import presets, rollouts
from zero.trainer.algorithms.algorithm import Algorithm, Clock, LearnerState
from zero.trainer.algorithms.settings import Common, Discount, Reach, Reuse, Share, Size, Weight
from zero.trainer.cadence import checkpoints_up_to
from zero.trainer.rollouts import Rollout
from zero.trainer.selfplay import Move, Rival

_MOST_STEPS = 2**31 - 1


class Settings(Common, frozen=True, kw_only=True):
    discount: Discount
    batch_size: Size
    entropy_weight: Weight
    rollout_moves: Reach = 32
    reuse: Reuse = 2.0
    value_lambda: Share = 0.9
    clip: Annotated[float, Meta(gt=0, le=10)] = 0.2
    value_weight: Weight = 1.0
    bank_size: Annotated[int, Meta(ge=1, le=64)] = 6
    bank_share: Share = 0.25


@final
class PPO(Algorithm):
    """`earlier` is the bank: a network whose arrays start with [bank_size], the newest first."""

    Settings = Settings
    sized_by: ClassVar = Algorithm.sized_by | {"replay": "rollout_moves"}

    @staticmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        settings = presets.without_search(game, devices.platform, devices.count)
        entropy_weight = 0.02 if game.on_host else 0.1
        return settings | {"batch_size": 4 * settings["parallel_games"], "entropy_weight": entropy_weight}

    @property
    def moves_per_step(self) -> int:
        return self.settings.rollout_moves

    def empty_replay(self, network: Network, games: State, key: Array) -> Rollout:
        return rollouts.empty(self.game, self.settings.parallel_games, self.settings.rollout_moves)

    def first_earlier(self, network: Network) -> Network | None:
        if self.game.seats == 1:
            return None
        return jax.tree.map(lambda x: jnp.stack([x] * self.settings.bank_size), network)

    def play(self, state: LearnerState, rivals: list[Rival], key: Array, clock: Clock) -> tuple[LearnerState, Move]:
        settings, (key, bank_key), bank = self.settings, jax.random.split(key), state.earlier
        if bank is not None:
            bank = self._deposit(bank, state.network, clock.step)
            free = len(state.games.seat) - sum(each.slots for each in rivals)
            if slots := round(settings.bank_share * free):
                rivals = [*rivals, self._withdraw(bank, bank_key, slots)]
        games, played, last_values = rollouts.roll_out(
            self.game, state.network, state.games, rivals, key, settings.rollout_moves, self.dtype
        )
        rollout = rollouts.judged(played, last_values, settings.discount, settings.value_lambda)
        return state._replace(games=games, replay=rollout, earlier=bank), played

    def _deposit(self, bank: Network, network: Network, step: Array) -> Network:
        """By the step count, and not when the loop saves: a checkpoint that a signal adds must not change the run."""
        steps_each = max(1, self.settings.moves_per_iteration / self.settings.rollout_moves)
        steps = [math.ceil(each * steps_each) for each in checkpoints_up_to(int(_MOST_STEPS / steps_each))]
        due = (step == np.array(steps, np.int32)).any()
        return jax.tree.map(lambda old, new: jnp.where(due, jnp.concatenate([new[None], old[:-1]]), old), bank, network)

    def _withdraw(self, bank: Network, key: Array, slots: int) -> Rival:
        """One member for each rollout and device."""
        number = jax.random.randint(key, (), 0, self.settings.bank_size)
        member = jax.tree.map(lambda x: x[number], bank)

        def choose(states: State, key: Array) -> Choice:
            found = rollouts.sample_move(self.game, member, states, key, self.dtype)
            return Choice(found.move, found.values[:, 0], found.policy)

        return Rival(choose, slots)

    def loss(self, network: Network, bank: Any, rollout: Rollout, key: Array, clock: Clock) -> tuple[Array, dict]:
        settings, batch = self.settings, self._batch(rollouts.flattened(rollout), clock)
        log_chance, entropy, value_loss = rollouts.appraise(self.game, network, batch, self.dtype)
        ratio = jnp.exp(batch.counts * (log_chance - batch.log_chance))
        clipped = jnp.clip(ratio, 1 - settings.clip, 1 + settings.clip)
        policy_loss = -rollouts.mean(jnp.minimum(ratio * batch.advantage, clipped * batch.advantage), batch.counts)
        total = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
        figures = {"entropy": entropy, "clipped_share": rollouts.mean(ratio != clipped, batch.counts)}
        return total, {"policy_loss": policy_loss, "value_loss": value_loss} | figures

    def _batch(self, rollout: Rollout, clock: Clock) -> Rollout:
        """Each pass goes through the rollout in a new order."""
        count, size = len(rollout.move), self.settings.batch_size // self.devices.count
        number, part = jnp.divmod(clock.update, np.uint32(-(-count // size)))
        order = jax.random.permutation(own_key(clock.key(3, number)), count)
        rows = order[(part.astype(jnp.int32) * size + jnp.arange(size)) % count]
        return jax.tree.map(lambda x: x[rows], rollout)
