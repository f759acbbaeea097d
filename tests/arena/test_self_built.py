"""Ladders that build themselves, and how they travel."""

import itertools
import math
import shutil
import zipfile
from pathlib import Path

import pytest
from msgspec.structs import replace

import zero as api
from helpers import FIXTURES, TINY, TINY_FLAGS, snapshot, stored_games, zero
from simulation import SimulatedArena
from zero.arena.arena import Arena
from zero.arena.schedule.goal import Goal
from zero.games.catalog import make_game
from zero.registry import Registry
from zero.storage.archive import RUNGS, read_networks, write_ladder
from zero.storage.ladder import MIN_GAP, Rung


def ladder_of(home):
    return Registry(home).ladders.find("tictactoe").ladder


def train(home, name, **more):
    return api.train("tictactoe", name=name, iterations=3, settings=TINY, home=home, quiet=True, **more)


def test_a_first_run_leaves_a_ladder_and_its_uncertainty_is_given_once(trained, home):
    ladder, rows = ladder_of(home), zero("ls", "--all", "--json").json
    assert all(b.elo - a.elo >= max(MIN_GAP, b.margin) - 1 for a, b in itertools.pairwise(ladder.rungs))
    margin = round(math.hypot(*(rung.margin for rung in ladder.rungs)))
    assert {(row["ladder"], row["ladder_margin"]) for row in rows} == {(ladder.name, margin)} and margin > 0
    assert rows[-1]["elo_high"] - rows[-1]["elo"] <= 75 and not rows[-1]["above_ladder"]
    assert zero("ls", "--all").out.count(f"±{margin}.") == 1 and "built itself" in zero("ladder", "tictactoe").out
    (from_random,) = zero("ls", "--anchor", "random", "--json").json
    assert from_random["elo_high"] - from_random["elo"] > margin  # that distance spans every gap


def test_it_outlives_its_run_and_later_runs_keep_its_scale(trained, home):
    before = ladder_of(home)
    assert zero("rm", "first", "--yes").status == zero("gc").status == 0
    row, after = train(home, "second", seed=1), ladder_of(home)
    assert row.ladder == before.title and row.elo is not None and after.rungs[: len(before.rungs)] == before.rungs


@pytest.mark.slow
def test_a_later_run_meets_the_nearest_earlier_one(trained, home):
    train(home, "second", seed=1)
    met = [sorted(each.players) for each in api.list_records("tictactoe")]
    assert met.count(["first@4", "second@3"]) >= 6  # both seats of each opening, up to symmetry


def test_the_arena_starts_one_for_a_run_that_was_not_rated_and_then_has_nothing_to_play(registry, home):
    train(home, "unrated", rate=False)
    assert not (home / "ladders").exists()
    assert next(row for row in api.run_arena("tictactoe", "latest:2") if row.run).ladder == ladder_of(home).title
    games = len(stored_games(registry))
    assert api.run_arena("tictactoe", "latest:2") and len(stored_games(registry)) == games


def test_a_player_far_above_it_that_cannot_be_a_rung_is_linked_through_its_own_past(tmp_path, devices):
    arena = SimulatedArena(Registry(tmp_path), devices, range(300, 2500, 200), 0, rungs=(0, 200), self_built=True)
    arena.rate(arena.run[-1:], Goal(64, 60))
    rating = arena.ratings[arena.run[-1]]
    assert rating.value is not None and rating.low < 2300 < rating.high


def test_an_export_puts_its_agent_on_the_same_scale_elsewhere(trained, home, tmp_path):
    (here,) = api.list_agents()
    for form, path in {"zero": "agent.zero", "dir": "folder", "run": "run.zero"}.items():
        assert zero("export", "first", "-o", path, "--format", form, "--json").json["rungs"] > 0
        assert zero("import", path, "--home", tmp_path / f"of-{form}").err == ""
        assert ladder_of(tmp_path / f"of-{form}").rungs == ladder_of(home).rungs
    there = next(row for row in api.run_arena("tictactoe", "first", home=tmp_path / "of-zero") if row.run)
    assert there.ladder == here.ladder and abs(there.elo - here.elo) < 100
    assert api.list_agents(home=tmp_path / "of-run")[0].ladder == here.ladder


def test_an_export_keeps_its_rungs_in_another_format(trained, home, tmp_path):
    api.export_agent("first", "agent.zero")
    folder = api.export_agent("agent.zero", "folder", format="dir", home=tmp_path / "empty")
    api.import_agent(folder, home=tmp_path / "other")
    assert ladder_of(tmp_path / "other").rungs == ladder_of(home).rungs


