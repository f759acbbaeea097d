"""tests/every_game.py goes through each library's whole list."""

import json
from pathlib import Path

import numpy as np
import pytest

from helpers import TINY_FLAGS, played, random_legal, zero
from zero.games.batch import GameBatch
from zero.games.catalog import LIBRARIES, canonical_name, make_game
from zero.games.checker import check_game


@pytest.mark.parametrize("name", ["pgx:kuhn_poker", "openspiel:pig,winscore=10", "gym:FrozenLake-v1"])
def test_games_with_chance_pass_the_check(name):
    assert check_game(make_game(name), games=16).faults == []


def test_seat_0_moves_first_and_gets_its_own_reward_whichever_player_pgx_drew():
    batch = played(make_game("pgx:tic_tac_toe"), *["0 3 1 4 2"] * 16)
    assert batch.returns.tolist() == [[1, -1]] * 16
    others = GameBatch(batch.game, 16)
    others.replay([[0, 3, 1, 4, 2]] * 16)
    assert set(others.states.board.own.first) == {0, 1} and others.returns.tolist() == [[1, -1]] * 16


def test_mancala_follows_openspiel_through_extra_turns():
    import pyspiel

    rng, theirs = np.random.default_rng(0), pyspiel.load_game("mancala").new_initial_state()
    batch, seats = GameBatch(make_game("openspiel:mancala"), 1), ""
    while not theirs.is_terminal():
        assert np.flatnonzero(batch.states.legal[0]).tolist() == sorted(theirs.legal_actions())
        assert batch.states.seat[0] == theirs.current_player()
        seats += str(theirs.current_player())
        batch.play([0], moves := random_legal(batch.states, [0], rng))
        theirs.apply_action(moves[0])
    assert batch.returns[0].tolist() == theirs.returns() and ("00" in seats or "11" in seats)


@pytest.mark.slow
def test_a_single_player_is_rated_by_its_mean_return():
    zero("train", "gym:cartpole-v1,max_plies=20", "--iterations", 2, "--no-rate", *TINY_FLAGS)
    rows = zero("arena", "gym:CartPole-v1,max_plies=20", "--games", 48, "--sims", 0, "--json").json
    records = zero("records", "gym:CartPole-v1,max_plies=20", "--json").json
    assert len(records) == 48 and len(rows) == 3
    assert all(each["returns"] == [len(each["moves"].split())] for each in records)
    for row in rows:
        returns = [each["returns"][0] for each in records if each["players"][0].split()[0] == row["agent"]]
        assert row["scale"] == "return" and row["mean_return_low"] < row["mean_return"] < row["mean_return_high"]
        assert row["mean_return"] == pytest.approx(np.mean(returns))
        assert all(row[f"elo{end}"] is None for end in ("", "_low", "_high"))
    shown = zero("show", "latest", "--sims", 0).out
    assert "return" in zero("ls").out.splitlines()[0] and "mean return" in shown and "Elo" not in shown
    (milestone,) = zero("show", "latest", "--sims", 0, "--json").json["milestones"]
    assert milestone["opponent_mean_return"] == next(row["mean_return"] for row in rows if row["agent"] == "random")
    assert milestone["opponent_elo"] is None
    (reference,) = zero("report", "--sims", 0, "--json").json[0]["references"]
    assert reference == {"name": "random", "value": milestone["opponent_mean_return"]}
    match = zero("match", "latest", "random", "--games", 8, "--sims", 0, "--json").json
    assert (
        (match["games"], match["scale"]) == (8, "return") and match["elo"] is None and match["mean_return"] is not None
    )
    assert zero("report", "-o", "page.html", "--sims", 0).status == 0 and zero("export", "-o", "a.zero").status == 0
    assert json.loads(zero("import", "a.zero", "--home", Path("other"), "--json").out)["new"]
    imported = zero("show", "latest", "--home", "other", "--json").json["imported_ratings"]
    assert imported and all(each["elo"] is None and each["mean_return"] > 0 for each in imported)


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("pgx:otello", "Did you mean 'othello'"),
        ("pgx:bridge_bidding", "solved deals"),
        ("pgx:leduc_holdem --algo alphazero", "search would see what is hidden"),
        ("nothanks --algo alphazero", "search would see what is hidden"),
        ("openspiel:mfg_crowd_modelling", "played by a population"),
        ("openspiel:mancala,pits=3", "no option 'pits'"),
        ("gym:Pendulum-v1,bins=1", "bins must be"),
        ("gym:os:path:join", "no name of a game"),
        ("gym:no_such_module:Task-v0", "no module"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_reason(home, game, words):
    result = zero("train", *game.split())
    assert result.status == 2 and words in result.err and not home.exists()


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_missing_extra_says_how_to_install_it(monkeypatch, library):
    assert len(zero("games", library, "--json").json) > 15
    monkeypatch.setitem(LIBRARIES, library, "not_installed")
    assert f'pip install ".[{library}]"' in zero("train", f"{library}:any").err


def test_each_has_one_name():
    assert canonical_name("OpenSpiel:Hex, board_size=5") == "openspiel:hex,board_size=5"
