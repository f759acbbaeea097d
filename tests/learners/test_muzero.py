from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from helpers import FIXTURES, compiled_learner, encoded, played, tiny
from zero.networks.categorical import Support, compress, expand
from zero.networks.muzero import MuZeroNetwork
from zero.search.muzero import search_in_model
from zero.storage.weights import digest, to_arrays
from zero.trainer.algorithms.muzero import half_gradient, prioritised_sample, unroll_targets
from zero.trainer.replay import buffer as replay_buffer
from zero.trainer.selfplay import Transition

KEY = jax.random.key(0)
add = jax.jit(replay_buffer.add, static_argnums=(0, 4, 5))


def test_the_transform_is_the_published_one_and_its_inverse_undoes_it():
    x = np.array([0, 1e-4, -1e-4, 0.5, 1, -1, 3, -8, 100, -2359, 1e6], np.float32)
    wide = x.astype(float)
    np.testing.assert_allclose(compress(x), np.sign(wide) * (np.sqrt(abs(wide) + 1) - 1) + 0.001 * wide, rtol=1e-5)
    np.testing.assert_allclose(expand(compress(x)), x, rtol=1e-5)


@pytest.mark.parametrize(("bound", "largest"), [(1.0, 1), (3.0, 3), (np.inf, 2360)])
def test_the_categorical_form_round_trips_and_holds_what_lies_beyond_at_its_ends(bound, largest):
    support = Support.of(SimpleNamespace(max_return=bound))
    x = np.array([0, 1, -1, 0.3, -0.007, largest, -largest, largest // 2, -(largest // 3)], np.float32)
    shares = support.encode(x)
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)
    assert (shares >= 0).all() and ((shares > 0).sum(axis=1) <= 2).all() and shares[0, support.points // 2] == 1
    np.testing.assert_allclose(support.decode(shares), x, rtol=1e-4, atol=1e-4)
    beyond = support.encode(np.array([-10 * largest, 10 * largest], np.float32))
    assert beyond[0, 0] == beyond[1, -1] == 1
    np.testing.assert_allclose(support.decode(beyond), [-largest, largest], rtol=0.005)


def stored(game, rows, reach):
    """A row is (seat, search values by seat, rewards by seat, how the game stands after it)."""
    moves = [
        Transition(
            *(np.zeros((1, 1), bool), np.ones((1, 2), bool), None, np.array([seat], np.int32)),
            *(np.full((1, 2), 0.5, np.float32), np.array([values], np.float32), np.array([1], np.int32)),
            bootstrap=np.array([end == "cap"]),
            rewards=np.array([rewards], np.float32),
            done=np.array([end != "live"]),
            capped=np.array([end == "cap"]),
        )
        for seat, values, rewards, end in rows
    ]
    buffer = replay_buffer.empty(moves[0], 8)
    for step, move in enumerate(moves):
        buffer = add(game, buffer, move, step, 1, reach)
    return buffer


def targets(game, buffer, start, played):
    line = jax.tree.map(lambda x: x[0, start : start + 4], buffer)
    return jax.device_get(jax.jit(unroll_targets, static_argnums=0)(game, line.transitions, line.returns, played, KEY))


def test_targets_of_a_two_seat_game_worked_by_hand():
    """Seat 0 moves twice and earns 0.25; then seat 1 moves, and seat 0 ends it with a loss of 1. A new game starts."""
    game = encoded(f"{FIXTURES / 'probes.py'}:Duel")
    rows = [(0, (0.1, -0.1), (0, 0), "live"), (0, (0.2, -0.2), (0.25, -0.25), "live"), (1, (0.3, -0.3), (0, 0), "live")]
    rows += [(0, (0.4, -0.4), (-1, 1), "over"), (0, (0.5, -0.5), (0, 0), "live"), (1, (0.6, -0.6), (0.1, 0), "live")]
    buffer = stored(game, rows, reach=2)

    start = targets(game, buffer, 0, played=5)
    np.testing.assert_allclose(start.values[:, 0], [0.25 + 0.3, 0.25 - 1, 1, -1], atol=1e-6)  # a result beats a value
    np.testing.assert_allclose(start.rewards[:, 0], [0, 0.25, 0, -1])
    assert start.turn[:3].tolist() == [0, 1, 1] and start.live.all() and start.moves.tolist() == [1] * 4

    end = targets(game, buffer, 2, played=3)  # nothing of the next game may show
    assert end.values.tolist() == [[1, -1], [-1, 1], [0, 0], [0, 0]] and end.rewards[:, 1].tolist() == [0, 1, 0, 0]
    assert end.known.all() and end.live.tolist() == [True, True, False, False]

    newest = targets(game, buffer, 4, played=1)
    assert newest.known.tolist() == [True, True, False, False] and newest.values[0, 0] == pytest.approx(0.6)


def test_a_single_player_s_targets_are_discounted_and_go_on_past_a_time_limit():
    game = encoded(f"{FIXTURES / 'probes.py'}:Alone")
    rows = [(0, (9,), (1,), "live"), (0, (7,), (2,), "live"), (0, (8,), (4,), "cap"), (0, (5,), (1,), "over")]
    line = targets(game, stored(game, rows, reach=3), 0, played=3)
    assert line.values[:3, 0].tolist() == [1 + 2 / 2 + 8 / 4, 2 + 8 / 2, 8]
    assert line.known.tolist() == [True, True, True, False]


def test_positions_are_drawn_by_their_error_and_the_weights_undo_that():
    game = encoded(f"{FIXTURES / 'probes.py'}:Alone")
    buffer = stored(game, [(0, (0,), (reward,), "over") for reward in (0, 3, 15, 99)], reach=1)  # errors of 0, 1, 3
    _, column, likelier = jax.jit(prioritised_sample, static_argnums=(2, 4))(buffer, KEY, 20_000, np.arange(8) < 3, 1.0)
    floor = 0.1 * 4 / 3
    np.testing.assert_allclose(np.bincount(column) / 20_000, (np.array([0, 1, 3]) + floor) / 4.4, atol=0.01)
    np.testing.assert_allclose(np.bincount(column, 1 / likelier) / 20_000, 1 / 3, atol=0.04)


@pytest.mark.slow
def test_the_hidden_state_keeps_its_value_and_passes_on_half_its_gradient(devices, monkeypatch):
    assert jax.value_and_grad(half_gradient)(3.0) == (3, 0.5)

    def weights_after_training():
        compiled = compiled_learner("muzero", "tictactoe", devices, **tiny("muzero") | {"unroll": 3})
        state = compiled.init()
        for step in range(16):
            state, _ = compiled.step(state, step, 0)
        return digest(to_arrays(state.network))

    halved = weights_after_training()
    monkeypatch.setattr("zero.trainer.algorithms.muzero.half_gradient", lambda x: x)
    assert weights_after_training() != halved


class PlainNode:
    """Gumbel MuZero as the paper has it, one position at a time. Returns are by seat."""

    def __init__(self, parts, hidden, seat, rewards):
        logits, values = parts.predict(hidden)
        self.parts, self.hidden, self.seat, self.rewards = parts, hidden, seat, rewards
        self.logits, self.values = np.array(logits, float), np.roll(values, seat)
        self.children, self.visits, self.totals = {}, np.zeros(len(logits)), np.zeros(len(logits))

    def improved(self):
        prior, tried = np.exp(self.logits - self.logits.max()), self.visits > 0
        means = self.totals / np.maximum(self.visits, 1)
        seen = (prior * means)[tried].sum() / prior[tried].sum() if tried.any() else 0
        mixed = (self.values[self.seat] + self.visits.sum() * seen) / (1 + self.visits.sum())
        return self.logits + (50 + self.visits.max()) * 0.3 * np.where(tried, means, mixed)

    def policy(self):
        shares = np.exp(self.improved() - self.improved().max())
        return shares / shares.sum()

    def visit(self, move):
        if child := self.children.get(move):
            returns = child.visit(np.argmax(child.policy() - child.visits / (1 + child.visits.sum())))
        else:
            hidden, rewards, turn = self.parts.dynamics(self.hidden, move)
            seat = (self.seat + int(turn)) % len(rewards)
            child = self.children[move] = PlainNode(self.parts, hidden, seat, np.roll(rewards, self.seat))
            returns = child.values
        returns = child.rewards + returns
        self.visits[move] += 1
        self.totals[move] += returns[self.seat]
        return returns


def plain_search(parts, observation, seat, legal):
    """Sixteen simulations: two for each of the best four moves, then four for each of the best two."""
    root = PlainNode(parts, parts.represent(observation), seat, None)
    root.logits[~legal] = -np.inf
    for level, width in [(0, 4), (1, 4), (2, 2), (3, 2), (4, 2), (5, 2)]:
        for _ in range(width):
            root.visit(np.argmax(np.where(root.visits == level, root.improved(), -np.inf)))
    return np.argmax(np.where(root.visits == 6, root.improved(), -np.inf)), root.policy()


def test_the_batched_search_agrees_with_a_plain_one():
    game, rng = encoded("tictactoe"), np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: MuZeroNetwork(game, 1, 16, KEY))
    model = jax.tree.map(lambda x: jnp.asarray(0.3 * rng.normal(size=x.shape), jnp.float32), shapes)

    def mirrored(head):  # the seats' returns add up to 0, as in a model that has learned this game
        return jax.tree.map(lambda x: jnp.concatenate([x[..., :21], x[..., 20::-1]], axis=-1), head)

    for name in ("values", "rewards"):
        object.__setattr__(model, name, mirrored(getattr(model, name)))

    def dynamics(hidden, move):
        hidden, rewards, turn = model.dynamics(hidden, move)
        return hidden, model.support.decode(jax.nn.softmax(rewards)), turn.argmax()

    predict = jax.jit(lambda hidden: model.predict(hidden)[:2])
    parts = SimpleNamespace(
        represent=jax.jit(lambda x: model.represent(x)), dynamics=jax.jit(dynamics), predict=predict
    )
    states = played(game, "-", "b2", "a1 b2", "a1 b2 c3", "c1 a1 b2 a3", "a2 b2 c2 a1 c3").states
    found = jax.jit(lambda: search_in_model(game, model, states, KEY, 16))()
    for row, observation in enumerate(np.asarray(jax.vmap(game.observe)(states), np.float32)):
        move, policy = plain_search(parts, observation, states.seat[row], states.legal[row])
        assert found.move[row] == move and states.legal[row, move]
        np.testing.assert_allclose(found.policy[row], policy, atol=1e-3)
