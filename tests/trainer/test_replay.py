import jax
import numpy as np
import pytest

from helpers import encoded, played
from zero.trainer.replay import buffer as replay_buffer
from zero.trainer.selfplay import Transition

GAME = encoded("go5")
add = jax.jit(replay_buffer.add, static_argnums=(0, 4))
sample = jax.jit(replay_buffer.sample, static_argnums=(0, 3, 6, 7))


def move(value=0.0, reward=0.0, done=False, random=False, seat=0):
    """Black has B1 and would own it; the search likes C1. `value` and `reward` are seat 0's."""
    states = played(GAME, "B1 pass").states
    return Transition(
        observation=np.asarray(jax.jit(jax.vmap(GAME.observe))(states)),
        legal=states.legal,
        candidates=np.eye(26, dtype=bool)[[2]],
        seat=np.array([seat], np.int32),
        policy=np.eye(26, dtype=np.float32)[[2]],
        values=np.array([[value, -value]], np.float32),
        move=np.array([2], np.int32),
        bootstrap=np.array([random]),
        rewards=np.array([[reward, -reward]], np.float32),
        done=np.array([done]),
        capped=np.array([False]),
        owners=np.eye(25, dtype=np.float32)[[1]] * done,
    )


def filled(moves, length=8):
    buffer = replay_buffer.empty(moves[0], length)
    for step, each in enumerate(moves):
        buffer = add(GAME, buffer, each, step, 0.5)
    return buffer


def test_targets_blend_search_values_with_the_result_and_stop_at_the_end_of_a_game():
    buffer = filled([move(0.2), move(0.4), move(0.6, reward=1, done=True), move(-0.4), move(-0.8)])
    np.testing.assert_allclose(buffer.returns[0, :5, 0], [0.4, 0.6, 0.8, -0.6, -0.8], atol=1e-6)
    assert buffer.moves_to_end[0, :5].tolist() == [2, 1, 0, -1, -1]


def test_what_follows_a_random_move_does_not_reach_the_positions_before_it():
    buffer = filled([move(0.2), move(0.4, random=True), move(-1, reward=-1, done=True)])
    np.testing.assert_allclose(buffer.returns[0, :3, 0], [0.3, 0.4, -1], atol=1e-6)


def test_the_ring_wraps_and_only_the_window_is_sampled():
    buffer = filled([move(step / 16, random=True) for step in range(11)], length=4)
    batch = sample(GAME, buffer, jax.random.key(0), 256, 10, 3)
    assert set((batch.values[:, 0] * 16).tolist()) == {8, 9, 10}


@pytest.mark.parametrize(("exponent", "share"), [(0, 1 / 2), (0.5, 1 / (1 + 11**0.5)), (1, 1 / 12)])
def test_decided_positions_are_sampled_less_often_than_open_ones(exponent, share):
    buffer = filled([move(value, random=True) for value in (0, 1, 0, -1)])
    batch = sample(GAME, buffer, jax.random.key(0), 1024, 3, 4, exponent)
    assert np.abs(batch.values[:, 0]).mean() == pytest.approx(share, abs=0.04)


def test_a_share_of_the_samples_follows_how_much_search_changed_the_policy():
    buffer = filled([move(value, random=True)._replace(surprise=np.float32([value])) for value in (0, 0.1, 0, 0.3)])
    values = sample(GAME, buffer, jax.random.key(0), 2048, 3, 4, 0, 0.5).values[:, 0]
    assert [np.isclose(values, each).mean() for each in (0, 0.1, 0.3)] == pytest.approx([0.25, 0.25, 0.5], abs=0.04)


def test_a_position_has_no_next_one_at_the_end_of_its_game_or_of_the_buffer():
    moves = [move(0.1, random=True), move(0.2, random=True, seat=1), move(0.3, random=True, seat=1, done=True)]
    batch = sample(GAME, filled([*moves, move(0.4, random=True)]), jax.random.key(0), 64, 3, 4)
    which = np.round(10 * np.abs(batch.values[:, 0]))
    assert set(which.tolist()) == {1, 2, 3, 4} and (batch.has_next == (which < 3)).all()
    assert (batch.turn_passed == (which == 1))[which < 3].all()
    np.testing.assert_array_equal(
        batch.next_observation[which < 3], batch.observation[which < 3]
    )  # under the same symmetry


@pytest.mark.parametrize("seat", [0, 1])
def test_a_sample_turns_board_policy_and_owners_together_and_faces_the_mover(seat):
    buffer = filled([move(1, seat=seat), move(1, reward=1, done=True, seat=seat)])
    batch = jax.device_get(sample(GAME, buffer, jax.random.key(0), 256, 1, 2))
    stone = batch.observation[..., 0].reshape(256, 25).argmax(axis=1)
    liked = batch.policy.argmax(axis=1)
    assert len(set(stone)) == 8
    assert (np.abs(np.subtract(np.divmod(stone, 5), np.divmod(liked, 5))).sum(axis=0) == 1).all()
    assert set(liked) == {2, 10, 14, 22}
    assert (batch.legal.argmin(axis=1) == stone).all() and (batch.candidates == (batch.policy > 0)).all()
    np.testing.assert_allclose(batch.owners[np.arange(256), stone], 1 - seat, atol=1e-6)
    assert (batch.values == ([1, -1] if seat == 0 else [-1, 1])).all()


def test_owners_are_those_at_the_end_of_a_position_s_own_game_or_else_the_newest_guess():
    def guess(owner, value=0.0):
        return move(value, random=True)._replace(owners=np.full((1, 25), owner, np.float32))

    buffer = filled([guess(0, value=1), move(), move(done=True), guess(1, value=-1), guess(-1)])
    batch = jax.device_get(sample(GAME, buffer, jax.random.key(0), 256, 4, 5))
    finished, unfinished = (batch.owners[batch.values[:, 0] == value] for value in (1, -1))
    assert set(finished.sum(axis=1).round(3)) == {24 * 0.5 + 1} and set(unfinished.ravel().round(3)) == {0}
