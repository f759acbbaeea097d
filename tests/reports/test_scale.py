"""What the views say of ratings on a ladder."""

import numpy as np
import pytest

from helpers import add_run, made_up_ladder, snapshot, zero
from simulation import SimulatedArena
from zero.arena.schedule.goal import Goal
from zero.registry.identities import PlayerIdentity
from zero.registry.records import Rating, RatingListKey
from zero.storage.archive import write_ladder
from zero.storage.ladder import Landmark

LADDER = made_up_ladder(
    range(0, 1001, 200),
    (
        Landmark("Club player", None, 520, 480, 560, 200, slope=0.5),
        Landmark("rollout:4", "rollout:4", 150, 110, 190, 200, slope=1),
    ),
)
CURVE = {1: (100, 40), 2: (380, 150), 4: (420, 150), 6: (500, 60), 7: (760, 100), 9: (1020, 80)}


@pytest.fixture
def climbing(registry):
    """The run `up`, with the ratings and margins of CURVE by iteration. An iteration takes 10 s."""
    write_ladder(registry.ladders.next_path("connect4"), LADDER, ())
    players = [PlayerIdentity(each.id, 32, None, 1) for each in add_run(registry, "up", iterations=CURVE)]
    ids = registry.results.enter(registry.results.open_list(RatingListKey("connect4", 1, "none")), players)
    ratings = (Rating(elo, elo - margin, elo + margin, 50) for elo, margin in CURVE.values())
    registry.results.save_ratings(dict(zip(ids, ratings, strict=True)), LADDER)


@pytest.mark.usefixtures("climbing")
class TestOnALadder:
    def test_milestones_say_no_more_than_the_intervals_do(self):
        texts = [each["text"].partition(",")[0] for each in zero("show", "up", "--json").json["milestones"]]
        assert texts == [
            "first beat random at iteration 1",
            "first beat rollout:4 by iteration 2",
            "first beat rung:2 at iteration 2",
            "first beat rung:3 between iteration 1 and 6",
            "first beat Club player between iteration 1 and 7",
            "first beat rung:4 at iteration 7",
            "has probably beaten rung:6 since iteration 9",
        ]
        assert "between iteration 1 and 6, after 10s to 1m (0.033 core-hours)" in zero("show", "up").out

    def test_rows_name_a_near_landmark_and_who_is_above_the_top(self):
        rows = zero("ls", "--all", "--json").json
        scores = [1 / (1 + 10 ** ((520 - elo) / 800)) for elo in (500, 760, 1020)]
        assert [row["landmark_score"] for row in rows[3:]] == pytest.approx(scores)
        assert rows[4]["landmark"] == "expected to score 67% against Club player"
        assert [row["above_ladder"] for row in rows] == [False] * 5 + [True]
        assert "^1020 ±80" in (text := zero("ls").out) and "up@9 is above the top rung" in text

    @pytest.mark.parametrize("words", ["ls", "ls --reach 5000", "show up", "compare up", "report --json"])
    def test_every_view_names_the_scale(self, words):
        assert "on the ladder test v1" in zero(*words.split()).out
        assert "relative to rung:3, on the ladder test v1" in zero(*words.split(), "--anchor", "rung:3").out

    @pytest.mark.parametrize(("target", "iteration"), [("rung:3", 4), ("rollout:4", 2), ("700", 7)])
    def test_reach_takes_rungs_and_landmarks(self, target, iteration):
        assert zero("ls", "--reach", target, "--json").json[0]["iteration"] == iteration

    def test_a_rung_as_anchor_adds_no_error_and_a_landmark_adds_its_own(self):
        (by_rung,), (by_landmark,) = (zero("ls", "--anchor", each, "--json").json for each in ("rung:3", "rollout:4"))
        assert (by_rung["elo"], by_rung["elo_high"], by_rung["anchor"]) == (620, 700, "rung:3")
        assert (by_landmark["elo"], by_landmark["elo_high"]) == pytest.approx((870, 870 + np.hypot(80, 40)))

    def test_an_anchor_moves_no_milestone(self):
        plain, moved = (zero("show", "up", *words, "--json").json for words in ([], ["--anchor", "rollout:4"]))
        for before, after in zip(plain["milestones"], moved["milestones"], strict=True):
            assert (after["text"], after["opponent_elo"]) == (before["text"], before["opponent_elo"] - 150)

    @pytest.mark.parametrize("own", [Rating(None, None, 900, 4), Rating(700, 600, 800, 64)])
    def test_a_landmark_is_reached_by_its_curve_whatever_its_rating_in_this_home(self, registry, own):
        (id_,) = registry.results.enter(1, [PlayerIdentity(None, None, "rollout:4", 1)])
        registry.results.save_ratings({id_: own}, LADDER)
        assert zero("ls", "--reach", "rollout:4", "--json").json[0]["iteration"] == 2
        assert "first beat rollout:4 by iteration 2" in zero("show", "up").out

    def test_an_anchor_needs_a_rating_in_that_game(self, registry):
        add_run(registry, "other", "go5")
        assert "no rating yet" in zero("ls", "--anchor", "gnugo:3").err
        assert "plays go5" in zero("show", "up", "--anchor", "other").err
        assert [row["anchor"] for row in zero("ls", "--anchor", "rung:2", "--json").json] == ["rung:2", None]


def test_a_home_without_games_is_on_the_shipped_ladder(registry):
    add_run(registry, "new")
    assert (
        zero("ls", "--anchor", "rung:3", "--json").json[0]["ladder"] == registry.ladders.find("connect4").ladder.title
    )


def test_without_a_ladder_an_anchor_takes_away_the_error_that_neighbours_share(registry, devices):
    arena = SimulatedArena(registry, devices, np.linspace(900, 2300, 8), seed=0)
    arena.rate(arena.run, Goal(128, precision=250))
    before = snapshot(registry.home)
    plain, relative = (zero("ls", "--all", *words, "--json").json for words in ([], ["--anchor", "simulated@7"]))
    assert [relative[6][key] for key in ("elo", "elo_low", "elo_high")] == [0, 0, 0]
    assert relative[7]["elo"] == pytest.approx(plain[7]["elo"] - plain[6]["elo"])
    assert relative[7]["elo_low"] < 200 < relative[7]["elo_high"]
    assert relative[7]["elo_high"] - relative[7]["elo"] < (plain[7]["elo_high"] - plain[7]["elo"]) / 2
    assert snapshot(registry.home) == before


def test_the_arena_rates_its_anchor_too(trained):
    rows = zero("arena", "tictactoe", "--pool", "first", "--anchor", "first@1", "--seed", 0, "--json").json
    by_name = {row["agent"]: row for row in rows}
    assert by_name["first@1"]["elo"] == 0 > by_name["random"]["elo"] and {row["anchor"] for row in rows} == {"first@1"}
