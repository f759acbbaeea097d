"""The schedule, on simulated games. What holds only on average is summed over the seeds; the rest holds for each."""

import numpy as np
import pytest

from simulation import SimulatedArena
from zero.arena.schedule.goal import Goal
from zero.registry import Registry

SEEDS = range(6)
each_seed = pytest.mark.parametrize("seed", SEEDS)


def is_precise(arena):
    return all(each.value is not None and each.high - each.value <= 150 for each in map(arena.ratings.get, arena.run))


@pytest.mark.slow
def test_a_precision_takes_far_fewer_games_than_a_round_robin(tmp_path, devices):
    goal, elos, scheduled, round_robin = Goal(precision=150), np.linspace(100, 2100, 20), [], []
    for seed in SEEDS:
        planned, plain = (SimulatedArena(Registry(tmp_path / f"{name}{seed}"), devices, elos, seed) for name in "ab")
        scheduled.append(planned.rate(planned.run, goal))
        assert is_precise(planned)
        round_robin.append(plain.round_robin([plain.anchors[0], *plain.run]))
        while not is_precise(plain):
            round_robin[-1] += plain.round_robin([plain.anchors[0], *plain.run])
    assert max(np.divide(scheduled, round_robin)) < 0.8 and sum(scheduled) < 0.6 * sum(round_robin)


def test_the_newest_checkpoints_are_linked_through_older_ones(tmp_path, devices):
    linked = 0
    for seed in SEEDS:
        arena = SimulatedArena(Registry(tmp_path / str(seed)), devices, np.linspace(1100, 3100, 12), seed)
        assert arena.rate(arena.run[-5:], Goal(64)) < 1000
        linked += all(arena.ratings[id_].value is not None for id_ in arena.run[-5:])
    assert linked >= len(SEEDS) - 1  # an unlucky call runs out of patience


@each_seed
def test_a_player_that_nobody_can_touch_gets_a_bound_and_the_arena_ends(registry, devices, seed):
    arena = SimulatedArena(registry, devices, [9000], seed)
    assert arena.rate(arena.run, Goal(precision=50)) < 1000
    rating = arena.ratings[arena.run[0]]
    assert rating.value is None and arena.ratings[arena.anchors[-1]].low < rating.low < 9000
    assert arena.rate(arena.run, Goal(precision=50)) == 0


@each_seed
def test_games_that_were_asked_for_are_played_though_no_link_is_in_sight(registry, devices, seed):
    arena = SimulatedArena(registry, devices, [9000], seed)
    arena.rate(arena.run, Goal(64))
    assert arena.rate(arena.run, Goal(), most_games=100) == 100


@pytest.mark.slow
def test_a_run_that_search_lifts_above_the_anchors_is_linked_through_its_networks_without_search(tmp_path, devices):
    elos, covered = np.linspace(2500, 3000, 8), 0
    for seed in SEEDS:
        arena = SimulatedArena(Registry(tmp_path / str(seed)), devices, elos, seed, np.linspace(900, 2650, 8))
        arena.rate(arena.run, Goal(16))
        assert all(arena.ratings[id_].value is not None for id_ in arena.run)
        assert arena.rate(arena.run[-1:], Goal(precision=300), most_games=3000) < 3000
        covered += arena.ratings[arena.run[-1]].low < elos[-1] < arena.ratings[arena.run[-1]].high
    assert covered >= len(SEEDS) - 1  # one 95% interval in twenty misses


@each_seed
def test_a_run_that_only_gains_on_its_own_past_is_held_against_the_top_anchor(registry, devices, seed):
    """Each checkpoint is 150 Elo above the one before it, yet all are just 200 above the top anchor."""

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
    assert arena.ratings[arena.run[-1]].value < 1600  # the chain alone says 2200
