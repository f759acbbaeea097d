"""Gumbel MuZero: it learns a model of the game, searches in that, and trains it by unrolling along real moves."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, NamedTuple, final

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from msgspec import Meta

from zero.games.batch import is_truncated, take
from zero.games.game import Game, State
from zero.networks.categorical import compress
from zero.networks.muzero import MuZeroNetwork
from zero.networks.network import as_input, cast_to
from zero.search.muzero import search_in_model
from zero.trainer.algorithms.learner import Counters, Learner, LearnerState, Metrics
from zero.trainer.algorithms.settings import Horizon, Searching, Share, Weight
from zero.trainer.replay import buffer, ring
from zero.trainer.replay.buffer import ReplayBuffer
from zero.trainer.selfplay import OpponentPolicy, Transition, play_move, stacked


class Settings(Searching, frozen=True, kw_only=True):
    unroll: Annotated[int, Meta(ge=1, le=32)] = 4
    n_step: Horizon = 10
    value_weight: Weight = 1.0
    priority_exponent: Share = 0.5
    importance_exponent: Share = 1.0
    consistency_weight: Weight = 0.0


class Targets(NamedTuple):
    """For a position and the `unroll` that follow: arrays start with [unroll + 1], and face each one's mover."""

    moves: Array
    policy: Array  # [..., moves]
    values: Array  # [..., seats]
    rewards: Array  # [..., seats], paid by that position's move
    turn: Array  # how many seats on the next mover sits
    known: Array  # false past the newest move, and past a truncation
    live: Array  # known, and the game is not over


def unroll_targets(game: Game, line: Transition, returns: Array, played: Array, key: Array) -> Targets:
    """From a line of stored moves, of which `played` follow the first. Past a game's end any move may be made, and
    pays nothing, since search cannot tell that it has got there."""
    places, last = jnp.arange(len(line.done)), jnp.argmax(line.done)
    ended = line.done[last] & (last <= played) & (places > last)
    live, from_movers_seat = (places <= played) & ~ended, jax.vmap(jnp.roll)
    return Targets(
        moves=jnp.where(live, line.move, jax.random.randint(key, live.shape, 0, game.num_moves)),
        policy=line.policy,
        values=jnp.where(live[:, None], from_movers_seat(returns, -line.seat), 0),
        rewards=jnp.where(live[:, None], from_movers_seat(line.rewards, -line.seat), 0),
        turn=(jnp.roll(line.seat, -1) - line.seat) % game.seats,
        known=live | (ended & ~is_truncated(game, line.capped[last])),
        live=live,
    )


def prioritised_sample(
    stored: ReplayBuffer, key: Array, size: int, usable: Array, exponent: float
) -> tuple[Array, Array, Array]:
    """Slots and columns, drawn by how far the return lay from the search's value; and each one's probability
    relative to a uniform draw. `usable` marks the columns to draw from."""
    errors = jnp.abs(compress(stored.returns) - compress(stored.transitions.values)).sum(axis=-1) * usable[None]
    count = len(errors) * usable.sum()
    # The floor keeps every position in reach, and so bounds the importance weights.
    priority = (errors + 0.1 * errors.sum() / count + 1e-6) ** exponent * usable[None]
    probability = (priority / priority.sum()).ravel()
    drawn = jax.random.choice(key, len(probability), (size,), p=probability)
    return *jnp.divmod(drawn, len(usable)), count * probability[drawn]


def half_gradient(x: Array) -> Array:
    return 0.5 * (x + lax.stop_gradient(x))


