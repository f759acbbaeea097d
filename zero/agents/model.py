"""MuZero's three networks, and search inside them ("Mastering Atari, Go, chess and shogi by planning with a learned
model", Schrittwieser et al., 2020)."""

from dataclasses import dataclass
from typing import NamedTuple, final

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import relu, softmax

from zero.agents.categorical import Support
from zero.agents.layers import Eyes, Linear, dense_blocks, through
from zero.agents.networks import Network, Prediction, as_input
from zero.agents.search import VALUE_SCALE, Found, search
from zero.games.game import Game, State


class Transition(NamedTuple):
    hidden: Array  # [channels]
    rewards: Array  # [seats, points], logits; the mover's first
    turn: Array  # [seats], logits of how many seats on the next mover sits, where 0 is an extra turn


@final
class Model(Network):
    """Representation, dynamics and prediction. Called on an observation, it is the first and then the last."""

    eyes: Eyes
    stem: Linear
    seeing: list[tuple[Linear, Linear]]
    moves: Array  # [moves, channels], what each adds to the hidden state
    moving: list[tuple[Linear, Linear]]
    rewards: Linear
    turn: Linear
    judging: Linear
    policy: Linear
    values: Linear
    support: Support = eqx.field(static=True)

    def __init__(self, game: Game, blocks: int, channels: int, key: Array, convolve: bool = False) -> None:
        keys = iter(jax.random.split(key, 10))
        self.support = Support.of(game)
        self.eyes = Eyes(game, convolve, next(keys))
        self.stem = Linear(self.eyes.outputs, channels, next(keys), 0.5)
        self.seeing = dense_blocks(blocks, channels, iter(jax.random.split(next(keys), 2 * blocks)))
        self.moves = 0.5 * jax.random.normal(next(keys), (game.num_moves, channels))
        self.moving = dense_blocks(max(1, blocks), channels, iter(jax.random.split(next(keys), 2 * blocks + 2)))
        self.judging = Linear(channels, channels, next(keys))
        self.policy = Linear(channels, game.num_moves, next(keys), 0.05)
        # At 0, since a stray share for a far point would be a large return.
        self.rewards, self.values = (Linear(channels, game.seats * self.support.points, key, 0) for _ in range(2))
        self.turn = Linear(channels, game.seats, key, 0)

    def represent(self, observation: Array) -> Array:
        return _normalised(through(self.seeing, self.stem(self.eyes(observation))))

    def advance(self, hidden: Array, move: Array) -> Transition:
        x = through(self.moving, hidden + self.moves[move])
        rewards = self.rewards(relu(x)).reshape(-1, self.support.points)
        return Transition(_normalised(x), rewards.astype(jnp.float32), self.turn(relu(x)).astype(jnp.float32))

    def judge(self, hidden: Array) -> tuple[Array, Array]:
        """Logits of the moves, and of each seat's return [seats, points], the mover's first."""
        x = relu(self.judging(hidden))
        return self.policy(x).astype(jnp.float32), self.values(x).reshape(-1, self.support.points).astype(jnp.float32)

    def foresee(self, hidden: Array) -> Prediction:
        logits, values = self.judge(hidden)
        return Prediction(logits, self.support.decode(softmax(values)))

    def __call__(self, observation: Array) -> Prediction:
        return self.foresee(self.represent(observation))

    def as_returns(self, game: Game, values: Array) -> Array:
        return values


def _normalised(x: Array) -> Array:
    """Or the hidden state could grow at each step, and a long line would leave all that the networks know."""
    return x * lax.rsqrt(jnp.square(x).mean() + 1e-6)


@final
@dataclass(frozen=True, eq=False)
class _Imagined(Game):
    """The model as rules. Every move is legal and no game ends: it has to learn that nothing follows the last move."""

    model: Model

    move_names, max_plies = (), 0

    def init(self, key: Array) -> State:
        raise TypeError("An imagined game starts from a real position.")

    def play(self, state: State, move: Array, key: Array) -> State:
        hidden, rewards, turn = self.model.advance(state.board, move)
        by_seat = jnp.roll(self.model.support.decode(softmax(rewards)), state.seat)
        seat = (state.seat + jnp.argmax(turn)) % self.seats
        return state._replace(seat=seat, legal=jnp.ones_like(state.legal), rewards=by_seat, board=hidden)

    def observe(self, state: State) -> Array:
        return state.board


def search_in_model(
    game: Game, model: Model, states: State, key: Array, sims: int, noise: float = 0.0, value_scale: float = VALUE_SCALE
) -> Found:
    """As `search`. Of the true rules it has only the observation and the legal moves of `states`."""
    imagined = _Imagined(game.name, model)
    vars(imagined).update({trait: getattr(game, trait) for trait in ("seats", "zero_sum", "max_return", "discount")})
    seen = as_input(game, jax.vmap(game.observe)(states), model.moves.dtype)
    roots = states._replace(board=jax.vmap(model.represent)(seen))
    return search(imagined, lambda nodes: jax.vmap(model.foresee)(nodes.board), roots, key, sims, noise, value_scale)