def test_an_export_leaves_stronger_rungs_at_home(trained, home, tmp_path):
    found = trained.ladders.find("tictactoe")
    secret = replace(found.ladder.rungs[-1], elo=5000, sims=64, source="secret@9")
    networks = read_networks(found.path, found.ladder).values()
    write_ladder(found.path, replace(found.ladder, rungs=(*found.ladder.rungs, secret)), networks)
    api.import_agent(api.export_agent("first", "agent.zero"), home=tmp_path / "other")
    assert ladder_of(tmp_path / "other").rungs == found.ladder.rungs
    api.import_runs(home, home=tmp_path / "other")  # a whole home brings the rest
    assert ladder_of(tmp_path / "other").rungs[-1] == secret


def test_an_agent_whose_rungs_are_damaged_still_arrives(trained, tmp_path):
    with zipfile.ZipFile(api.export_agent("first", "agent.zero")) as old, zipfile.ZipFile("odd.zero", "w") as new:
        for name in old.namelist():
            new.writestr(name, b"no zip" if name == RUNGS else old.read(name))
    status, out, err = zero("import", "odd.zero", "--home", tmp_path / "other")
    assert status == 0 and "Imported first@4" in out and "left behind" in err


@pytest.mark.slow
def test_homes_that_merge_each_other_end_with_one_scale(trained, home, tmp_path):
    own, theirs = ladder_of(home), train(other := tmp_path / "other", "second", seed=1)
    assert own.title != theirs.ladder and f"keeps its ladder {own.title}" in zero("import", other).err
    first, second = api.list_agents()
    assert first.ladder == second.ladder == own.title
    assert second.rating.margin > 1.5 * theirs.rating.margin  # it has met no rung of this ladder yet
    assert second.elo_low < theirs.elo < second.elo_high
    assert zero("import", home, "--home", other).err == ""
    assert {row.ladder for row in api.list_agents(home=other)} == {own.title}
    before = snapshot(home / "ladders")
    assert zero("import", other).err == "" and snapshot(home / "ladders") == before


def test_two_arenas_raise_one_ladder(trained, home, devices):

    arena, found = Arena(trained, make_game("tictactoe"), devices), trained.ladders.find("tictactoe")
    higher = replace(found.ladder, rungs=(*found.ladder.rungs, replace(found.ladder.rungs[-1], elo=5000, sims=64)))
    write_ladder(found.path, higher, read_networks(found.path, found.ladder).values())
    arena.close()
    assert list(trained.results.ladders().values()) == [higher]


@pytest.mark.slow
def test_changed_rules_get_a_ladder_of_their_own_and_the_old_one_comes_back():
    game, file = "pile.py:Pile", Path(shutil.copy(FIXTURES / "pile.py", "."))
    rules, titles = file.read_text(), []
    for number, text in enumerate(
        [rules, rules.replace("[1, -1] if self.seat == 0", "[1, -1] if self.seat == 1"), rules]
    ):
        file.write_text(text)
        result = zero("train", game, "--iterations", 6, "--seed", number, *TINY_FLAGS, "--json")
        assert "Warning" not in result.err and zero("ladder", game, "--json").json[0]["ladder"] == result.json["ladder"]
        titles.append(result.json["ladder"])
    assert titles[0] == titles[2] != titles[1]


@pytest.mark.slow
def test_a_game_that_is_only_won_or_lost_gets_one_whatever_a_win_pays():
    rules = (FIXTURES / "pile.py").read_text().replace("[1, -1]", "[100, -100]").replace("[-1, 1]", "[-100, 100]")
    Path("pile.py").write_text(f"{rules}\n\nPile.max_return = 100\n")
    row = zero("train", "pile.py:Pile", "--iterations", 6, *TINY_FLAGS, "--json").json
    assert row["stake"] is None and row["ladder"].startswith("pile-")


def test_a_margin_between_two_ratings_counts_the_gaps_between_them(trained, home):
    ladder = replace(ladder_of(home), rungs=(Rung(), Rung(200, 30), Rung(400, 40), Rung(600, 120)))
    assert [ladder.margin_between(*ends) for ends in ((410, 390), (400, 0), (0, 900))] == [0, 50, 130]


def test_a_damaged_one_is_set_aside_and_another_takes_its_place(trained, home):
    old, games = trained.ladders.find("tictactoe"), stored_games(trained)
    old.path.write_bytes(old.path.read_bytes()[:1000])
    assert "doctor --repair" in zero("arena", "tictactoe").err and "ladders" in zero("doctor").out
    assert "A ladder" in zero("doctor", "--repair").out and zero("doctor").status == 0
    row = next(row for row in api.run_arena("tictactoe", "first") if row.run)
    assert row.ladder not in (None, old.ladder.title) and stored_games(trained)[: len(games)] == games
