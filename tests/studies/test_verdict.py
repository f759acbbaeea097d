import numpy as np
import pytest
from scipy import stats

from simulation import finds_a_winner_by_looking_again, simulated_sweep
from zero.studies import verdict
from zero.studies.verdict import ALPHA, Seeds, alpha_for, margins, rank


@pytest.mark.parametrize(("variants", "seeds"), [(2, 3), (6, 2)])
def test_equal_variants_rarely_have_a_winner_and_the_luckiest_keeps_its_interval(variants, seeds):
    rng = np.random.default_rng(0)
    sweeps = [simulated_sweep(rng, [0] * variants, [50] * variants, seeds) for _ in range(500)]
    assert np.mean([ranking.is_decided for ranking, _, _ in sweeps]) <= 0.05
    assert np.mean([abs(means[each.leader]) <= widths[each.leader] for each, means, widths in sweeps]) >= 0.95


def test_the_promise_holds_for_one_who_adds_a_seed_until_there_is_a_winner():
    assert alpha_for(np.arange(2, 10**6)).sum() <= ALPHA
    rng = np.random.default_rng(0)
    assert np.mean([finds_a_winner_by_looking_again(rng, [50, 50], most_seeds=20) for _ in range(300)]) <= ALPHA


def test_a_clear_lead_is_found():
    rng = np.random.default_rng(0)
    judgements = [simulated_sweep(rng, [0, 300, 0], [50] * 3, 4)[0] for _ in range(100)]
    assert sum(each.is_decided and each.leader == 1 for each in judgements) >= 90


def test_two_variants_with_one_spread_get_students_interval():
    low, high = [0, 30, 90], [200, 230, 290]
    ((_, lead, margin),) = rank([Seeds(low, 1), Seeds(high, 1)]).leads
    assert (lead - margin, lead + margin) == pytest.approx(
        stats.ttest_ind(high, low).confidence_interval(1 - alpha_for(np.array(3)))
    )


def test_games_cannot_stand_in_for_seeds():
    ranking = rank([Seeds([0], 1e-6), Seeds([500], 1e-6)])
    assert not ranking.is_decided and ranking.more_seeds == 1 and margins([Seeds([0], 1)]) == [np.inf]


def test_seeds_that_agree_by_luck_are_as_unsure_as_their_games():
    assert not rank([Seeds([0, 0, 0], 30**2), Seeds([40, 40, 40], 30**2)]).is_decided


def test_games_go_only_where_the_verdict_is_open():
    close, hopeless = [Seeds([0, 20, 40], 900), Seeds([10, 30, 50], 900)], Seeds([-900, -880, -860], 900)
    assert sorted(rank([hopeless, *close]).needs_games) == [1, 2]
    assert rank([hopeless, close[0]]).needs_games == []
    assert rank([Seeds([0, 200, 400], 900), Seeds([10, 210, 410], 900)]).needs_games == []


def test_more_seeds_are_as_many_as_a_power_calculation_gives(monkeypatch):
    monkeypatch.setattr(verdict, "alpha_for", lambda seeds: 0.05)
    # A lead of one deviation takes 17 in each group, for 80% power at the 5% level (Cohen, 1988).
    assert rank([Seeds([-50, 0, 50], 1), Seeds([0, 50, 100], 1)]).more_seeds == 17 - 3
    assert rank([Seeds([500] * 3, 0), Seeds([500] * 3, 0)]).more_seeds is None
