import csv
import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

from helpers import shared_file
from simulation import CONDITIONS, chain, coverage, simulate
from zero.arena.rating.cycles import find_cycles
from zero.arena.rating.fit import Games, Link, fit


def games_of(*results):
    """Each result is (a, b, wins, draws, losses), from a's side. Seats alternate, and each two games are a sample."""
    rows = []
    for a, b, *counts in results:
        for number, score in enumerate(np.repeat([1, 0.5, 0], counts)):
            sample = (a * 100 + b) * 10**4 + number // 2
            rows.append((a, b, score, sample) if number % 2 else (b, a, 1 - score, sample))
    return Games(*map(np.array, zip(*rows, strict=True)))


@pytest.mark.parametrize(
    ("name", "anchor", "first_move"), [("tcec", "Naum 4.2", 54.52), ("cgos", "Gnugo-3.7.10-a1", -27.04)]
)
def test_without_its_prior_the_fit_matches_ordo(name, anchor, first_move):
    results = list(csv.reader(shared_file(f"ratings/{name}_results.csv").read_text().splitlines()))[1:]
    ordo = dict(list(csv.reader(shared_file(f"ratings/{name}_ordo.csv").read_text().splitlines()))[1:])
    first, second, scores = zip(*results, strict=True)
    players, numbers = np.unique([first, second], return_inverse=True)
    games = Games(*numbers.reshape(2, -1), np.array(scores, float), np.arange(len(scores)))
    found = fit(games, len(players), players.tolist().index(anchor), prior=False)
    ours = {
        player: rating.value for player, rating in zip(players, found.ratings, strict=True) if rating.value is not None
    }
    assert ours == pytest.approx({player: float(elo) for player, elo in ordo.items()}, abs=0.01)
    assert found.first_move == pytest.approx(first_move, abs=0.01)


def test_two_players_and_the_first_move_come_out_as_worked_by_hand():
    """Player 1 scores 9 in 10 moving first and 5 in 10 moving second: odds of 9 and 1, so each effect is worth 3."""
    first, score = np.repeat([1, 0], 10), np.array([1] * 8 + [0.5] * 2 + [1] * 5 + [0] * 5)
    found = fit(Games(first, 1 - first, score, np.arange(20)), 2, 0, prior=False)
    assert [found.ratings[1].value, found.first_move] == pytest.approx([400 * np.log10(3)] * 2, abs=0.01)


@pytest.mark.parametrize("prior", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_fit_is_the_optimum_that_a_general_solver_finds(seed, prior):
    rng = np.random.default_rng(seed)
    pairings = [pair for pair in itertools.combinations(range(7), 2) if pair[1] - pair[0] <= 3]
    games = simulate(rng.normal(0, 150, 7), pairings, 12, rng, first_move=80, draws=0.3)
    links = [Link(a, a + 1) for a in range(3, 6)]

    def surprise(x):  # in hundreds of Elo: six ratings and the first move
        elo = np.append(0, x[:-1])
        expected = 1 / (1 + 10 ** ((elo[games.second] - elo[games.first] - x[-1]) / 4))
        steps = np.append(np.diff(elo[3:]), x[-1]) / 4
        return prior * steps @ steps / 2 - games.score @ np.log(expected) - (1 - games.score) @ np.log(1 - expected)

    found, best = fit(games, 7, 0, links, prior), minimize(surprise, np.zeros(7), tol=1e-9).x
    assert [*(each.value for each in found.ratings[1:]), found.first_move] == pytest.approx(100 * best, abs=0.05)


@pytest.mark.parametrize("conditions", CONDITIONS, ids=str)
def test_intervals_cover_the_truth_95_times_in_100(conditions):
    assert 0.93 <= coverage(500, **conditions) <= 0.97


def test_a_long_chain_is_not_shrunk():
    rng = np.random.default_rng(0)
    assert np.mean([chain(100.0, 30, rng)[-1].value for _ in range(30)]) == pytest.approx(2900, rel=0.02)


def test_equal_players_show_no_trend():
    rng = np.random.default_rng(0)
    ends = [chain(0.0, 50, rng)[-1] for _ in range(60)]
    elos = [end.value for end in ends]
    assert abs(np.mean(elos)) < 2.5 * np.std(elos) / np.sqrt(60)
    assert np.mean([end.low <= 0 <= end.high for end in ends]) >= 0.88


def test_repeats_do_not_narrow_an_interval():
    once = games_of((1, 0, 6, 1, 3))
    repeated = fit(Games(*(np.tile(column, 20) for column in once[:4])), 2, 0).ratings[1]
    single = fit(once, 2, 0).ratings[1]
    assert (repeated.low, repeated.high) == pytest.approx((single.low, single.high)) and repeated.games == 200


@pytest.mark.parametrize("draws", [2, 20, 200])
def test_nothing_but_draws_leaves_room_for_a_rare_win(draws):
    rating = fit(games_of((1, 0, 0, draws, 0)), 2, 0).ratings[1]
    assert rating.value == pytest.approx(0) and rating.high > 347 / draws * 2


@pytest.mark.parametrize("wins", [4, 20, 200])
def test_a_sweep_gives_a_bound_no_bolder_than_the_exact_one(wins):
    _, winner, loser = fit(games_of((1, 0, wins, 0, 0), (2, 0, 0, 0, wins)), 3, 0).ratings
    chance = 0.025 ** (1 / wins)
    exact = 400 * np.log10(chance / (1 - chance))
    assert (winner.value, winner.high, loser.value, loser.low) == (None,) * 4
    assert exact - 150 < winner.low < exact and loser.high == pytest.approx(-winner.low)
    assert (str(winner)[0], str(loser)[0]) == (">", "<")


def test_a_sweep_moves_nobody_else():
    among = (1, 0, 12, 0, 4)
    alone, swept = fit(games_of(among), 3, 0), fit(games_of(among, (2, 0, 8, 0, 0), (2, 1, 8, 0, 0)), 3, 0)
    assert swept.ratings[1].value == pytest.approx(alone.ratings[1].value)


def test_a_prior_is_not_a_connection():
    ratings = fit(games_of((1, 0, 6, 0, 4), (2, 3, 5, 0, 5)), 5, 0, [Link(1, 2), Link(2, 3), Link(3, 4)]).ratings
    assert [str(rating) for rating in ratings[2:]] == ["unrated"] * 3 and ratings[2].games == 10


def test_a_significant_cycle_is_reported_and_a_chance_one_is_not():
    def circle(wins, losses):
        return games_of((0, 1, wins, 0, losses), (1, 2, wins, 0, losses), (2, 0, wins, 0, losses), (3, 0, 20, 0, 0))

    assert find_cycles(circle(32, 8), 4) == [(0, 1, 2)]
    assert find_cycles(circle(6, 4), 4) == []


def test_a_large_pool_of_equals_rarely_shows_a_cycle():
    rng, pairings = np.random.default_rng(0), list(itertools.combinations(range(50), 2))
    assert sum(bool(find_cycles(simulate(np.zeros(50), pairings, 32, rng), 50)) for _ in range(40)) <= 2


def test_pairings_that_drew_the_same_sample_numbers_stay_apart():
    apart = games_of((1, 0, 8, 0, 2), (2, 0, 2, 0, 8))
    assert fit(apart._replace(sample=apart.sample % 100), 3, 0) == fit(apart, 3, 0)
