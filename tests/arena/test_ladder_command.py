"""`zero ladder`, with real games of tic-tac-toe."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from helpers import FIXTURES, TINY_FLAGS, flip_a_bit, snapshot, stored_games, zero
from zero import build_ladder, export_ladder, import_ladder, list_agents, list_rungs
from zero.registry import Registry
from zero.storage.ladder import INDEX, read_ladder

BUILD = ("ladder", "tictactoe", "--build", "first,sims=4", "--precision", 150, "--name", "ours", "--seed", 0)


@pytest.fixture(scope="session")
def built_home(trained_home, tmp_path_factory):
    shutil.copytree(trained_home, home := tmp_path_factory.mktemp("built") / "home")
    with pytest.MonkeyPatch.context() as patch:  # each budget would compile a search of its own
        patch.setattr("zero.arena.ladders.candidates._SIMS", ())
        patch.setattr("zero.arena.ladders.calibration.TOP_SIMS", 32)
        assert zero(*BUILD, "--home", home).status == 0
    return home


@pytest.fixture
def built(built_home, home, monkeypatch):
    monkeypatch.setattr("zero.arena.ladders.candidates._SIMS", ())
    shutil.copytree(built_home, home)
    return Registry(home)


@pytest.fixture
def file(built_home):
    return export_ladder("tictactoe", "sent.ladder", home=built_home)


def edited(file, change):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile("edited.ladder", "w") as new:
        change(index := json.loads(old.read(INDEX)))
        for name in old.namelist():
            new.writestr(name, json.dumps(index) if name == INDEX else old.read(name))
    return "edited.ladder"


def test_a_build_takes_the_place_of_the_ladder_that_built_itself_and_keeps_every_rating(built):
    assert all(
        row.ladder == "ours v1" and row.elo and not row.ladder_margin for row in list_agents(every_checkpoint=True)
    )


def test_the_rungs_rise_from_random_play_and_the_home_moves_to_them(built):
    rows = zero("ladder", "tictactoe", "--json").json
    assert [each["agent"] for each in rows] == [f"rung:{n}" for n in range(1, len(rows) + 1)] and len(rows) > 2
    assert [each["elo"] for each in rows] == sorted(each.elo for each in list_rungs("tictactoe"))
    assert rows[0]["elo"] == 0 and list_agents()[0].ladder == "ours v1"
    assert "rollout:16" in zero("ladder", "tictactoe").out and "on the ladder ours v1" in zero("ls").out
    assert zero("doctor").status == 0


def test_the_same_build_again_plays_nothing_and_changes_nothing(built):
    games, files = len(stored_games(built)), snapshot(built.home / "ladders")
    assert zero(*BUILD).status == 0
    assert len(stored_games(built)) == games and snapshot(built.home / "ladders") == files


def test_a_landmark_leaves_the_scale_as_it_is(built):
    before = built.ladders.find("tictactoe").ladder
    build_ladder("tictactoe", landmarks={"<b>My</b> first": "first@1"}, precision=100)
    after = built.ladders.find("tictactoe").ladder
    assert (after.title, after.rungs) == (before.title, before.rungs)
    assert (after.landmarks[-1].name, after.landmarks[-1].agent) == ("<b>My</b> first", None)
    assert "<b>My</b> first" in [each["opponent"] for each in zero("show", "first", "--json").json["milestones"]]


def test_another_home_rates_an_import_by_the_rungs_alone(built_home, file, registry):
    assert zero("export", "first", "-o", "agent.zero", "--home", built_home).status == 0
    assert zero("import", file, "--json").json == {"ladder": "ours v1", "game": "tictactoe", "new": True}
    assert import_ladder(file) == "ours v1" and not zero("import", file, "--json").json["new"]
    assert zero("import", "agent.zero").status == 0
    rows = zero("arena", "tictactoe", "--pool", "first", "--seed", 0, "--json").json
    assert {each["ladder"] for each in rows} == {"ours v1"}
    assert next(each for each in rows if each["run"])["elo"] > 0
    names = registry.results.player_names(1)
    assert all(any(names[id_].startswith("rung:") for id_ in game.players) for game in stored_games(registry))
    assert not any("faded" in name for name in names.values())
    assert "ours v1" in zero("show", "first").out.partition("As its exporter measured it")[2]


def test_an_old_home_keeps_its_games_and_moves_when_it_next_plays(home, file, registry):
    shutil.copytree(FIXTURES / "format-1" / "home", home)
    games = stored_games(registry)
    assert zero("import", file).status == 0 and list_agents()[0].ladder is None
    assert "To move to the ladder ours v1: zero arena tictactoe --pool kept" in zero("ls").out
    assert zero("arena", "tictactoe", "--pool", "kept", "--games", 32).status == 0
    assert list_agents()[0].ladder == "ours v1" and stored_games(registry)[: len(games)] == games


def test_a_rung_plays_wherever_a_player_is_named(built):
    top = list_rungs("tictactoe")[-1].agent
    assert zero("match", top, "RUNG:1", "--game", "tictactoe", "--games", 64, "--seed", 0, "--json").json["elo"] > 0
    Path("positions").write_text("b2")
    assert zero("analyze", "rung:2", "--game", "tictactoe", "--positions", "positions", "--json").json[0]["move"]


@pytest.mark.slow
def test_a_run_trains_against_rungs_and_goes_on(built):
    words = ("train", "tictactoe", "--name", "second", "--no-rate", *TINY_FLAGS)
    assert zero(*words, "--opponent", "rung:2", "--opponent", "rung:1", "--iterations", 1).status == 0
    assert zero(*words, "--opponent", "rung:2", "--opponent", "rung:1", "--iterations", 2).status == 0
    rung, random = zero("show", "second", "--json").json["opponents"]
    assert rung.startswith("rung:2 (") and random == "random"


def test_a_later_version_replaces_an_earlier_one_and_not_the_reverse(file):
    earlier = edited(file, lambda index: index["rungs"].pop())
    assert import_ladder(earlier) == "ours v1"
    later = Path(edited(file, lambda index: index.update(version=2))).rename("later")
    assert zero("import", later).status == 0 and import_ladder(file) == "ours v2"
    assert len(list_rungs("tictactoe")) == len(read_ladder(file).rungs)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda index: index["rungs"][-1].update(elo=9000), "other rungs than ours v1"),
        (lambda index: index["rungs"][-1].update(elo=-1), "must rise"),
        (lambda index: index["rungs"][-1].update(network="0" * 64), "damaged"),
        (lambda index: index["rungs"][-1].update(sims=10**6), "damaged"),
        (lambda index: index["conditions"].update(rules_version=7), "rules version 7"),
        (lambda index: index.update(game="chess"), "does not have"),
        (lambda index: index.update(game="connect2"), "damaged"),
        (lambda index: index.update(name="../up"), "damaged"),
        (lambda index: index.update(format=99), "Upgrade zero"),
    ],
)
def test_a_wrong_file_is_refused_and_changes_nothing(built, file, change, message):
    before = snapshot(built.home)
    status, _, err = zero("import", edited(file, change))
    assert status == 1 and message in err and snapshot(built.home) == before


def test_a_flipped_bit_is_refused(file, home):
    with zipfile.ZipFile(file) as archive:
        weights = max(archive.infolist(), key=lambda each: each.compress_size)
    flip_a_bit(file, at=(weights.header_offset + weights.compress_size / 2) / file.stat().st_size)
    assert "damaged" in zero("import", file).err and not home.exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("ladder go5", "zero ladder go5 --build RUN"),
        ("ladder tictactoe first", "--build and the runs"),
        ("ladder tictactoe --build", "--build and the runs"),
        ("ladder tictactoe --new", "need --build"),
        ("ladder tictactoe --build frist", "Did you mean 'first'"),
        ("ladder go5 --build first", "plays tictactoe"),
        ("ladder tictactoe --build random", "--landmark"),
        ("ladder tictactoe --build first --precision 0", "from 5 to 200"),
        ("ladder tictactoe --build first --name a/b", "cannot name a ladder"),
        ("ladder tictactoe --landmark first,sims=4", "a name and an agent"),
        ("ladder tictactoe --landmark =first", "one line"),
        ("match first rung:0", "needs a number from 1"),
        ("match first rung:99", "needs a number from 1"),
        ("match first rung:2,sims=8", "frozen"),
        ("match rung:1 rung:2", "--game"),
        ("import lost.ladder", "There is no file"),
        ("train tictactoe --until 9000", "ends at"),
        ("train tictactoe --until gnugo:1", "tictactoe"),
        ("train tictactoe --until nan", "an Elo or an agent"),
        ("train tictactoe --until 100 --no-rate", "needs ratings"),
        ("train tictactoe --name first --until best", "of first itself"),
    ],
)
def test_wrong_calls(built, words, message):
    before = snapshot(built.home / "ladders"), stored_games(built), built.runs.all()
    status, out, err = zero(*words.split())
    assert (status, out) == (2, "") and message in err
    assert (snapshot(built.home / "ladders"), stored_games(built), built.runs.all()) == before


def test_one_name_is_one_scale(built):
    assert "already has a ladder called ours" in zero(*BUILD, "--new").err
