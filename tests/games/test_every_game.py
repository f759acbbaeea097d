import jax
import numpy as np
import pytest

from helpers import encoded, played
from zero.errors import UsageError
from zero.games.catalog import GAMES, canonical_name, make_game
from zero.games.checker import check_game


@pytest.mark.parametrize("name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "go19")) for name in GAMES])
def test_the_check_finds_no_fault(name):
    game = encoded(name)  # so the planes and the candidate moves are checked too
    report = check_game(game, games=4 if game.max_plies < 100 else 1)
    assert (report.faults, report.notes) == ([], ()) and report.mean_plies <= game.max_plies
    assert len(np.unique(game.symmetries.cells, axis=0)) == {"conn": 2, "noth": 1}.get(name[:4], 8)


@pytest.mark.parametrize("name", ["connect4", "tictactoe", "go5"])
def test_the_raw_observation_follows_the_symmetries_and_has_a_description_for_each_plane(name):
    game = make_game(name)
    assert check_game(game, games=4).faults == [] and len(game.planes) == game.observation_spec.shape[-1]


@pytest.mark.parametrize(
    ("name", "line"), [("connect2", "2 1 3"), ("go5", "C3 pass pass"), ("nothanks", " ".join(["take"] * 24))]
)
def test_a_move_in_a_finished_game_changes_nothing(name, line):
    batch = played(make_game(name), line)
    finished = jax.tree.map(np.copy, batch.states)
    batch.play([0], [0])
    assert finished.rewards.any() and not finished.legal.any() and not batch.states.rewards.any()
    jax.tree.map(np.testing.assert_array_equal, batch.states._replace(rewards=0), finished._replace(rewards=0))


@pytest.mark.parametrize(
    ("name", "move", "number"),
    [
        ("connect4", "1", 0),
        ("caro", "e5", 40),
        ("caro", "i1", 8),
        ("caro", "a2", 9),
        ("go9", "J1", 8),
        ("go9", "pass", 81),
    ],
)
def test_notation(name, move, number):
    assert make_game(name).move_names[number] == move


@pytest.mark.parametrize(
    ("typed", "name"),
    [("GO9", "go9"), ("go9,komi=7.5", "go9"), (" Go9, KOMI = 7.0", "go9,komi=7"), ("go5,komi=-0", "go5,komi=0")],
)
def test_each_game_has_one_name(typed, name):
    assert canonical_name(typed) == make_game(typed).name == name


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("conect4", "Did you mean 'connect4'"),
        ("go9,kommi=7", "Did you mean 'komi'"),
        ("connect4,komi=7", "no options"),
        *((f"go9,komi{value}", "multiple of 0.5") for value in ("", "=7.3", "=nan", "=inf", "=x")),
    ],
)
def test_bad_names(typed, message):
    with pytest.raises(UsageError, match=message):
        canonical_name(typed)
