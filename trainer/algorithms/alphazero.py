"""Gumbel AlphaZero (Silver et al., 2018; Danihelka et al., 2022).

In self-play, search improves on the network's policy. The network then learns to predict that improved policy, the
game's return and, where it has outputs for them, the ownership of each cell, the next move's policy (Wu, 2019), a
softer policy and the next legal moves. Those give it more to learn from each position.
"""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, NamedTuple, final

import jax
import jax.numpy as jnp
import optax
from jax import Array
from msgspec import Meta

from zero.games.batch import take
from zero.games.game import Game, State
from zero.networks.network import Network, cast_to, evaluate, predict, squashed
from zero.recipes.encoders.general import GeneralEncoder
from zero.search.gumbel import PolicyOutput, mask_logits, search
from zero.trainer.algorithms import growth
from zero.trainer.algorithms.learner import Counters, Learner, LearnerState, Metrics, Parameters
from zero.trainer.algorithms.material import with_material
from zero.trainer.algorithms.score_utility import search_for_score
from zero.trainer.algorithms.settings import Share, Weight
from zero.trainer.replay import buffer, ring
from zero.trainer.replay.buffer import ReplayBuffer
from zero.trainer.selfplay import OpponentPolicy, Transition, play_move, stacked

_LONGEST_TO_REPLAY = 200  # plies
_SHARE_OF_UPDATES = 0.02  # a young network changes fast, and a longer average would lag behind it
_SOFT_EXPONENT = 0.3  # the policy to this power says which of the unlikely moves are the better ones


class Settings(growth.Growing, frozen=True, kw_only=True):
    value_lambda: Share = 0.95
    value_weight: Weight = 1.0
    owner_weight: Weight = 3.0
    next_policy_weight: Weight = 0.0
    soft_policy_weight: Weight = 0.0
    margin: Weight = 0.0
    uncertainty_exponent: Share = 0.0
    surprise_share: Share = 0.0
    next_legal_weight: Weight = 0.0
    material_share: Share = 0.0
    resign_threshold: Share = 1.0
    score_utility: Annotated[float, Meta(ge=0, le=0.9)] = 0.0
    average_updates: Annotated[int, Meta(ge=0, le=2**20)] = 0
    checkpoint_average: Share = 0.0


class Iterate(NamedTuple):
    """The weights that the optimiser moves. At a high learning rate they jump about a good point, and their moving
    average (Polyak and Juditsky, 1992) lies much closer to it. So the average plays.

    A longer average is stronger still, but self-play with it would lag behind what is learned. It is for checkpoints,
    and stands in for the fall of the learning rate that a run stopped there would have had."""

    network: Network
    updates: Array  # since the averages began
    long_average: Network | None = None


