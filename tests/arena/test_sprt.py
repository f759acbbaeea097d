import pytest

from simulation import verdicts
from zero.arena.sprt import log_likelihood_ratio


@pytest.mark.parametrize(
    ("counts", "bounds", "ratio"),
    [([223, 9863, 21279, 10037, 246], (0.5, 2.5), -3.07), ([871, 26175, 55983, 26678, 821], (0, 2), -4.98)],
)
def test_the_ratio_matches_the_values_in_fastchess_tests(counts, bounds, ratio):
    assert log_likelihood_ratio(counts, *bounds) == pytest.approx(ratio, abs=0.005)


@pytest.mark.parametrize("conditions", [{}, {"draws": 0.8}, {"first_move": 300, "opening_spread": 150}], ids=str)
def test_equal_players_are_called_different_at_most_one_time_in_twenty(conditions):
    assert verdicts(0, 600, **conditions)["close"] >= 0.95 - 0.015  # the margin is sampling error


@pytest.mark.parametrize(("lead", "outcome"), [(50, "stronger"), (-50, "weaker")])
def test_a_lead_of_the_margin_is_found(lead, outcome):
    assert verdicts(lead, 300)[outcome] >= 0.93
