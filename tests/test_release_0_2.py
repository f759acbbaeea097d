"""What release 0.2.0 stored. `record.py`, beside the fixtures, says how that release made them."""

import json
import shutil
from pathlib import Path

import pytest

from helpers import FIXTURES, as_listed_now, assert_plays_as, part_of, zero
from zero.storage.archive import read_export

pytestmark = pytest.mark.slow

RELEASE = FIXTURES / "release-0.2.0"
RUNS, VIEWS = (json.loads((RELEASE / f"{name}.json").read_bytes()) for name in ("runs", "views"))
PILE = RUNS["pile"]["game"]


@pytest.fixture(autouse=True)
def users_files(tmp_path):
    shutil.copytree(RELEASE / "code", tmp_path, dirs_exist_ok=True)
    shutil.unpack_archive(RELEASE / "exports.zip", "exports")


@pytest.fixture
def old_home(home):
    shutil.unpack_archive(RELEASE / "home.zip", home)


def test_the_home_has_all_its_runs_games_and_rungs(old_home):
    for words, recorded in VIEWS.items():
        if words == "ls --all":  # ratings at poker now follow the payoff, and a landmark needs a curve
            recorded = [as_listed_now(row) | {"landmark": None} for row in recorded]
            recorded = [{k: v for k, v in row.items() if row["run"] != "cards" or "elo" not in k} for row in recorded]
        assert part_of(zero(*words.split(), "--json").json, recorded) == recorded
    assert zero("doctor").status == 0


def test_ratings_with_stakes_are_fitted_again_whichever_command_comes_first(old_home):
    assert zero("export", "cards", "-o", "cards.zero").status == 0
    (row,) = zero("ls", "--name", "cards", "--json").json
    exported = [each.elo for each in read_export(Path("cards.zero"))[0].ratings]
    assert row["stake"] and row["elo"] is not None and pytest.approx(row["elo"], abs=1) in exported


@pytest.mark.parametrize("name", list(RUNS))
def test_a_run_plays_the_same_moves_and_resumes(old_home, name):
    run = RUNS[name]
    train = ["train", run["game"], "--name", name, "--no-rate", *["--judge", "judge.py:prefer"] * (name == "judged")]
    assert zero(*train).status == 0  # which also tells the home where the user's files are now
    for agent, views in run["views"].items():
        assert_plays_as(agent, run["positions"], views)
    assert (resumed := zero(*train, "--iterations", run["iterations"] + 1)).status == 0 and "Warning" not in resumed.err
    for agent, views in run["resumed_views"].items() if name != "judged" else ():  # a judge answers in its own time
        assert_plays_as(agent, run["positions"], views, tolerance=1e-3)


@pytest.mark.parametrize("name", list(RUNS))
def test_an_export_plays_the_same_moves(name):
    run = RUNS[name]
    for agent, views in run["views"].items():
        assert zero("import", f"exports/{agent}.zero", *["--game", run["game"]] * (".py:" in run["game"])).status == 0
        assert_plays_as(agent, run["positions"], {"0": views["0"]})


def test_a_tracked_run_plays_and_its_games_count(old_home):
    assert zero("import", "exports/tracked.zero", "--network", "bot.py:Bot").status == 0
    assert zero("match", "tracked", "random", "--games", 2).status == 0
    assert {row["run"]: row["rated_games"] for row in zero("ls", "tictactoe", "--json").json}["tracked"] == 8 + 2


def test_a_bot_with_a_path_keeps_its_games(old_home):
    Path("private").mkdir()
    Path("private/place.txt").write_text("1")
    rows = zero("arena", "tictactoe", "--pool", "bot.py:Bot,file=private/place.txt", "--games", 0, "--json").json
    assert [row["rated_games"] for row in rows if row["agent"].startswith("bot.py")] == [4]
    shutil.unpack_archive(RELEASE / "home.zip", "again")
    assert not zero("import", "again", "--json").json["new"]


def test_run_files_bring_what_the_home_has(old_home):
    for name in ("grown", "judged", "five"):
        assert not zero("import", f"exports/{name}-run.zero", "--json").json["new"]
        assert zero("import", f"exports/{name}-run.zero", "--home", "other").status == 0
        here, there = (zero("show", name, "--json", *more).json for more in ([], ["--home", "other"]))
        assert there["metrics"] == here["metrics"] and len(there["checkpoints"]) == len(here["checkpoints"])


def test_an_unedited_card_is_replaced(old_home):
    assert zero("export", "grown@1", "--format", "dir", "-o", "exports/grown").err == ""
    assert "# grown@1" in Path("exports/grown/README.md").read_text()


def test_a_user_s_game_keeps_its_ratings_and_its_ladder_until_its_rules_change(old_home, registry):
    def newest():
        return zero("arena", "pile.py:Pile", "--pool", "pile", "--sims", 0, "--games", 0, "--json")

    Path("pile.py").write_text(Path("pile.py").read_text() + "\n    def describe(self, seat):\n        return 'New.'\n")
    (row,) = (row for row in newest().json if row["run"])
    assert row["game"] == PILE and row["rated_games"] > 0 and row["ladder"] == VIEWS[f"ladder {PILE}"][0]["ladder"]
    shutil.unpack_archive(RELEASE / "home.zip", "again")
    assert not zero("import", "again", "--json").json["new"]

    Path("takes.py").write_text(Path("takes.py").read_text().replace("range(3)", "range(2)"))
    assert "have changed since pile" in newest().err
    assert "is for other rules" in zero("match", "random", "rollout:4", "--game", PILE, "--games", 2).err


def test_rules_that_were_changed_before_the_upgrade_are_told_by_the_stored_games(old_home):
    Path("takes.py").write_text(Path("takes.py").read_text().replace("range(3)", "range(2)"))
    assert "cannot be shown to have the rules" in zero("train", PILE, "--name", "pile", "--iterations", 13).err


def test_a_ladder_file_opens():
    assert zero("import", "exports/pile.ladder", "--game", PILE).status == 0
    assert zero("ladder", PILE, "--json").json == VIEWS[f"ladder {PILE}"]
    assert zero("match", "rung:2", "random", "--game", PILE, "--games", 2, "--json").json["games"] == 2
