import numpy as np
import pytest

from helpers import FIXTURES, flags, played, tiny, zero
from zero.games.batch import GameBatch, observe_states
from zero.games.catalog import make_game
from zero.recipes.encoded import encode

CUE = f"{FIXTURES}/cards.py:Cue"


def test_a_leduc_agent_can_tell_who_raised_when():
    """Both lines put the same chips in the pot."""
    game = make_game("openspiel:leduc_poker")
    batch = GameBatch(game, 2, [3, 3])
    batch.replay([[2, 1], [1, 2, 1]])
    raw, recalled = (observe_states(encode(game, each), batch.states) for each in ("raw", "information_state"))
    board = slice(5, 14)  # the cards on the table are drawn at another ply
    assert np.array_equal(np.delete(raw[0], board), np.delete(raw[1], board))
    assert not np.array_equal(*recalled[:, raw.shape[1] + 14 :])


@pytest.mark.slow
def test_a_seat_remembers_only_its_own_turns():
    game = make_game("pgx:kuhn_poker")
    batch = GameBatch(game, 16)
    first = observe_states(game, batch.states)
    batch.replay([[1]] * 16)
    assert not observe_states(encode(game, "memory"), batch.states)[:, first.shape[1] :].any()
    batch.replay([[0]] * 16)
    again = observe_states(encode(game, "memory"), batch.states)[:, first.shape[1] :]
    assert np.array_equal(again[:, : first.shape[1]], first) and (again[:, first.shape[1] + 1] == 1).all()


def test_no_thanks_recalls_the_chips_that_have_moved_in_the_open():
    game = make_game("nothanks")
    seen = observe_states(encode(game, "information_state"), played(game, "pass pass take pass").states)[0]
    assert (20 * seen[game.observation_spec.size :][:2]).round().tolist() == [10, 12]


@pytest.mark.slow
@pytest.mark.parametrize(("encoder", "mean_return"), [("memory", 1), ("raw", 0)])
def test_a_card_that_was_shown_long_ago_is_named_only_with_a_memory(encoder, mean_return):
    settings = tiny("mmd") | {"learning_rate": 0.01} | ({"encoder": "raw"} if encoder == "raw" else {})
    row = zero("train", CUE, "--algo", "mmd", "--iterations", 60, "--json", *flags(settings)).json
    assert zero("show", "latest", "--json").json["config"]["encoder"] == encoder
    assert row["mean_return_low"] <= mean_return <= row["mean_return_high"] < row["mean_return_low"] + 0.9