@final
class AlphaZero(Learner):
    """With weight averaging, `network` is the average, and `auxiliary` the `Iterate` that it follows."""

    Settings = Settings
    searches = True
    sized_by: ClassVar = Learner.sized_by | {"act": ("parallel_games", "sims")}

    @staticmethod
    def why_unsuitable(game: Game) -> str | None:
        if game.hidden_information:
            return "its search would see what is hidden from the player"
        if not game.copyable and game.max_plies > _LONGEST_TO_REPLAY:
            return "its positions cannot be copied, so search would replay a long game for each simulation"
        return None

    def empty_buffer(self, network: Network, games: State, key: Array) -> ReplayBuffer:
        def prior(states: State, _: Array) -> PolicyOutput:  # it has search's shapes, and is far quicker to trace
            found = evaluate(self.game, network, states)
            return self.with_surprise(
                PolicyOutput(states.seat, found.logits, found.values, found.owners, logits=found.logits)
            )

        _, move = jax.eval_shape(lambda: play_move(self.game, prior, games, key))
        return buffer.empty(move, self.settings.replay_size)

    def init_auxiliary(self, network: Network) -> Iterate | None:
        if not self.settings.average_updates:
            return None
        copy = partial(jax.tree.map, jnp.copy, network)
        return Iterate(copy(), jnp.int32(0), copy() if self.settings.checkpoint_average else None)

    def agent(self, state: LearnerState) -> Network:
        return (state.auxiliary and state.auxiliary.long_average) or state.network

    def play(
        self, state: LearnerState, opponents: list[OpponentPolicy], key: Array, counters: Counters
    ) -> tuple[LearnerState, Transition]:
        games, move = self._self_play(state.network, state.games, key, opponents)
        return state._replace(games=games), stacked(self.with_material(move, counters))

    def store(self, state: LearnerState, played: Transition, counters: Counters) -> LearnerState:
        stored = buffer.add(self.game, state.buffer, take(played, 0), counters.step, self.settings.value_lambda)
        return state._replace(buffer=stored)

    def with_games_cut(self, buffer: ReplayBuffer, step: int) -> ReplayBuffer:
        return buffer.cut(step)

    def _self_play(
        self, network: Network, games: State, key: Array, opponents: Sequence[OpponentPolicy]
    ) -> tuple[State, Transition]:
        game, settings, sims, value_scale = self.game, self.settings, self.settings.sims, self.settings.value_scale
        network = cast_to(self.dtype, network)  # once, and not in each simulation

        def policy(states: State, key: Array) -> PolicyOutput:
            evaluator = partial(evaluate, game, network, dtype=self.dtype)
            searching = partial(search, game, states=states, key=key, sims=sims, noise=1.0, value_scale=value_scale)
            return self.with_surprise(search_for_score(game, searching, evaluator, settings.score_utility))

        candidates, random_share = jax.vmap(game.candidates)(games), settings.random_share(games)
        return play_move(game, policy, games, key, random_share, opponents, candidates, settings.resign_threshold)

    def with_surprise(self, found: PolicyOutput) -> PolicyOutput:
        if not self.settings.surprise_share or found.logits is None:
            return found
        log_prior = jax.nn.log_softmax(found.logits).clip(min=-20)
        return found._replace(surprise=optax.losses.kl_divergence(log_prior, found.policy))

    def with_material(self, move: Transition, counters: Counters) -> Transition:
        positions = counters.step.astype(float) * self.settings.parallel_games
        return with_material(self.game, move, self.settings.material_share, positions, counters.progress)

    def gradients(
        self, parameters: Parameters, buffer: ReplayBuffer, key: Array, counters: Counters
    ) -> tuple[Any, Metrics]:
        return super().gradients(_optimised(parameters), buffer, key, counters)

    def apply(self, parameters: Parameters, gradients: Any, learning_rate: Array) -> Parameters:
        moved = super().apply(_optimised(parameters), gradients, learning_rate)
        if parameters.auxiliary is None:
            return moved
        settings, (_, updates, long_average) = self.settings, parameters.auxiliary
        age = (updates + 1).astype(jnp.float32)
        horizon = jnp.clip(_SHARE_OF_UPDATES * age, 1, settings.average_updates)
        average = optax.incremental_update(moved.network, parameters.network, 1 / horizon)
        if long_average:  # as the rate falls, there is less noise to average away
            horizon = jnp.maximum(horizon, settings.checkpoint_average * age * learning_rate / settings.learning_rate)
            long_average = optax.incremental_update(moved.network, long_average, 1 / horizon)
        return Parameters(average, moved.optimiser, Iterate(moved.network, updates + 1, long_average))

    def loss(
        self, network: Network, auxiliary: None, stored: ReplayBuffer, key: Array, counters: Counters
    ) -> tuple[Array, Metrics]:
        game, settings = self.game, self.settings
        window = ring.window(game, stored.transitions, counters.step, settings.window)
        weighting = settings.uncertainty_exponent, settings.surprise_share
        batch = buffer.sample(game, stored, key, self.batch_size, counters.step, window, *weighting)
        logits, values, owners, next_legal, extra = predict(game, network, batch.observation, self.dtype)
        # Masked by the rules alone, so that the network itself learns what `Game.candidates` rules out. Those moves
        # get a head start to overcome, so that it also holds in positions unlike any in self-play.
        logits += jnp.where(batch.candidates, 0.0, settings.margin)
        losses = {
            "policy_loss": optax.softmax_cross_entropy(mask_logits(logits, batch.legal), batch.policy).mean(),
            "value_loss": jnp.square(squashed(game, values) - squashed(game, batch.values)).mean(),
        }
        total = losses["policy_loss"] + settings.value_weight * losses["value_loss"]
        if owners is not None and batch.owners is not None:
            losses["owner_loss"] = optax.sigmoid_binary_cross_entropy(owners, batch.owners).mean()
            total += settings.owner_weight * losses["owner_loss"]
        if next_legal is not None and isinstance(game.encoder, GeneralEncoder):
            target = jax.vmap(game.encoder.legal_cells)(batch.next_observation, batch.turn_passed)
            errors = optax.sigmoid_binary_cross_entropy(next_legal, target).mean(axis=(1, 2))
            losses["next_legal_loss"] = jnp.where(batch.has_next, errors, 0).mean()
            total += settings.next_legal_weight * losses["next_legal_loss"]
        if extra is not None:
            losses |= extra_policy_losses(extra, batch)
            total += settings.next_policy_weight * losses["next_policy_loss"]
            total += settings.soft_policy_weight * losses["soft_policy_loss"]
        return total, losses


def extra_policy_losses(logits: Array, batch: buffer.Batch) -> Metrics:
    """The logits are only of the moves that are cells or columns, which come first."""
    policy, next_policy, legal = (each[:, : logits.shape[2]] for each in (batch.policy, batch.next_policy, batch.legal))
    soft = jnp.where(legal, (policy + 1e-7) ** _SOFT_EXPONENT, 0)
    soft /= soft.sum(axis=1, keepdims=True) + 1e-9
    return {
        "next_policy_loss": jnp.where(batch.has_next, optax.softmax_cross_entropy(logits[:, 0], next_policy), 0).mean(),
        "soft_policy_loss": optax.softmax_cross_entropy(mask_logits(logits[:, 1], legal), soft).mean(),
    }


def _optimised(parameters: Parameters) -> Parameters:
    iterate = parameters.auxiliary
    return parameters if iterate is None else Parameters(iterate.network, parameters.optimiser, None)