@final
class MuZero(Learner):
    Settings = Settings
    searches = learns_rules = True
    sized_by: ClassVar = Learner.sized_by | {"act": ("parallel_games", "sims")}

    @staticmethod
    def why_unsuitable(game: Game) -> str | None:
        return "its search assumes that every seat sees the whole position" if game.hidden_information else None

    def empty_buffer(self, network: Any, games: State, key: Array) -> ReplayBuffer:
        _, move = jax.eval_shape(partial(self._self_play, sims=1), network, games, key)
        return buffer.empty(move, self.settings.replay_size, 1 + max(self.settings.unroll, self.settings.n_step))

    def play(
        self, state: LearnerState, opponents: list[OpponentPolicy], key: Array, counters: Counters
    ) -> tuple[LearnerState, Transition]:
        games, move = self._self_play(state.network, state.games, key, self.settings.sims, opponents)
        return state._replace(games=games), stacked(move)

    def store(self, state: LearnerState, played: Transition, counters: Counters) -> LearnerState:
        stored = buffer.add(self.game, state.buffer, take(played, 0), counters.step, 1, self.settings.n_step)
        return state._replace(buffer=stored)

    def with_games_cut(self, buffer: ReplayBuffer, step: int) -> ReplayBuffer:
        return buffer.cut(step)

    def _self_play(
        self, model: Any, games: State, key: Array, sims: int, opponents: Sequence[OpponentPolicy] = ()
    ) -> tuple[State, Transition]:
        settings, model = self.settings, cast_to(self.dtype, model)
        policy = partial(search_in_model, self.game, model, sims=sims, noise=1.0, value_scale=settings.value_scale)
        games, move = play_move(self.game, policy, games, key, settings.random_share(games), opponents)
        return games, move._replace(candidates=None)

    def loss(
        self, model: Any, auxiliary: None, stored: ReplayBuffer, key: Array, counters: Counters
    ) -> tuple[Array, Metrics]:
        game, settings, (draw_key, symmetry_key, moves_key) = self.game, self.settings, jax.random.split(key, 3)
        size, length = self.batch_size, stored.moves_to_end.shape[1]
        ages = (counters.step - jnp.arange(length)) % length
        usable = ages < ring.window(game, stored.transitions, counters.step, settings.window)
        slot, column, probability = prioritised_sample(stored, draw_key, size, usable, settings.priority_exponent)
        slot, columns = slot[:, None], (column[:, None] + jnp.arange(settings.unroll + 1)[None]) % length
        symmetry = jax.random.randint(symmetry_key, (size, 1), 0, len(game.symmetries.cells))
        lines, keys = ring.read(game, stored.transitions, slot, columns, symmetry), jax.random.split(moves_key, size)
        targets = jax.vmap(partial(unroll_targets, game))(lines, stored.returns[slot, columns], ages[column], keys)
        seen = ring.read(game, stored.transitions, slot[:, 0], column, symmetry[:, 0]).observation  # the first alone

        later = as_input(game, lines.observation[:, 1:], self.dtype) if settings.consistency_weight else None
        unrolled = partial(self._unroll, cast_to(self.dtype, model))
        each = jax.vmap(unrolled)(as_input(game, seen, self.dtype), targets, later)
        importance = jnp.where(probability > 0, probability, jnp.inf) ** -settings.importance_exponent
        losses = {name: (importance * loss).mean() for name, loss in each.items()}
        total = sum(losses.values()) + (settings.value_weight - 1) * losses["value_loss"]
        if settings.consistency_weight:
            total += (settings.consistency_weight - 1) * losses["consistency_loss"]
        return total, losses

    def _unroll(
        self, model: MuZeroNetwork, observation: Array, targets: Targets, later: Array | None
    ) -> dict[str, Array]:
        """One position's losses. Its unrolled steps together weigh as much as the real one. `later` are the
        observations that follow, whose hidden states the dynamics learn to predict (Ye et al., 2021)."""
        hidden, rewards, turns = [model.represent(observation)], list[Array](), list[Array]()
        for move in targets.moves[:-1]:
            after = model.dynamics(half_gradient(hidden[-1]) if rewards else hidden[-1], move)
            hidden, rewards, turns = [*hidden, after.hidden], [*rewards, after.rewards], [*turns, after.turn]
        logits, values = jax.vmap(model.prediction_logits)(jnp.stack(hidden))

        def error(logits: Array, returns: Array) -> Array:
            return optax.softmax_cross_entropy(logits, model.support.encode(returns)).mean(axis=1)

        share = jnp.array([1, *[1 / len(rewards)] * len(rewards)])
        turn_errors = optax.softmax_cross_entropy_with_integer_labels(jnp.stack(turns), targets.turn[:-1])
        losses = {
            # Not masked: below the root, only the policy can keep search from moves that are illegal.
            "policy_loss": (share * targets.live) @ optax.softmax_cross_entropy(logits, targets.policy),
            "value_loss": (share * targets.known) @ error(values, targets.values),
            "reward_loss": (share[1:] * targets.known[:-1]) @ error(jnp.stack(rewards), targets.rewards[:-1]),
            "turn_loss": (share[1:] * targets.live[1:]) @ turn_errors,
        }
        if later is not None:
            gaps = jnp.stack(hidden[1:]) - lax.stop_gradient(jax.vmap(model.represent)(later))
            errors = jnp.square(gaps.astype(jnp.float32)).mean(axis=1)
            losses["consistency_loss"] = (share[1:] * targets.live[1:]) @ errors
        return losses
