import csv
import io
import re
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from helpers import EXAMPLES, FIXTURES, ROOT, TINY_FLAGS, stored_games, zero
from zero.games.catalog import canonical_name, make_game
from zero.recipes.encoded import standard_view

QUICK = ["--iterations", 1, "--no-rate", "--json", *TINY_FLAGS]


@pytest.fixture
def mine(tmp_path):
    """A game and a network in a folder of the user's. Each leaves a mark when its file is run."""
    folder = tmp_path / "my gämes, new"
    folder.mkdir()
    for source, name in ((FIXTURES / "counting.py", "game.py"), (EXAMPLES / "my_net.py", "net.py")):
        text = source.read_text() + f"\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n"
        (folder / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return folder


@pytest.mark.slow
def test_a_python_game_and_an_own_network_from_training_to_another_home(mine, monkeypatch):
    game, network = f"{mine}/game.py:Counting", f"{mine}/net.py:MyNet"
    row = zero("train", game, *QUICK, "--set", f"network={network}").json
    assert (row["run"], row["game"]) == ("counting-1", "game.py:Counting")
    assert (
        zero("train", row["game"], "--name", "counting-1", "--iterations", 2, "--no-rate", "--json").json["iteration"]
        == 2
    )
    Path("positions").write_text("one two")
    analyze = ["analyze", "counting-1", "--positions", "positions", "--sims", 4, "--json"]
    view = zero(*analyze).json  # the home remembers where the files are
    assert view[0]["legal"] == ["one", "two"]
    assert zero("export", "-o", "agent.zero").status == 0
    assert str(mine) not in str(zero("show", "counting-1", "--json").json)

    # The receiver even has files of those names at hand.
    theirs = shutil.copytree(mine, Path("theirs").absolute())
    for name in ("agent.zero", "positions"):
        shutil.copy(name, theirs)
    (mark := Path("ran").absolute()).unlink()
    monkeypatch.chdir(theirs)
    monkeypatch.setenv("ZERO_HOME", "home")
    assert "has not been given net.py:MyNet" in zero("import", "agent.zero").err
    assert zero("ls", "--json").json[0]["game"] == "game.py:Counting" and zero("report", "-o", "page.html").status == 0
    assert "has not been given game.py:Counting" in zero(*analyze).err
    assert "zero arena YOUR_GAME" in zero("ls").out and not mark.exists()
    assert "must keep its name" in zero("import", "agent.zero", "--game", "net.py:MyNet").err
    assert zero("import", "agent.zero", "--game", "game.py:Counting", "--network", "net.py:MyNet").err == ""
    assert zero(*analyze).json == view and mark.exists()


@pytest.mark.slow
def test_changed_rules_never_share_a_pool_with_old_ones(registry):
    file, game = Path(shutil.copy(FIXTURES / "counting.py", "game.py")), "game.py:Counting"
    arena = ["arena", game, "--pool", "all", "--sims", 0, "--games", 4, "--json"]
    zero("train", game, *QUICK)
    file.write_text(file.read_text() + "# only a comment\n")
    assert (rated := zero(*arena)).json and "Warning" not in rated.err
    file.write_text(file.read_text().replace(">= 6", ">= 5"))
    file.write_text(file.read_text() + "    rules_version = 2\n")
    assert "counting-1@1 is for rules version 1" in zero(*arena).err
    assert (retrained := zero("train", game, *QUICK)).json["rules_version"] == 2 and "Warning" not in retrained.err
    assert {row["run"] for row in zero(*arena).json} == {"counting-2", None}
    assert [pool.rules_version for pool in registry.results.rating_lists().values()] == [1, 2]
    assert "share no scale" in zero("ls").out and "share no scale" in zero("compare", "counting-1", "counting-2").err


@pytest.mark.slow
def test_three_seats_with_dice_are_rotated_and_can_be_replayed(registry):
    game = f"{EXAMPLES}/pig.py:Pig,seats=3,goal=10"
    zero("train", game, *QUICK)
    match = zero("match", "pig-1", "random", "--games", 13, "--sims", 4, "--json").json
    assert match["games"] == match["wins"] + match["draws"] + match["losses"] == 12
    games = stored_games(registry)
    assert len({each.players for each in games}) == 6 and len({each.opening for each in games}) == 2
    assert zero("ls", "--json").json[0]["rated_games"] == 12
    rows = list(csv.DictReader(io.StringIO(zero("records", game).out)))
    Path("positions").write_text("\n".join(f"{row['opening']} {row['moves']}" for row in rows))
    views = zero("analyze", "pig-1", "--positions", "positions", "--json").json
    assert [view["result"] for view in views] == [[float(row[f"return_{seat}"]) for seat in range(3)] for row in rows]


def test_a_game_that_never_ends_shows_its_capped_share():
    game = f"{FIXTURES}/toys.py:Faulty,fault=endless"
    assert "100% reach the move cap" in zero("train", game, *QUICK).err
    assert "100% reached the move cap" in zero("match", "faulty-1", "random", "--games", 2, "--sims", 0).out


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("game.seats", "3", "the value head returns shape (3,), expected (2,)"),
        ("game.num_moves", "8", "the policy head returns shape (8,), expected (9,)"),
        (", self.value(features)", "", "must return a pair"),
        ("observation.ravel()", "observation", "net.py, line 25, in __call__"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_before_training(home, old, new, words):
    Path("net.py").write_text((EXAMPLES / "my_net.py").read_text().replace(old, new))
    result = zero("train", "tictactoe", "--set", "network=net.py:MyNet")
    assert result.status == 1 and words in result.err and not home.exists()


def test_a_module_and_an_entry_point(tmp_path, monkeypatch):
    (package := tmp_path / "offered").mkdir()
    shutil.copy(FIXTURES / "counting.py", package)
    (about := tmp_path / "offered-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: offered\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[zero.games]\ncount = offered.counting:Counting\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert canonical_name("COUNT, ballast = 1") == "count,ballast=1" and "offered.counting" in zero("games").out
    assert make_game("count").move_names == make_game("offered.counting:Counting").move_names == ("one", "two")
    assert "no module 'offered.nothing'" in zero("check", "offered.nothing:Counting").err


def test_the_tutorial_s_games_are_a_sound_one_and_the_example():
    pile, pawns = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "own-game.md").read_text(), re.DOTALL)
    assert pawns in (EXAMPLES / "pawns.py").read_text()
    Path("pile.py").write_text(pile)
    assert zero("check", "pile.py:Pile", "--games", 8, "--json").json["games"] == 8


def test_the_example_s_tree_search_takes_a_win_and_stops_one():
    bot = runpy.run_path(EXAMPLES / "mcts_bot.py")["Mcts"](str(EXAMPLES / "pawns.py"), "Pawns", 600)
    line, rng = ["a2a3", "f5f4", "a3a4", "f4f3", "a4b5", "f3e2"], np.random.default_rng(0)
    assert bot.move(SimpleNamespace(moves=line, seat=0, rng=rng)) in ("b5a6", "b5c6")
    assert bot.move(SimpleNamespace(moves=line[:-1], seat=1, rng=rng)) in ("a6b5", "c6b5")


def test_a_game_can_narrow_the_candidates_that_it_inherits(tmp_path):
    method = "\n    def candidates(self, state):\n        return super().candidates(state).at[0].set(False)\n"
    (file := tmp_path / "narrow.py").write_text((EXAMPLES / "boxes_jax.py").read_text() + method)
    game = standard_view(make_game(f"{file}:Boxes"))
    candidates = game.candidates(game.init(jax.random.key(0)))
    assert candidates.tolist() == [False] + [True] * (game.num_moves - 1)
