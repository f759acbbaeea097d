"""Double Q-learning (van Hasselt et al., 2016) with n-step returns, a target network and replay.

Q is in the duelling form (Wang et al., 2016): the network's value, less how far a move's logit lies below the best
legal one. So any network will do, its favourite move is the greedy one, and its value is that move's.
"""

from functools import partial
from typing import Literal, NamedTuple, final

import jax
import jax.numpy as jnp
from jax import Array, lax

from zero.games.batch import is_truncated, take
from zero.games.game import Game, State
from zero.networks.network import Network, evaluate, predict, return_unit, value_error
from zero.search.gumbel import PolicyOutput, mask_logits
from zero.trainer.algorithms.learner import Counters, LearnerState, Metrics, ModelFree
from zero.trainer.algorithms.settings import Count, Discount, Horizon, OffPolicy, ReplaySize, Reuse, Share
from zero.trainer.replay import ring
from zero.trainer.selfplay import OpponentPolicy, Transition, play_move, stacked

_LOGIT = 0.2  # what one is worth, in units of return
_SPARE_MOVES = 8  # to wait for the mover's next turn, when others take extra ones


class Settings(OffPolicy, frozen=True, kw_only=True):
    discount: Discount
    batch_size: Count
    replay_size: ReplaySize
    reuse: Reuse = 2.0
    n_step: Horizon = 5
    target_moves: Count = 32
    exploration: Literal["actors", "schedule"] = "actors"
    epsilon_high: Share = 0.5
    epsilon_low: Share = 0.02
    epsilon_span: Share = 0.3
    own_moves_only: bool = False


class NStepReturn(NamedTuple):
    """An n-step return, but for the value that ends it."""

    rewards: Array  # [seats], discounted
    moves: Array  # until the position whose value stands in for the rest
    weight: Array  # of that value; 0 if the game ends before it


def n_step_return(game: Game, line: Transition, known: Array, n_step: int, discount: float) -> NStepReturn:
    """For the first of a line of moves, of which `known` more have been played.

    The return stops at a turn of the same seat, since another's view may lack what the mover knows: the first that is
    `n_step` moves on. It stops sooner at a random move, which is not what the greedy policy would have done.
    """
    later = jnp.arange(len(line.seat))
    own = line.seat == line.seat[0]
    stops = (own & (later >= n_step)) | (line.bootstrap & (own | (not game.hidden_information)))
    moves = 1 + jnp.argmax((stops | (later >= known) | (later == later[-1]))[1:])
    ends = line.done & (later < moves)
    counted = (later < moves) & (jnp.cumsum(ends) - ends == 0)
    rewards = jnp.where(counted, discount ** later.astype(jnp.float32), 0) @ line.rewards
    return NStepReturn(rewards, moves, jnp.where(ends.any(), 0, discount ** moves.astype(jnp.float32)))


def _bare(move: Transition) -> Transition:
    return move._replace(policy=None, values=None, candidates=None)


