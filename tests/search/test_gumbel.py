from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from helpers import encoded, played
from zero.games.batch import init_batch
from zero.games.catalog import make_game
from zero.games.game import Game, State
from zero.networks.network import Prediction
from zero.recipes.encoded import encode
from zero.search.gumbel import search


@dataclass(frozen=True)
class TwoSteps(Game):
    """After move 0 the same seat moves again; after move 1 the other does. Whoever makes the second move wins."""

    move_names, max_plies = ("again", "yours"), 2

    def init(self, key):
        return State(jnp.int32(0), jnp.ones(2, bool), jnp.zeros(2), jnp.bool_(False), jnp.int32(0), None)

    def play(self, state, move, key):
        done = state.ply == 1
        rewards = jnp.where(done, jnp.where(jnp.arange(2) == state.seat, 1.0, -1.0), 0.0)
        return State((state.seat + move) % 2, state.legal, rewards, done, state.ply + 1, None)

    def observe(self, state):
        return state.ply[None]


def constant(moves, values):
    def evaluate(states):
        size = len(states.seat)
        return Prediction(jnp.zeros((size, moves)), jnp.tile(jnp.array([values], jnp.float32), (size, 1)))

    return evaluate


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(("values", "sims", "least"), [((1, -1), 2, 0.99), ((0, 0), 16, 0.8)])
def test_the_sign_of_a_value_follows_who_is_to_move(seat, values, sims, least):
    """First from exact values one move deep, then from rewards alone. A constant -1 fails both."""
    game = encode(TwoSteps("two steps"))
    states = init_batch(game, jax.random.key(0), 1)._replace(seat=jnp.array([seat]))
    found = jax.jit(lambda: search(game, constant(2, values), states, jax.random.key(0), sims))()
    assert found.move.tolist() == [0] and found.policy[0, 0] > 0.99
    assert least < found.values[0, 0] <= 1 and found.values[0, 1] == pytest.approx(-found.values[0, 0])


def test_unvisited_moves_get_the_mixed_value():
    """One simulation finds -0.5 under a root worth 0.5, so each other move is worth their mean, 0."""
    game = encoded("tictactoe")
    states = played(game, "-").states
    found = jax.jit(lambda: search(game, constant(9, (0.5, -0.5)), states, jax.random.key(0), 1))()
    odds = np.log(found.policy[0, 0] / found.policy[0, 1])
    assert odds == pytest.approx((50 + 1) * 0.3 * (-0.5 - 0), rel=1e-4)


def test_search_finds_a_fork_with_no_help_from_the_network_or_the_game_and_never_an_illegal_move():
    game = encode(make_game("connect4"))  # with no tactics, which would give the answer away
    states = played(game, "4 4 5 5", "1 1 1 1 1 1").states
    found = jax.jit(lambda: search(game, constant(7, (0, 0)), states, jax.random.key(0), 1024))()
    assert game.move_names[found.move[0]] in "36" and found.values[0, 0] > 0.5
    assert found.policy[1, 0] == 0 and found.move[1] != 0
