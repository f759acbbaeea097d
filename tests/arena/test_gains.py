"""Whether a run is still improving."""

from collections import Counter

import numpy as np
import pytest

from helpers import zero
from simulation import SimulatedArena, simulate
from zero.arena.rating.fit import Games
from zero.arena.rating.gains import gains_from_games, gains_in_return
from zero.arena.schedule.doubling import play_doubling
from zero.arena.schedule.limits import NO_LIMITS
from zero.registry import Registry
from zero.registry.gains import Gain, nearest_to_half
from zero.registry.records import Rating

CHAIN = [{100: 0, 200: 1}]


def gain_of(scores, complete=False, stake=None, chains=CHAIN):
    """`scores` are the later checkpoint's, in pairs of games."""
    count = len(scores)
    games = Games(np.ones(count, int), np.zeros(count, int), np.array(scores, float), np.arange(count) // 2, 1, stake)
    return gains_from_games(games, chains, {(1, 0)} if complete else ()).get(1)


def verdicts(lead, **conditions):
    rng = np.random.default_rng(0)
    played = (simulate(np.array([0, lead]), [(1, 0)], 64, rng, **conditions) for _ in range(300))
    return Counter(gains_from_games(games, CHAIN, ())[1].improving for games in played)


def test_a_climbing_run_is_told_from_a_flat_one():
    assert verdicts(180.0)[True] >= 290 and verdicts(75.0)[False] <= 15
    flat = verdicts(0.0, draws=0.6)
    assert flat[False] >= 270 and flat[True] <= 15


def test_a_few_games_cannot_tell_unless_no_others_are_possible():
    assert gain_of([1, 0] * 4) is None and gain_of([1, 0] * 8).improving is None
    exact = gain_of([1, 0] * 4, complete=True)
    assert exact.improving is False
    assert exact.text(200).startswith("gained 0 Elo from iteration 100 to 200, scoring 50%")


def test_a_flat_start_is_no_plateau():
    even, young = [0.5] * 120 + [1, 1, 0, 0] * 2, [{5: 0, 11: 1}]
    assert gain_of(even).improving is False and gain_of(even, chains=young).improving is None
    assert gain_of([1] * 32, chains=young).improving is True


@pytest.mark.parametrize(("score", "improving", "words"), [(1, True, "gained over"), (0, False, "lost over")])
def test_a_sweep_gives_a_bound(score, improving, words):
    gain = gain_of([score] * 32)
    assert gain.improving is improving and gain.lead.value is None and gain.text(200).startswith(words)


def test_with_stakes_a_gain_is_measured_against_a_typical_hand():
    hands = 0.5 + 0.02 * np.tile([1, 1, 1, -1, -1, -1, 1, -1], 4)
    assert gain_of(hands, stake=50).improving is None  # though its interval is within a few Elo


@pytest.mark.parametrize(("before", "improving"), [(300, True), (498, False), (490, None)])
def test_a_single_player_game_compares_mean_returns(before, improving):
    means = [Rating(value, value - 12, value + 12, 64, "return") for value in (before, 500)]
    assert gains_in_return(CHAIN, means, Rating(20, 18, 22, 64, "return"))[1].improving is improving


def test_half_of_the_training_is_neither_much_more_nor_much_less():
    assert nearest_to_half(60, [0, 10, 22, 29, 38, 57]) == [29, 38, 22] and nearest_to_half(1, [0, 1]) == []


@pytest.mark.parametrize(("lead", "games"), [(400, 32), (60, 128)])
def test_games_end_once_the_answer_is_clear(tmp_path, devices, lead, games):
    arena = SimulatedArena(Registry(tmp_path), devices, [0, 500, 0, 500 + lead], 1)
    for _ in range(2):
        play_doubling(arena, arena.pool.specs[arena.run[3]], NO_LIMITS)
        assert arena.rating_list.points(arena.run[3:], arena.run)[0].tolist() == [[0, games, 0, 0]]


def test_views_say_what_the_last_doubling_gained(trained):
    (row,), shown = zero("ls", "--json").json, zero("show", "first", "--json").json
    assert row["improving"] is shown["improving"] is not False and "from iteration 2 to 4" in row["last_doubling"]
    assert all(f"first {row['last_doubling']}" in zero(*words).out for words in (["ls"], ["show", "first"]))


def test_a_gain_from_too_few_samples_for_an_interval_is_still_told():
    text = Gain(4, Rating(40, None, None, 18), None, 0.56).text(8)
    assert text.startswith("gained 40 Elo from iteration 4 to 8") and "cannot tell" in text
