import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

import zero as api
from helpers import FIXTURES, snapshot, zero
from zero.games.catalog import make_game
from zero.registry.records import Rating
from zero.studies.balance.agents import _donors, named_agent
from zero.studies.balance.games import Allowance, Played, level_of
from zero.studies.balance.verdict import Edges, fairest_of, seat_names, verdict_on

PILES = ["pile.py:Pile,stones=20", "pile.py:Pile"]
GAME = make_game("tictactoe")


def played(first, second, draws=0):
    results = [(1.0, -1.0)] * first + [(-1.0, 1.0)] * second + [(0.0, 0.0)] * draws
    return [Played((0,), each, "rules", 0) for each in results]


def verdict(*levels, against_random=1.0, distinct=100):
    games = [played(*each) for each in levels]
    top = level_of(GAME, "agent", games[-1])
    return verdict_on(
        seat_names(GAME),
        top,
        [Edges.of(each) for each in games],
        Rating(against_random, against_random - 0.1),
        distinct,
    )


@pytest.mark.parametrize(
    ("levels", "words", "settled"),
    [
        ([(200, 200), (290, 110), (300, 100), (300, 100)], "favours the first seat, which wins 75%", True),
        ([(200, 200), (220, 180), (260, 140), (340, 60)], "still growing", False),
        ([(200, 200), (240, 160), (260, 140), (280, 120)], "still growing", False),
        ([(200, 200), (380, 20), (340, 60), (260, 140)], "still shrinking", False),
        ([(200, 200), (300, 100), (120, 280), (110, 290)], "weaker play favours the first seat", False),
        ([(300, 100), (110, 290), (110, 290), (110, 290)], "random play favours the first seat", False),
        ([(240, 120, 40), (40, 10, 350), (4, 0, 396), (0, 0, 400)], "It is a draw", True),
        ([(200, 200), (205, 195), (195, 205), (202, 198)], "It is fair", True),
        ([(8, 8), (9, 7), (9, 7), (10, 6)], "16 games cannot rule one out", None),
        ([(200, 200), (400, 0)], "one level of play", None),
    ],
)
def test_verdicts(levels, words, settled):
    text, found = verdict(*levels)
    assert words in text and found is settled and ("unsettled" in text) == (settled is False)


@pytest.mark.parametrize("flaw", [{"against_random": 0.5}, {"distinct": 1}])
def test_an_agent_that_has_learned_nothing_or_repeats_one_game_settles_nothing(flaw):
    text, settled = verdict(*[(400, 0)] * 4, **flaw)
    assert settled is None and "says little" in text


def test_a_share_has_wilsons_interval():
    seat = level_of(GAME, "agent", played(30, 8, 2)).seats[0]
    assert (seat.win_share_low, seat.win_share_high) == pytest.approx(
        stats.binomtest(30, 40).proportion_ci(method="wilson")
    )


def test_equal_seats_are_rarely_told_apart():
    rng = np.random.default_rng(0)
    games = ([Played((0,), tuple(rng.permutation(4)), "", 0) for _ in range(64)] for _ in range(200))
    assert sum(Edges.of(each).favours is not None for each in games) <= 10


def test_slow_games_get_fewer_rounds(monkeypatch):
    now = [0]
    monkeypatch.setattr("zero.studies.balance.games.awake_seconds", lambda: now[0])
    for seconds, rounds in {0: [32, 32, 32, 4], 20: [32, 32]}.items():
        for games in Allowance(100, 30, 32, False).rounds():
            assert games == rounds.pop(0)
            now[0] += seconds
        assert not rounds


def test_perfect_play_agrees_with_theory(registry):
    shutil.copy(FIXTURES / "pile.py", ".")
    lost, won = api.balance(PILES, agent="pile.py:Perfect", count=32, seed=0)
    assert [(each.favours, each.seats[0].win_share) for each in (lost, won)] == [(1, 0), (0, 1)]
    assert [(each.move, each.share, each.mean_return) for each in won.openings] == [
        ("1", 1, 1),
        ("2", 0, -1),
        ("3", 0, -1),
    ]
    assert "equally unfair" in won.comparison and won.fairest is lost.fairest is None and won.mean_plies == 11
    assert not registry.runs.all() and len(zero("report", "--json").json) == 2
    fairest, sentence = fairest_of([lost, replace(won, edge=0.05)])
    assert fairest.game == PILES[1] and sentence.startswith(f"{PILES[1]} is fairest: its edge is 0.05")


