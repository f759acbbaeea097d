"""Where results have sizes, verdicts and ratings follow the payoff."""

import csv
import io
import shutil

import numpy as np
import pytest

from helpers import FIXTURES, add_run, zero
from zero.arena.rating.cycles import find_cycles
from zero.arena.rating.fit import Games, fit
from zero.arena.rating.rating_list import RatingList
from zero.arena.rating.stakes import stake_of
from zero.arena.sprt import decide_on_payoff
from zero.registry.identities import PlayerIdentity
from zero.registry.records import Outcome, PlayedGame, RatingListKey
from zero.registry.selectors import ranked

BOTS = [f"{FIXTURES}/kuhn_bots.py:{name}" for name in ("AlwaysBet", "Nash")]


def outcomes(a, b, payoffs):
    """`payoffs` are a's, and each two make a sample."""
    seated = (((a, b), (x, -x)) if n % 2 else ((b, a), (-x, x)) for n, x in enumerate(payoffs))
    return [Outcome(players, returns, (n // 2,)) for n, (players, returns) in enumerate(seated)]


@pytest.mark.parametrize("games", [["--games", 2000], []], ids=["fixed", "sequential"])
def test_winning_more_hands_for_less_money_is_losing(games):
    match = zero(
        "match", *BOTS, "--game", "openspiel:kuhn_poker", *games, "--precision", 25, "--seed", 0, "--json"
    ).json
    assert match["wins"] > match["losses"] and match["verdict"] == "B is stronger" and match["elo"] < 0
    assert match["mean_return_low"] < -1 / 9 < match["mean_return_high"] < 0
    rows = csv.DictReader(io.StringIO(zero("records", "openspiel:kuhn_poker", "--format", "csv").out))
    paid = [float(row["return_0" if "AlwaysBet" in row["first"] else "return_1"]) for row in rows]
    assert np.mean(paid) == pytest.approx(match["mean_return"])


@pytest.mark.parametrize(
    ("returns", "stake"),
    [
        ([(1, -1), (0, 0), (-1, 1)], None),
        ([(64, -64), (-64, 64)], None),
        ([(1, 0, -1), (0.5, 0.5, -1), (0, 0, 0)], None),
        ([(1, -1, -1), (1, 1, -1)], None),
        ([(1, -1), (-2, 2)], 4),
        ([(5, -1, -4)], 9),
    ],
)
def test_games_that_pay_by_the_finishing_order_have_no_stake(returns, stake):
    assert stake_of(np.array(returns, float)) == stake


def test_best_is_the_agent_that_earns_most(registry):
    often, richly = add_run(registry, "run", iterations=(1, 2))
    rating_list = RatingList(registry, registry.results.open_list(RatingListKey("connect4", 1, "none")), None)
    players = [PlayerIdentity(None, None, "random", 1), *(PlayerIdentity(c.id, 32, None, 1) for c in (richly, often))]
    random, *ids = rating_list.enter(players)
    for id_, payoffs in zip(ids, ([9, -1, -1] * 200, [1, 1, 1, 1, -9] * 120), strict=True):
        played = outcomes(id_, random, payoffs)
        rating_list.add_games([PlayedGame(o.players, o.samples[0], "", "", o.returns, "rules") for o in played])
    rating_list.refit()
    assert ranked(registry, "best", "connect4") == [richly, often]
    assert "follows the payoff" in zero("ls").out


def test_intervals_hold_with_rare_large_stakes():
    rng, held, decided = np.random.default_rng(0), [], []
    for _ in range(100):
        payoffs = rng.choice([1, -9], 400, p=[0.9, 0.1])
        lead = fit(Games.of(outcomes(1, 0, payoffs.tolist()), {0: 0, 1: 1}), 2, 0).ratings[1]
        held.append(lead.low < 0 < lead.high)
        leads = payoffs.reshape(-1, 2).mean(axis=1)
        decided.append(any(decide_on_payoff(leads[:n], 9, 0.43) in ("stronger", "weaker") for n in range(8, 200, 32)))
    assert np.mean(held) >= 0.9 and np.mean(decided) <= 0.05


def test_small_wins_make_no_cycle():
    played = [each for a in range(3) for each in outcomes(a, (a + 1) % 3, ([1] * 18 + [-9] * 2) * 10)]
    assert find_cycles(Games.of(played, {n: n for n in range(3)}), 3) == []


def test_ratings_that_counted_wins_are_fitted_again(home):
    shutil.unpack_archive(FIXTURES / "release-0.2.0" / "home.zip", home)
    (row,) = zero("ls", "openspiel:kuhn_poker", "--json").json
    records = zero("records", "openspiel:kuhn_poker", "--json").json
    paid = np.mean([each["returns"][each["players"].index(row["agent"])] for each in records])
    assert row["rated_games"] == 64 and row["stake"] == 4
    assert 1 / (1 + 10 ** (-row["elo"] / 400)) == pytest.approx(0.5 + paid / 4, abs=0.005)


def test_the_first_move_term_is_not_told_as_a_fact_about_the_game():
    played = zero("arena", f"{FIXTURES}/pile.py:Pile,stones=20", "--pool", "rollout:16", "--games", 8)
    assert "Played" in played.err and "first" not in played.err + played.out
