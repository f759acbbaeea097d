import numpy as np
import pytest

from simulation import coverage_with_seats
from zero.arena.matches import seatings
from zero.arena.rating.mean_return import mean_of


def test_each_player_sits_alone_in_every_seat():
    assert seatings((7, 8), 2) == [(7, 8), (8, 7)]
    assert seatings((7, 8), 3) == [(7, 8, 8), (8, 7, 8), (8, 8, 7), (8, 7, 7), (7, 8, 7), (7, 7, 8)]


@pytest.mark.parametrize("seats", [3, 5])
def test_intervals_from_finishing_order_hold_the_truth(seats):
    held, error = coverage_with_seats(seats, trials=400)
    assert 0.93 <= held <= 0.99 and abs(error) < 10


def test_intervals_of_a_mean_return_hold_the_truth_even_when_no_failure_was_seen():
    rng = np.random.default_rng(0)
    skewed = [mean_of(rng.exponential(20, 64), 5) for _ in range(500)]
    assert 0.92 < np.mean([each.low <= 20 <= each.high for each in skewed]) < 0.98
    rarely_failing = [mean_of(np.where(rng.random(64) < 0.02, 20.0, 500.0), 20) for _ in range(500)]
    assert np.mean([each.low <= 490.4 <= each.high for each in rarely_failing]) > 0.95
    assert mean_of(np.zeros(16), 0).high > 0.1 and mean_of(np.ones(2), 0).low < 0
