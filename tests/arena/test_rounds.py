import numpy as np
import pytest

from simulation import SimulatedArena
from zero.arena.schedule.rounds import Goal
from zero.registry import Registry

pytestmark = pytest.mark.parametrize("seed", range(int(__import__("os").environ.get("SEEDS", 6))))

SPAN = np.linspace(0, 2000, 20) + 100


def test_a_precision_takes_at_most_half_the_games_of_a_round_robin(tmp_path, devices, seed):
    goal = Goal(precision=150)
    planned, plain = (SimulatedArena(Registry(tmp_path / name), devices, SPAN, seed) for name in "ab")
    games = planned.rate(planned.run, goal)
    assert not any(goal.wants(planned.ratings[id_], patient=True) for id_ in planned.run)
    spent = 0
    while spent < 2 * games:
        spent += plain.round_robin([plain.anchors[0], *plain.run])
    assert any(goal.wants(plain.ratings[id_], patient=True) for id_ in plain.run)


def test_the_newest_checkpoints_are_linked_through_older_ones(registry, devices, seed):
    arena = SimulatedArena(registry, devices, np.linspace(1100, 3100, 12), seed)
    assert arena.rate(arena.run[-5:], Goal(64)) < 700
    assert all(arena.ratings[id_].elo is not None for id_ in arena.run[-5:])


def test_a_player_that_nobody_can_touch_gets_a_bound_and_the_arena_ends(registry, devices, seed):
    arena = SimulatedArena(registry, devices, [9000], seed)
    assert arena.rate(arena.run, Goal(precision=50)) < 1000
    rating = arena.ratings[arena.run[0]]
    assert rating.elo is None and rating.low > 900
    assert arena.rate(arena.run, Goal(precision=50)) == 0


def test_games_that_were_asked_for_are_played_though_no_link_is_in_sight(registry, devices, seed):
    arena = SimulatedArena(registry, devices, [9000], seed)
    arena.rate(arena.run, Goal(64))
    assert arena.rate(arena.run, Goal(), most_games=100) == 100


def test_a_run_that_search_lifts_above_the_ladder_is_linked_through_its_networks_alone(registry, devices, seed):
    elos = np.linspace(2500, 3000, 8)
    arena = SimulatedArena(registry, devices, elos, seed, without_search=np.linspace(900, 2650, 8))
    arena.rate(arena.run, Goal(16))
    assert all(arena.ratings[id_].elo is not None for id_ in arena.run)
    assert arena.rate(arena.run[-1:], Goal(precision=300), most_games=3000) < 3000
    assert arena.ratings[arena.run[-1]].low < elos[-1] < arena.ratings[arena.run[-1]].high


def test_a_run_that_only_gains_on_its_own_past_is_held_against_the_top_rung(registry, devices, seed):
    """Each checkpoint is 150 Elo above the one before it, yet all are just 200 above the top rung."""

    class Flattering(SimulatedArena):
        def play(self, pairs, stop=None):
            played = []
            for pair in pairs:
                self.truth[self.run] = 1150 + 150 * np.arange(8) * (min(pair[0]) in self.run)
                played += super().play([pair])
            return played

    arena = Flattering(registry, devices, np.zeros(8), seed)
    arena.rate(arena.run, Goal(16))
    arena.rate(arena.run[-1:], Goal(precision=150))
    assert arena.ratings[arena.run[-1]].elo < 1600  # the chain alone says 2200
