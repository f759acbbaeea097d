import numpy as np
import pytest

from zero.playing.clock import GameClock


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("main", "period", "stones"), [(6, 0, 0), (600, 0, 0), (0, 1, 1), (2, 1, 1), (0, 5, 10), (9, 2, 5)]
)
def test_it_never_runs_out_and_uses_most_of_the_time(main, period, stones, seed):
    """Beside a timekeeper who charges a little more than each move took, and tells whole seconds."""
    clock, rng = GameClock(main, period, stones), np.random.default_rng(seed)
    left, to_play, given, used = (main, 0, main, 0.0) if main else (period, stones, period, 0.0)
    for move in range(60):
        if seed % 2:
            clock.correct(np.floor(left), to_play, step=1)
        took = max(0.005, clock.allot(max(6, 25 - move), 81 - move))
        clock.spend(took)
        left, used = left - (charged := took + rng.uniform(0, 0.003)), used + charged
        if left < 0 and stones and not to_play:
            left, to_play, given = left + period, stones, given + period
        assert left > 0
        if to_play and not (to_play := to_play - 1):
            left, to_play, given = period, stones, given + period
    assert used > 0.55 * given


@pytest.mark.parametrize("lag", [0.01, 0.03, 0.15, 0.3])
def test_it_learns_the_lag_of_a_network_and_survives_a_long_game(lag):
    clock, left = GameClock(60), 60.0
    for move in range(60):
        clock.correct(np.floor(left), 0, step=1)
        clock.spend(took := clock.allot(max(6, 22 - move), max(20, 81 - 2 * move)))
        left -= took + lag
    assert 0 < left < 8


def test_a_time_that_was_rounded_up_is_not_believed_but_more_time_is():
    clock = GameClock(10)
    clock.spend(7.6)
    clock.correct(3, 0, step=1)
    assert clock.left == pytest.approx(2.4)
    clock.correct(60, 0, step=1)
    assert clock.left == 60