@final
class DQN(ModelFree):
    """`auxiliary` is the target network."""

    Settings = Settings
    has_policy = False

    @property
    def _line_length(self) -> int:
        return self.settings.n_step + 1 + (self.game.seats > 1) * (self.game.seats + _SPARE_MOVES)

    def empty_buffer(self, network: Network, games: State, key: Array) -> Transition:
        _, move = jax.eval_shape(partial(self._epsilon_greedy, epsilon=None, opponents=[]), network, games, key)
        return ring.empty(move, self.settings.replay_size, self._line_length, self.settings.own_moves_only)

    def init_auxiliary(self, network: Network) -> Network:
        return jax.tree.map(jnp.copy, network)

    def play(
        self, state: LearnerState, opponents: list[OpponentPolicy], key: Array, counters: Counters
    ) -> tuple[LearnerState, Transition]:
        epsilon = self.epsilon(len(state.games.seat), counters)
        games, move = self._epsilon_greedy(state.network, state.games, key, epsilon, opponents)
        return state._replace(games=games), stacked(move)

    def store(self, state: LearnerState, played: Transition, counters: Counters) -> LearnerState:
        due = counters.step % self.settings.target_moves == 0
        target = jax.tree.map(partial(jnp.where, due), state.network, state.auxiliary)
        return state._replace(buffer=ring.write(state.buffer, _bare(take(played, 0)), counters.step), auxiliary=target)

    def with_games_cut(self, buffer: Transition, step: int) -> Transition:
        return ring.cut(buffer, step)

    def choose(self, network: Network, games: State, key: Array, counters: Counters) -> tuple[PolicyOutput, Array]:
        return self._greedy(network, games, key), self.epsilon(len(games.seat), counters)

    def epsilon(self, slots: int, counters: Counters) -> Array:
        """Each slot's probability of a random move."""
        high, low = self.settings.epsilon_high, self.settings.epsilon_low
        if self.settings.exploration == "schedule":
            left = jnp.clip(1 - counters.progress / (self.settings.epsilon_span + 1e-9), 0)
            return jnp.full(slots, low + (high - low) * left)
        # Evenly in the logarithm, as in Ape-X (Horgan et al., 2018), but shuffled: each opponent has a run of slots.
        numbers = counters.actor * slots + jnp.arange(slots)
        place = (numbers * 0.618034) % 1
        if counters.workers is not None:  # each has its own part of the range
            place = (counters.actor + place) / counters.workers
        return high ** (1 - place) * low**place

    def _epsilon_greedy(
        self, network: Network, games: State, key: Array, epsilon: Array | None, opponents: list[OpponentPolicy]
    ) -> tuple[State, Transition]:
        games, move = play_move(self.game, partial(self._greedy, network), games, key, epsilon, opponents)
        return games, _bare(move)

    def _greedy(self, network: Network, games: State, key: Array) -> PolicyOutput:
        logits, values, *_ = evaluate(self.game, network, games, self.dtype)
        return PolicyOutput(jnp.argmax(mask_logits(logits, games.legal), axis=1), logits, values, None)

    def loss(
        self, network: Network, target: Network, stored: Transition, key: Array, counters: Counters
    ) -> tuple[Array, Metrics]:
        game, settings = self.game, self.settings
        slot, age, symmetry = self._draw(stored, key, counters.step)
        steps = (counters.step - age)[:, None] + jnp.arange(self._line_length)[None]
        lines = ring.read(game, stored, slot[:, None], steps, jnp.int32(0))
        return_of = partial(n_step_return, game, n_step=settings.n_step, discount=settings.discount)
        rewards, moves, weight = jax.vmap(return_of)(lines, age)
        now, then = (ring.read(game, stored, slot, counters.step - age + n, symmetry) for n in (0, moves))

        # The network picks the move, and the target network says what it is worth.
        logits = mask_logits(predict(game, network, then.observation, self.dtype).logits, then.legal)
        later, _ = self._q_values(target, then._replace(move=jnp.argmax(logits, axis=1)))
        returns = rewards + weight[:, None] * jax.vmap(jnp.roll)(later, then.seat)
        returns = lax.stop_gradient(jax.vmap(jnp.roll)(returns, -now.seat))

        q_values, is_greedy = self._q_values(network, now)
        errors = value_error(game, q_values, returns)
        # The other seats' values are those of the greedy move. A move with nothing known after it teaches nothing.
        errors = jnp.where((jnp.arange(game.seats) == 0)[None] | is_greedy[:, None], errors, 0).sum(axis=1)
        usable = ((age > 0) | now.done) & ~is_truncated(game, now.capped)
        usable &= now.by_learner if settings.own_moves_only else True
        q_loss = jnp.where(usable, errors, 0).mean()
        return q_loss, {"q_loss": q_loss, "mean_q": q_values[:, 0].mean()}

    def _draw(self, stored: Transition, key: Array, step: Array) -> tuple[Array, ...]:
        """Where only its own moves teach, the batch is filled with those."""
        size, length = self.batch_size, stored.seat.shape[1]
        spare = self.game.seats + 1 if self.settings.own_moves_only else 1
        drawn = slot, age, _ = ring.draw(self.game, stored, key, size * spare, jnp.minimum(step + 1, length))
        if spare == 1:
            return drawn
        (own,) = jnp.nonzero(stored.by_learner[slot, (step - age) % length], size=size)
        return take(drawn, own)

    def _q_values(self, network: Network, moves: Transition) -> tuple[Array, Array]:
        """Q of each move beside the other seats' values [batch, seats], and whether it is the greedy move."""
        logits, values, *_ = predict(self.game, network, moves.observation, self.dtype)
        logits = mask_logits(logits, moves.legal)
        shortfall = logits.max(axis=1) - jnp.take_along_axis(logits, moves.move[:, None], axis=1)[:, 0]
        shortfall = jnp.where(moves.legal.any(axis=1), shortfall, 0)
        return values.at[:, 0].add(-_LOGIT * return_unit(self.game, values) * shortfall), shortfall == 0
