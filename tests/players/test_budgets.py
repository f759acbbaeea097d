"""A search budget travels inside its player."""

import subprocess
import sys
from pathlib import Path

import pytest

from helpers import encoded, flags, stored_games, tiny, zero
from zero.players.network import network_player
from zero.trainer import opponents


def test_a_checkpoint_meets_itself_at_another_budget_and_each_side_plays_with_its_own(trained):
    before = len(stored_games(trained))
    match = zero("match", "first@1,sims=32", "first@1", "--sims", 0, "--games", 18, "--json").json
    assert (match["a"], match["a_sims"], match["b"], match["b_sims"]) == ("first@1 (32 sims)", 32, "first@1", 0)
    assert match["wins"] > match["losses"]
    records = zero("records", "tictactoe", "--json").json[before:]
    turns = {"first@1": [], "first@1 (0 sims)": []}
    for record in records:
        moves = f"{record['opening']} {record['moves']}".split()
        for ply in range(1, len(moves)):
            turns[record["players"][ply % 2]].append((" ".join(moves[:ply]), moves[ply]))
    for name, own in turns.items():
        Path("positions").write_text("\n".join(position for position, _ in own))
        views = zero("analyze", name, "--positions", "positions", "--json").json
        assert [view["move"] for view in views] == [move for _, move in own]


def test_a_pool_mixes_budgets(trained):
    pools = ("--pool=first,sims=4", "--pool=first", "--pool=first@4,sims=32", "--pool=latest:2,sims=0")
    rows = zero("arena", "tictactoe", *pools, "--games", 160, "--seed", 0, "--json").json
    rated = {row["agent"]: row["sims"] for row in rows if row["run"] and row["rated_games"]}
    assert rated == {"first@4": 32, "first@4 (4 sims)": 4, "first@4 (0 sims)": 0, "first@2 (0 sims)": 0}
    elo = next(row["elo"] for row in rows if row["sims"] == 4)
    assert zero("ls", "--sims", 4, "--json").json[0]["elo"] == elo
    assert zero("ls", "--reach", "first,sims=4", "--json").json == zero("ls", "--reach", elo, "--json").json
    assert "first@4 (4 sims)" in [row["Agent"] for row in zero("report", "--json").json[0]["leaderboard"]]


def test_commands_for_one_agent_take_a_budget(trained):
    Path("positions").write_text("b2")
    (view,) = zero("analyze", "first, SIMS = 4", "--positions", "positions", "--sims", 64, "--json").json
    assert sum(each["visits"] for each in view["candidates"]) == 4
    assert "against connect4-reference-v3 (0 sims): " in zero("play", "connect4,sims=0").out
    assert "against first@" in (shown := zero("play", "tictactoe,sims=0").out) and "(0 sims)" in shown
    assert zero("export", "first@2,sims=4", "--json").json["agent"] == "first@2"


def test_an_agent_that_never_searches_says_so(registry):
    assert zero("train", "tictactoe", "--algo=a2c", "--iterations=1", "--no-rate", *flags(tiny("a2c"))).status == 0
    match = zero("match", "latest,sims=64", "random", "--games", 2, "--json")
    assert match.json["a_sims"] == 0 and "never search" in match.err


@pytest.mark.slow
def test_an_opponent_keeps_its_own_budget_when_the_run_goes_on(trained, monkeypatch):
    real, budgets = opponents.choose_by_network, set()
    monkeypatch.setattr(opponents, "choose_by_network", lambda *given, sims: budgets.add(sims) or real(*given, sims))
    words = ["train", "tictactoe", "--name=pupil", "--algo=a2c", "--no-rate", *flags(tiny("a2c"))]
    assert zero(*words, "--iterations=1", "--opponent=first,sims=2", "--opponent=first@1").status == 0
    assert zero("show", "pupil", "--json").json["opponents"] == ["first@4 (2 sims)", "first@1"] and budgets == {2, 0}
    budgets.clear()
    assert zero(*words, "--iterations=2").status == 0 and budgets == {2, 0}


def test_players_are_parsed_without_jax(trained):
    program = """import sys
from zero.players.parse import parse_pool
from zero.registry import Registry
assert len(parse_pool(Registry(), ["all,sims=4", "gnugo:1", "rollout:4", "json:JSONDecoder"], "tictactoe")) == 6
assert "jax" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_deep_search_takes_fewer_positions_at_once(devices):
    sizes = {
        (name, sims): network_player(encoded(name), devices, None, sims).batch_size
        for name, sims in (("go9", 32), ("go9", 4096), ("go19", 4096))
    }
    assert sizes["go9", 32] > sizes["go9", 4096] > sizes["go19", 4096] == devices.count