def test_an_agent_at_hand_plays_varied_games_and_the_report_draws_them(trained, browser, tmp_path):
    (found,) = zero("balance", "tictactoe", "--games", 64, "--seed", 0, "--json").json
    assert found["agent"].startswith("first@") and found["distinct_games"] > 16 and len(trained.runs.all()) == 1
    assert [level["games"] for level in found["levels"]] == [64] * 4 and found["levels"][0]["agent"] == "random"
    assert sum(seat["win_share"] for seat in found["seats"]) + found["draw_share"] == pytest.approx(1)
    openings = {each["move"]: each for each in found["openings"]}
    assert len({openings[corner]["mean_return"] for corner in ("a1", "a3", "c1", "c3")}) == 1
    assert (openings["c1"]["target"], openings["c1"]["same_as"]) == ([0, 2], "a1")
    assert sum(each["share"] for each in openings.values()) == pytest.approx(1)

    assert zero("report", "-o", "report.html").status == 0
    browser.get((tmp_path / "report.html").as_uri())
    assert browser.find_element("css selector", ".verdict").text == found["verdict"]
    assert len(browser.find_elements("css selector", ".firsts .first")) == 9
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    drawn = browser.execute_script("return document.querySelector('.small-plot').data[0].y")
    assert drawn == [level["seats"][0]["mean_return"] for level in found["levels"]] and not browser.get_log("browser")
    api.import_runs(trained.home, home=tmp_path / "other")
    assert zero("report", "--json", "--home", tmp_path / "other").json[0]["balance"]["result"] == found


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tictactoe", "--games", 2], "--games must be from"),
        (["tictactoe", "conect4"], "Unknown game"),
        (["tictactoe", "--agent", "nobody"], "Unknown agent"),
        (["connect4", "--agent", "first"], "plays tictactoe"),
        (["tictactoe", "--for", "soon"], "soon"),
        ([f"{FIXTURES / 'lever.py'}:Lever"], "for one player"),
    ],
)
def test_a_wrong_request_changes_nothing(trained, words, message):
    before = snapshot(trained.home)
    status, _, err = zero("balance", *words)
    assert status == 2 and message in err and snapshot(trained.home) == before


@pytest.mark.slow
def test_a_variant_starts_from_an_agent_whose_weights_fit(registry):
    shutil.copy(FIXTURES / "pile.py", ".")
    parent = api.train(PILES[1], iterations=12, rate=False, name="parent", quiet=True)
    words = ["balance", *PILES, "--agent", "parent", "--for", "1s", "--games", 64]
    lost, won = zero(*words, "--json").json
    assert (lost["favours"], won["favours"], won["openings"][0]["move"]) == (1, 0, "1")
    assert (lost["parent"], lost["inherited_seconds"], won["parent"]) == (parent.agent, parent.train_seconds, None)
    assert f"of {parent.agent}" in " ".join(zero(*words).out.split()) and len(registry.runs.all()) == 2


def test_every_board_of_five_in_a_row_is_a_variant_of_the_others(registry):
    game = make_game("caro,size=11")
    assert named_agent(registry, "caro-reference", "caro,size=11", game).game == "caro"
    assert [each.run.game for each in _donors(registry, game, None)] == ["caro"]
    assert [each.run.game for each in _donors(registry, make_game("gomoku,size=9"), None)] == ["caro", "gomoku"]


@pytest.mark.slow
def test_connect_four_favours_the_first_seat_and_the_centre():
    (found,) = api.balance("connect4", count=24, seed=0, quiet=True)
    assert found.agent.startswith("connect4-reference") and found.seats[0].mean_return > 0
    assert max(found.openings, key=lambda each: each.mean_return_low).move == "4"
