import numpy as np

from simulation import SimulatedLeague
from zero.arena.rounds import Goal, play_rounds
from zero.registry import Registry

SPAN = np.linspace(0, 2000, 20) + 100


def test_a_precision_takes_at_most_half_the_games_of_a_round_robin(tmp_path, devices):
    goal = Goal(precision=150)
    planned, plain = (SimulatedLeague(Registry(tmp_path / name), devices, SPAN, seed=0) for name in "ab")
    games = play_rounds(planned, planned.run, 32, goal)
    assert not any(goal.wants(planned.ratings[id_], patient=True) for id_ in planned.run)
    spent = 0
    while spent < 2 * games:
        spent += plain.round_robin([plain.anchors[0], *plain.run])
    assert any(goal.wants(plain.ratings[id_], patient=True) for id_ in plain.run)


def test_the_newest_checkpoints_are_linked_through_older_ones(registry, devices):
    league = SimulatedLeague(registry, devices, np.linspace(1100, 3100, 12), seed=0)
    assert play_rounds(league, league.run[-5:], 32, Goal(64)) < 700
    assert all(league.ratings[id_].elo is not None for id_ in league.run[-5:])


def test_a_player_that_nobody_can_touch_gets_a_bound_and_the_arena_ends(registry, devices):
    league = SimulatedLeague(registry, devices, [9000], seed=0)
    assert play_rounds(league, league.run, 32, Goal(precision=50)) < 1000
    rating = league.ratings[league.run[0]]
    assert rating.elo is None and rating.low > 900
    assert play_rounds(league, league.run, 32, Goal(precision=50)) == 0


def test_games_that_were_asked_for_are_played_though_no_link_is_in_sight(registry, devices):
    league = SimulatedLeague(registry, devices, [9000], seed=0)
    play_rounds(league, league.run, 32, Goal(64))
    assert play_rounds(league, league.run, 32, Goal(), most_games=100) == 100


def test_a_run_that_search_lifts_above_the_ladder_is_linked_through_its_networks_alone(registry, devices):
    elos = np.linspace(2500, 3000, 8)
    league = SimulatedLeague(registry, devices, elos, seed=0, alone=np.linspace(900, 2650, 8))
    play_rounds(league, league.run, 32, Goal(16))
    assert all(league.ratings[id_].elo is not None for id_ in league.run)
    assert play_rounds(league, league.run[-1:], 32, Goal(precision=300), most_games=3000) < 3000
    assert league.ratings[league.run[-1]].low < elos[-1] < league.ratings[league.run[-1]].high


def test_a_run_that_only_gains_on_its_own_past_is_held_against_the_top_rung(registry, devices):
    """Each checkpoint is 150 Elo above the one before it, yet all are just 200 above the top rung."""

    class Flattering(SimulatedLeague):
        def play(self, pairs, stop=None):
            played = []
            for pair in pairs:
                self.truth[self.run] = 1150 + 150 * np.arange(8) * (min(pair[0]) in self.run)
                played += super().play([pair])
            return played

    league = Flattering(registry, devices, np.zeros(8), seed=0)
    play_rounds(league, league.run, 32, Goal(16))
    play_rounds(league, league.run[-1:], 32, Goal(precision=150))
    assert league.ratings[league.run[-1]].elo < 1600  # the chain alone says 2200
