"""Rating on a ladder, and `--until`'s test, on simulated games."""

import numpy as np
import pytest

from simulation import SimulatedArena, false_stops
from zero.arena.schedule.goal import Goal
from zero.arena.threshold import alpha_at, has_passed, log_e_value
from zero.registry import Registry

RUNGS = np.arange(0, 3001, 200)


def on_ladder(folder, devices, elos, seed):
    return SimulatedArena(Registry(folder), devices, elos, seed, rungs=RUNGS)


def test_a_stranger_is_placed_by_few_games_and_nearly_all_are_close(tmp_path, devices):
    covered = 0
    for seed, elo in enumerate(np.linspace(50, 2900, 12)):
        arena = on_ladder(tmp_path / str(seed), devices, [elo], seed)
        games, rating = arena.rate(arena.run, Goal(precision=60)), arena.ratings[arena.run[0]]
        (met,), _ = arena.rating_list.points(arena.run, arena.rungs)
        assert rating.margin <= 60 and games == met.sum() < 300
        assert met[abs(RUNGS - elo) > 500].sum() <= 48
        assert arena.rate(arena.run, Goal(precision=60)) == 0
        covered += rating.low <= elo <= rating.high
    assert covered >= 10


def test_rungs_keep_their_ratings_whatever_their_games_say(tmp_path, devices):
    arena = on_ladder(tmp_path, devices, [1000], 0)
    arena.truth[arena.rungs] = RUNGS[::-1]
    arena.round_robin([*arena.rungs, *arena.run])
    ratings = [arena.ratings[id_] for id_ in arena.rungs]
    assert [each.value for each in ratings] == pytest.approx(RUNGS) and max(each.margin for each in ratings) == 0


def test_above_the_top_rung_the_interval_widens_and_then_becomes_a_bound(tmp_path, devices):
    arena = on_ladder(tmp_path, devices, [2900, 3480, 6000], 0)
    assert arena.rate(arena.run, Goal(precision=60)) < 900
    within, above, beyond = (arena.ratings[id_] for id_ in arena.run)
    assert within.margin <= 60 < above.margin and above.low < 3480 < above.high
    assert beyond.value is None and 3000 < beyond.low < 6000
    assert arena.rate(arena.run, Goal(precision=60)) == 0


def test_a_cap_on_games_is_shared_among_the_players(tmp_path, devices):
    arena = on_ladder(tmp_path, devices, np.linspace(500, 2500, 5), 0)
    assert arena.rate(arena.run, Goal(), most_games=400) == 400
    assert min(arena.ratings[id_].games for id_ in arena.run) >= 32


def test_the_risks_of_all_looks_add_up_to_five_percent():
    assert 0.0499 < sum(map(alpha_at, range(1, 10**5))) < 0.05


def test_evidence_against_a_player_does_not_move_with_what_other_games_say_of_the_first_move():
    scores = np.repeat([1, 0.5, 0], [16, 7, 1])
    assert [log_e_value(scores, 0, each) for each in (-50, 150, 400)] == pytest.approx([log_e_value(scores, 0)] * 3)


@pytest.mark.parametrize("first_move", [0, 300, 900])
@pytest.mark.parametrize("lead", [-800, -250, 0, 250, 800])
def test_a_bet_is_fair_and_never_takes_the_whole_stake(lead, first_move):
    mean = np.mean(1 / (1 + 10 ** (-(lead + np.array([first_move, -first_move])) / 400)))
    lost, won = (np.exp(log_e_value(np.array([score]), lead, first_move)) for score in (0, 1))
    assert 0.2 < lost < 1 and mean * won + (1 - mean) * lost == pytest.approx(1)


def test_a_run_that_only_equals_its_target_is_rarely_stopped():
    assert false_stops(60) <= 0.05


@pytest.mark.parametrize("by_rung", [False, True])
def test_a_target_is_passed_by_who_is_above_it_and_costs_nothing_far_below(tmp_path, devices, by_rung):
    arena = on_ladder(tmp_path, devices, [600, 1980, 2200], 1)
    arena.rate(arena.run, Goal(16))
    target, before = arena.pool.specs[arena.rungs[10]] if by_rung else 2000.0, arena.ratings[arena.run[0]].games
    assert [has_passed(arena, id_, target, 10, lambda: False) for id_ in arena.run] == [False, False, True]
    assert arena.ratings[arena.run[0]].games == before


def test_a_checkpoint_does_not_pass_itself(tmp_path, devices):
    arena = on_ladder(tmp_path, devices, [1000], 0)
    assert not has_passed(arena, arena.run[0], arena.pool.specs[arena.run[0]], 1, lambda: False)
