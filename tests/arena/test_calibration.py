"""Choosing and calibrating rungs, on simulated games."""

import numpy as np
import pytest

from simulation import SimulatedArena
from zero.arena.ladders.calibration import Calibration
from zero.arena.ladders.candidates import named_candidates
from zero.players.spec import CheckpointSpec

PRECISION = 40


class Candidates(SimulatedArena):
    """Search adds 80 Elo for each doubling. Random moves take away their share of a player's rating."""

    def __init__(self, registry, devices, elos, rungs=(), seed=0):
        super().__init__(registry, devices, elos, seed=seed, rungs=rungs)
        self.truth, self.elos, self.played = np.append(self.truth, np.zeros(500)), elos, 0

    def strength(self, spec):
        return (self.elos[spec.checkpoint.cost.iteration - 1] + 80 * np.log2(1 + spec.sims)) * (1 - spec.epsilon / 100)

    def play(self, pairs, stop=None):
        for id_, spec in self.pool.specs.items():
            if isinstance(spec, CheckpointSpec):
                self.truth[id_] = self.strength(spec)
        self.played += 2 * len(pairs)
        return super().play(pairs)

    def build(self, progress=lambda *_: None):
        self.rating_list.refit()
        base = self.rating_list.rungs or {self.rating_list.anchor: 0}
        candidates = named_candidates(self.registry, ["simulated"], "connect4", can_search=True)
        return Calibration(self, base, PRECISION, progress).run(candidates)[0]


def assert_sound(arena, rungs, foot=0):
    gaps = np.diff([foot, *(each.elo for each in rungs)])
    errors = gaps - np.diff([foot, *(arena.strength(each.spec) for each in rungs)])
    assert gaps.min() > 50 and gaps.max() < 250 and max(each.margin for each in rungs) <= PRECISION
    assert np.sqrt(np.mean(errors**2)) < PRECISION * 0.75


def test_rungs_reach_from_random_play_to_beyond_the_run_and_wide_gaps_are_filled(registry, devices):
    arena = Candidates(registry, devices, [700, 800, 950, 1900, 2000])
    assert_sound(arena, rungs := arena.build())
    assert rungs[0].spec.epsilon and arena.strength(rungs[-1].spec) >= arena.strength(arena.pool.specs[arena.run[-1]])


def test_a_build_that_was_killed_goes_on_from_its_games(registry, devices):
    def kill(stage, games, total):
        assert games <= total
        if games > 2500:
            raise KeyboardInterrupt

    arena = Candidates(registry, devices, [500, 600, 800, 1000])
    with pytest.raises(KeyboardInterrupt):
        arena.build(kill)
    assert_sound(arena, rungs := arena.build())
    played = arena.played
    assert [each.spec for each in arena.build()] == [each.spec for each in rungs] and arena.played == played


def test_new_rungs_go_on_top_of_the_old(registry, devices):
    arena = Candidates(registry, devices, [300, 600, 900], rungs=[0, 200, 400, 600, 800])
    assert_sound(arena, arena.build(), foot=800)


def test_runs_below_the_top_rung_give_none(registry, devices):
    assert Candidates(registry, devices, [100, 200], rungs=range(0, 1001, 200)).build() == []


@pytest.mark.parametrize("seed", [3, 4])  # in these, the survey alone underrates it
def test_a_small_lead_on_the_top_rung_is_found(registry, devices, seed):
    arena = Candidates(registry, devices, [1330 - 80 * np.log2(65)], rungs=range(0, 1201, 200), seed=seed)
    assert [each.spec.sims for each in arena.build()] in ([32], [64])
