"""Search beyond two players who take turns, against answers worked out exactly."""

import jax
import jax.numpy as jnp
import pytest

from helpers import FIXTURES
from zero.agents.networks import Prediction
from zero.agents.search import search
from zero.agents.tables import Tables, take
from zero.games.catalog import make_game
from zero.games.game import init_batch
from zero.trainer import replay
from zero.trainer.selfplay import play_move

KEY = jax.random.key(0)


def toy(name):
    return make_game(f"{FIXTURES}/toys.py:{name}")


def knows_nothing(game):
    return lambda states: Prediction(jnp.zeros(states.legal.shape), jnp.zeros((len(states.seat), game.seats)))


def searched(game, sims, size=1):
    return jax.jit(lambda: search(game, knows_nothing(game), init_batch(game, KEY, size), KEY, sims))()


def minimax(game, line, moves=(0, 1)):
    """Seat 0's return, if seat 0 uses only these moves."""
    tables = Tables(game, 1)
    tables.replay([line])
    state = take(tables.states, 0)
    if state.done:
        return tables.returns[0, 0]
    values = [minimax(game, [*line, move], moves) for move in ((0, 1) if state.seat else moves) if state.legal[move]]
    return min(values) if state.seat else max(values)


def test_search_and_value_targets_agree_with_minimax_where_only_an_extra_turn_wins():
    game = toy("Stones")
    assert (minimax(game, []), minimax(game, [], moves=(1,))) == (1, -1)

    def think(states, key):
        return search(game, knows_nothing(game), states, key, 256)

    step = jax.jit(lambda states: play_move(game, think, states, KEY, jnp.zeros(1)))
    states, line, records = init_batch(game, KEY, 1), [], []
    while not (records and records[-1].done[0]):
        states, record = step(states)
        records.append(record)
        line.append(int(record.move[0]))
        assert minimax(game, line) == 1 and record.values[0].tolist() == pytest.approx([1, -1], abs=0.15)
    buffer = replay.empty(records[0], len(records))
    for number, record in enumerate(records):
        buffer = replay.add(game, buffer, record, number, 0.9)
    batch = replay.sample(game, buffer, KEY, 64, len(line) - 1, len(line))
    by_view = {record.observation.tobytes(): 1 - 2 * int(record.seat[0]) for record in records}
    wanted = [by_view[each.astype(bool).tobytes()] for each in batch.observation]
    assert set(wanted) == {1, -1} and batch.values[:, 0].tolist() == pytest.approx(wanted, abs=0.05)


def test_search_prefers_the_better_average_to_a_lucky_roll_and_cannot_call_a_coin_ahead():
    """With one sample for each move, `risk` would be chosen in 30% of these searches, and `guess` in most others."""
    found = searched(toy("Gamble"), 512, size=64)
    assert (found.move == 0).mean() > 0.95 and found.values[:, 0].mean() == pytest.approx(0.2, abs=0.02)


def test_search_does_answer_each_roll_that_it_has_seen():
    found = searched(toy("Peek"), 128, size=64)
    assert (found.move == 2).all() and found.values[:, 0].mean() > 0.8


def test_the_real_rolls_are_no_input_of_search():
    """Tables with different luck to come get one and the same answer, which then wins only half its calls."""
    game = toy("Gamble")
    tables = Tables(game, 400)
    tables.replay([[2]] * 400)
    found = jax.jit(lambda states: search(game, knows_nothing(game), states, KEY, 16))(tables.states)
    tables.play(range(400), found.move)
    assert abs(tables.returns[:, 0].mean()) < 0.15


def test_each_of_three_seats_looks_after_itself():
    """A search that took the others for a team would fear -1, and settle for 0.1."""
    found = searched(toy("Kingmaker"), 128)
    assert found.move.tolist() == [1] and found.values[0].tolist() == pytest.approx([0.5, 0.5, -1], abs=0.07)
