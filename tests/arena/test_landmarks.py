"""A landmark has a curve of its own, since a lead over the rungs is worth less against another kind of player."""

import numpy as np
import pytest

from simulation import SimulatedArena
from zero.arena.ladders.landmarks import fit_curve, rate_landmarks
from zero.players.spec import AnchorSpec
from zero.registry.records import PlayedGame

RUNGS = np.arange(0, 3001, 150)


def score_against_it(elo, even=1500, slope=0.45):
    return 1 / (1 + 10 ** (slope * (even - elo) / 400))


def test_a_curve_s_interval_holds_the_even_point_95_times_in_100():
    rng, played = np.random.default_rng(0), np.full(len(RUNGS), 24)
    fits = (fit_curve(RUNGS.astype(float), played, rng.binomial(played, score_against_it(RUNGS))) for _ in range(100))
    even, margin, slope = np.transpose(list(fits))
    assert 0.9 <= np.mean(abs(even - 1500) < margin) < 1 and slope.mean() == pytest.approx(0.45, abs=0.02)


def test_a_landmark_meets_rungs_over_the_whole_range_and_predicts_their_scores(registry, devices):
    arena, rng = SimulatedArena(registry, devices, [0], seed=0, rungs=RUNGS), np.random.default_rng(0)
    player = AnchorSpec(7)
    (id_,) = arena.pool.enter([player])

    def play(pairs, stop=None):
        games = []
        for pairing, _ in pairs:
            (other,), sample = set(pairing) - {id_}, int(rng.integers(2**62))
            for seats in ((id_, other), (other, id_)):
                winner = other if rng.random() < score_against_it(arena.truth[other]) else id_
                games.append(PlayedGame(seats, sample, "", "", tuple(2 * (each == winner) - 1 for each in seats), ""))
        arena.rating_list.add_games(games)
        return list(zip(games[::2], games[1::2], strict=True))

    arena.play = play
    found = rate_landmarks(arena, {"It": player}, 40, lambda *_: None)["It"]
    for elo in (700, 1500, 1850, 2400):
        assert found.expected_score(elo) == pytest.approx(score_against_it(elo), abs=0.05)
    assert rate_landmarks(arena, {"It": player}, 40, lambda *_: None)["It"] == found
