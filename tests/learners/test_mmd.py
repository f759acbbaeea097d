import jax.numpy as jnp
import numpy as np
import pytest

import zero as api
from helpers import FIXTURES, flags, tiny, zero
from zero.trainer.plan.learner import algorithm_for
from zero.trainer.plan.request import Request
from zero.trainer.replay.delayed import own_returns
from zero.trainer.selfplay import Transition

ROSHAMBO = f"{FIXTURES}/cards.py:Roshambo"


def test_a_return_bootstraps_only_from_the_mover_s_own_next_turn():
    """Seat 1's values know better than seat 0's, and neither may use the other's."""
    column = lambda *each: jnp.array(each)[:, None]  # noqa: E731
    played = Transition(*[None] * 11)._replace(
        seat=column(0, 1, 0, 1, 0, 1),
        values=column([0.0, 9], [9, 0], [4, 9], [9, 2], [0, 9], [9, 0]),
        rewards=column([0.0, 0], [1, -1], [0, 0], [6, -6], [0, 0], [0, 0]),
        done=column(False, False, False, True, False, False),
        bootstrap=column(*[False] * 6),
    )
    returns, is_known = own_returns(played, discount=1, td_lambda=0.5)
    assert returns[:4, 0].tolist() == [1 + (4 + 6) / 2, -1 + (2 - 6) / 2, 6, -6]
    assert is_known[:, 0].tolist() == [True] * 4 + [False] * 2


@pytest.mark.parametrize(
    ("game", "learner"), [("nothanks", "mmd"), ("tictactoe", "alphazero"), (f"{FIXTURES}/cards.py:Cue", "ppo")]
)
def test_a_run_that_names_no_learner_gets_the_one_that_suits_its_game(registry, game, learner):
    assert algorithm_for(registry, Request(game)) == learner


@pytest.mark.slow
def test_it_learns_from_a_worker_s_games_and_goes_on_without_one():
    words = ("train", "openspiel:kuhn_poker", "--name", "kuhn", "--no-rate", *flags(tiny("mmd")), "--iterations")
    assert zero(*words, 60, "--workers", 1).status == 0
    assert zero("show", "kuhn", "--json").json["hardware"][0]["worker_seconds"]
    assert zero("exploit", "kuhn", "--json").json["exploitability"] < 0.35  # uniform play has 0.46
    assert zero(*words, 61, "--json").json["iteration"] == 61


@pytest.mark.slow
def test_it_finds_the_equilibrium_of_uneven_rock_paper_scissors_and_its_agent_mixes():
    trained = zero("train", ROSHAMBO, "--iterations", 60, "--no-rate", "--set", "channels=16")
    assert "The learner is mmd, since seats choose at once." in trained.err
    agent = api.load_agent("latest")
    for position in ("-", "rock"):
        view = agent.analyze(position)
        assert view.samples and list(view.policy.values()) == pytest.approx([2 / 6, 3 / 6, 1 / 6], abs=0.04)
    moves = [agent.move() for _ in range(300)]
    assert np.mean([each == "paper" for each in moves]) == pytest.approx(0.5, abs=0.1)
    hint = zero("play", "latest", typed="hint\n").out
    assert "Seat 0 mixes its moves" in hint and "chance" in hint
