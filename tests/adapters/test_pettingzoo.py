import importlib
import random
import warnings

import numpy as np
import pytest

from helpers import FIXTURES, flags, random_legal, tiny, zero
from zero.games.batch import GameBatch, observe_states
from zero.games.catalog import make_game
from zero.games.checker import check_game
from zero.runtime.usercode import load_module

MARKET = f"pettingzoo:{FIXTURES}/tasks/market.py"


def seed_of(batch, row):
    """What the adapter has given to `reset`."""
    return random.Random(int(batch.states.board.own.seeds[row, 0])).getrandbits(31) * batch.game.chance


@pytest.mark.parametrize(
    "module",
    ["connect_four_v3", "leduc_holdem_v4", "rps_v2", "hanabi_v5", "texas_holdem_v4", "chess_v6"],
)
@pytest.mark.slow
def test_a_classic_game_goes_as_pettingzoo_steps_it(module):
    batch, rng = GameBatch(make_game(f"pettingzoo:pettingzoo.classic.{module}"), 3), np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore"):
        theirs = importlib.import_module(f"pettingzoo.classic.{module}").env()
    for row in range(3):
        theirs.reset(seed=seed_of(batch, row))
        first, agents = theirs.possible_agents.index(theirs.agent_selection), theirs.possible_agents
        seats, returns = agents[first:] + agents[:first], np.zeros(len(agents))
        for agent in theirs.agent_iter(60):
            seen, reward, is_out, is_late, _ = theirs.last()
            returns[seats.index(agent)] += reward
            if is_out or is_late:
                assert batch.states.done[row]
                theirs.step(None)
                continue
            assert batch.states.seat[row] == seats.index(agent)
            assert (batch.states.legal[row] == (seen["action_mask"] if isinstance(seen, dict) else True)).all()
            batch.play([row], moves := random_legal(batch.states, [row], rng))
            theirs.step(int(moves[0]))
        assert theirs.agents or batch.returns[row].tolist() == returns.tolist()


def test_a_parallel_environment_gets_all_its_actions_at_once_and_no_seat_sees_another_s():
    game = make_game(MARKET)
    assert (game.seats, game.simultaneous, game.hidden_information) == (3, True, True)
    assert check_game(game, games=8).faults == []
    batch, theirs = GameBatch(game, 2, [5, 5]), load_module(MARKET.partition(":")[2]).Market()
    batch.replay([[game.move_numbers[each] for each in line.split()] for line in ("0:0 1:1", "0:2 1:0")])
    assert np.array_equal(*observe_states(game, batch.states)) and batch.states.seat.tolist() == [1, 1]

    batch.replay([[game.move_numbers[each] for each in ["3", "2", "0:2", "1:0", "3", "0:0", "1:0"]]])
    assert [game.move_names[move] for move in np.flatnonzero(batch.states.legal[0])] == ["0"]  # it has no money left
    batch.play([0], [game.move_numbers["0"]])
    theirs.reset(seed=seed_of(batch, 0))
    offers = ({"price": 1, "quality": 1}, {"price": 3, "quality": 0}, {"price": 1, "quality": 0})
    paid = [theirs.step({"seller": a, "buyer": b, "rival": 2})[1] for a, b in zip(offers, (3, 3, 0), strict=True)]
    returns = [sum(each.get(agent, 0) for each in paid) for agent in theirs.possible_agents]
    assert batch.states.done[0] and batch.returns[0].tolist() == returns


@pytest.mark.slow
def test_an_own_environment_is_trained_and_rated_and_its_export_runs_no_code(registry):
    trained = zero("train", f"{MARKET},rounds=2", "--iterations", 2, "--json", *flags(tiny("mmd")))
    assert (trained.json["game"], trained.json["run"]) == ("pettingzoo:market.py,rounds=2", "market-1")
    assert trained.json["algorithm"] == "mmd" and trained.json["rated_games"]
    zero("export", "-o", "a.zero")
    zero("import", "a.zero", "--home", "other")
    assert "has not been given pettingzoo:market.py" in zero("play", "market-1", "--home", "other").err


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("pettingzoo:json", "no function `env` or `parallel_env`"),
        (f"{MARKET},size=3", "does not take those options"),
        (f"{MARKET}:Markt", "Did you mean 'Market'"),
        ("pettingzoo:classic/rps-v2", "is no name of a game"),
    ],
)
def test_what_is_no_environment_is_refused(game, words):
    assert words in zero("check", game).err
