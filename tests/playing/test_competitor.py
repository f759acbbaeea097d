"""Openings, and the end of a game of Go."""

from types import SimpleNamespace

import numpy as np
import pytest

from helpers import DEAD_STONE, ROOT
from zero.games.catalog import make_game
from zero.games.game_node import GameNode
from zero.players.player import RESIGN
from zero.playing.agent import load_agent
from zero.playing.competitor import Competitor, PlayOptions
from zero.playing.go_referee import AreaCount, assess, assessment_of

GO7, PASS = make_game("go7"), 49


def test_dead_stones_come_off_before_the_count():
    assessment = assessment_of(node := GameNode.at(GO7, f"{DEAD_STONE} pass"))
    assert np.argwhere(assessment.count.dead).tolist() == [[3, 1]] and assessment.count.score == "B+13.5"
    assert assessment.is_settled and assessment.is_hopeless(1) and not assessment.is_hopeless(0)
    assert node.returns.tolist() == [-1, 1]  # the rules of training and of rated games take none for dead


def test_a_game_that_gnu_go_has_finished_gets_its_score():
    if not (path := ROOT.parent / "shared" / "cases" / "dead-stones.txt").exists():
        pytest.skip("needs ../shared/cases")
    assert assessment_of(GameNode.at(make_game("go9"), path.read_text())).count.score == "W+0.5"


def test_with_no_stone_dead_the_count_is_that_of_the_rules():
    rng = np.random.default_rng(0)
    for _ in range(5):
        node = GameNode.start(game := make_game("go5"))
        while not node.state.done:
            node = node.after(rng.choice(np.flatnonzero(node.state.legal)))
        assert game.summary(node.state).endswith(AreaCount(game.picture(node.state), np.zeros((5, 5), bool), 7.5).score)


def test_an_open_board_is_not_settled_and_a_handicap_is_not_hopeless():
    stones = np.full((7, 7), -1)
    assert not assess(stones, 7.5).is_settled
    stones[1::2, 1::2] = 0
    assert not assess(stones, 0.5).is_hopeless(1)


@pytest.fixture
def agent(registry):
    return load_agent(registry, "rung:15", "go7")


def test_it_passes_back_in_a_settled_game_or_else_captures_first(agent):
    node = GameNode.at(GO7, DEAD_STONE)
    assert Competitor(agent, PlayOptions()).choose(node).move == PASS
    capturing = Competitor(agent, PlayOptions(passes=False))
    while (move := int(capturing.choose(node).move)) != PASS:
        node = node.after(move).after(PASS)
    assert node.after(PASS).returns.tolist() == [1, -1]


def test_it_does_not_end_an_open_game_because_the_komi_would_win_it(agent):
    assert Competitor(agent, PlayOptions()).choose(GameNode.at(GO7, "pass")).move not in (PASS, RESIGN)


def test_it_passes_back_in_an_unsettled_game_once_it_leads_and_is_asked_twice(agent):
    def reply(position):
        return agent.rules.move_names[Competitor(agent, PlayOptions()).choose(GameNode.at(agent.rules, position)).move]

    assert reply("D4 pass") != "pass" and reply("A1 D4 pass C3 pass") == "pass"
    assert reply("D4 A1 C3 A2 E5 B1 pass G7 pass") != "pass"


def test_it_resigns_only_when_it_is_hopeless_and_may(agent):
    lost = GameNode.at(GO7, DEAD_STONE + " C2")
    assert all(Competitor(agent, PlayOptions(passes=each)).choose(lost).move == RESIGN for each in (True, False))
    assert Competitor(agent, PlayOptions(resigns=False)).choose(lost).move != RESIGN
    assert Competitor(agent, PlayOptions()).choose(lost.before.before.after(6)).move != RESIGN


def test_a_hint_does_not_count_on_dead_stones(agent):
    """As the board stands, White would win by passing back."""
    advice = Competitor(agent, PlayOptions()).advise(GameNode.at(GO7, f"{DEAD_STONE} C2 G4 pass"))
    assert advice.seat == 1 and advice.value < -0.5


@pytest.mark.parametrize(
    ("typed", "limit", "seconds"),
    [
        ("first", None, None),
        ("first", 5, 5),
        ("first,sims=32", 60, None),
        ("first,sims=32", 0, 0),
        ("first,time=2s", None, 2),
        ("first,time=2s", 1, 1),
        ("first,sims=0", 1, None),
    ],
)
def test_a_clock_replaces_the_default_budget_and_limits_any_other(trained, monkeypatch, typed, limit, seconds):
    deadlines, competitor = [], Competitor(load_agent(trained, typed), PlayOptions())
    monkeypatch.setattr("zero.playing.competitor.time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr("zero.playing.competitor.think", lambda search, deadline: deadlines.append(deadline) or [])
    competitor.choose(GameNode.start(competitor.agent.rules), limit)
    assert deadlines == [seconds] * (seconds is not None)


def test_a_seed_decides_the_opening(agent):
    def opening(seed):
        node, competitor = GameNode.start(GO7), Competitor(agent, PlayOptions(seed))
        for _ in range(6):
            node = node.after(int(competitor.choose(node).move))
        return node.moves

    assert len(set(map(opening, range(6)))) >= 4 and opening(3) == opening(3)
