"""Which rewards and values make up a move's return, in the learners that do not search."""

from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from zero.networks.network import value_error
from zero.trainer.algorithms.dqn import n_step_return
from zero.trainer.replay.rollouts import lambda_returns
from zero.trainer.selfplay import Transition


def line(seats, rewards, values=None, done=(), bootstrap=(), opponents=()):
    def flags(at):
        return np.isin(np.arange(len(seats)), at)

    rewards, values = (None if x is None else np.array(x, np.float32) for x in (rewards, values))
    return Transition(
        *[None] * 3,
        np.array(seats),
        None,
        values,
        None,
        flags(bootstrap),
        rewards,
        flags(done),
        None,
        None,
        ~flags(opponents),
    )


def returns(moves, last, discount=1, td_lambda=1):
    slot = jax.tree.map(lambda x: x[:, None], moves)
    return np.asarray(lambda_returns(slot, np.array([last], np.float32), discount, td_lambda))[:, 0]


def test_a_reward_on_another_seat_s_turn_goes_to_the_move_before_it_and_not_to_the_next_game():
    moves = line([0, 1, 2, 0], [[0, 0, 0], [0, 0, 0], [1, 0, -1], [0, 0, 0]], np.zeros((4, 3)), done=[2])
    assert returns(moves, [7, 8, 9]).tolist() == [[1, 0, -1]] * 3 + [[7, 8, 9]]


@pytest.mark.parametrize(("opponents", "second"), [((), 0.5 * 4 + 0.5 * 20), ((3,), 20)])
def test_a_return_leans_only_on_values_from_the_learner_s_own_turns_in_that_seat(opponents, second):
    moves = line([0, 1, 0, 1], np.zeros((4, 2)), [[99, 99], [99, 99], [2, 99], [99, 4]], opponents=opponents)
    found = returns(moves, [10, 20], td_lambda=0.5)
    assert (found[0, 0], found[1, 1]) == (0.5 * 2 + 0.5 * 10, second)


def test_a_time_limit_is_no_end():
    rewards, values = [[1], [1], [1]], [[0], [6], [0]]
    assert returns(line([0] * 3, rewards, values, done=[1], bootstrap=[1]), [8], 0.5)[:, 0].tolist() == [4, 6, 5]
    assert returns(line([0] * 3, rewards, values, done=[1]), [8], 0.5)[:, 0].tolist() == [1.5, 1, 5]


@pytest.mark.parametrize(
    ("changes", "hidden", "known", "wanted"),
    [
        ({}, False, 9, (1 + 1 + 1 + 1, 4, 1 / 16)),  # past an extra turn, to its own
        ({"done": [1]}, False, 9, (1 + 1, 4, 0)),
        ({"bootstrap": [2]}, False, 9, (1 + 1, 2, 1 / 4)),  # a random move
        ({"bootstrap": [2]}, True, 9, (4, 4, 1 / 16)),  # but not from a view that lacks what the mover knows
        ({"bootstrap": [0]}, False, 9, (4, 4, 1 / 16)),  # its own first move may be random
        ({"done": [4]}, False, 3, (3, 3, 1 / 8)),  # the rest of the line is stale
    ],
)
def test_where_dqn_s_return_stops(changes, hidden, known, wanted):
    moves = line([0, 1, 1, 1, 0, 1], [[2**n, 0] for n in range(6)], **changes)
    ahead = n_step_return(SimpleNamespace(hidden_information=hidden), moves, known, n_step=2, discount=0.5)
    assert (ahead.rewards[0], ahead.moves, ahead.weight) == wanted


def test_errors_in_unbounded_returns_weigh_the_same_at_any_scale():
    returns, game = jnp.array([100.0, 300.0]), SimpleNamespace(max_return=np.inf)
    errors = [value_error(game, scale * (returns + jnp.array([50, -100])), scale * returns) for scale in (1, 1000)]
    assert np.array(errors) == pytest.approx(np.array([[0.25, 1]] * 2), rel=1e-3)
