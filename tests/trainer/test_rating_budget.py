"""Rating keeps to its share of a run's time. The clock here is one that only rated moves advance."""

import signal

import pytest

import zero as api
from helpers import TINY, TINY_FLAGS, stored_games, zero
from zero.players.compiled import CompiledPlayer
from zero.storage.manifest import Cost, Segment
from zero.trainer.monitoring import rating_budget
from zero.trainer.monitoring.rating_budget import RatingBudget

TRAIN = ["train", "tictactoe", "--name", "run", "--iterations", 4, *TINY_FLAGS]


@pytest.fixture
def clock(monkeypatch):
    """Each turn of a batch of games takes a second."""
    now, act = [0.0], CompiledPlayer.act

    def slow_act(*arguments):
        now[0] += 1
        return act(*arguments)

    monkeypatch.setattr(CompiledPlayer, "act", slow_act)
    monkeypatch.setattr(rating_budget, "awake_seconds", lambda: now[0])
    monkeypatch.setattr("zero.trainer.monitoring.progress._SECONDS_BETWEEN_LINES", 0)
    return now


@pytest.mark.parametrize("allowed", [5, 150])
def test_slow_games_end_in_time_and_the_last_checkpoint_comes_first(clock, monkeypatch, allowed):
    monkeypatch.setattr(rating_budget, "LEAST_SECONDS", allowed)
    result, rows = zero(*TRAIN), api.list_agents(every_checkpoint=True)
    assert (
        result.status == 0
        and 0.8 * allowed <= clock[0] <= allowed
        and "rating checkpoints: 0 games, at most" in result.err
    )
    assert rows[0].rated_games == 0 and (rows[-1].elo is not None) == (allowed > 5)


def test_a_run_breaks_for_rating_only_if_that_leaves_enough_for_its_end(monkeypatch):
    monkeypatch.setattr(rating_budget, "LEAST_SECONDS", 28)
    monkeypatch.setattr(rating_budget, "_SHARE_MEANWHILE", 0.07)

    def credit(seconds, games, sims=32):
        cost = Cost(1, games, 1, (Segment("cpu", "cpu", 2, 1, seconds),))
        return RatingBudget(lambda: False, print).credit(cost, Cost(), seconds / 300, sims)

    assert credit(100, 5000) == pytest.approx(7)
    assert credit(10, 500) == credit(250, 800) == credit(250, 3000, sims=8) == 0


@pytest.mark.slow
def test_a_run_leaves_rungs_as_it_learns(monkeypatch, registry):
    monkeypatch.setattr(RatingBudget, "credit", lambda *_: 1000)
    api.train("tictactoe", iterations=3, settings=TINY, name="run", quiet=True)
    assert api.list_rungs("tictactoe")[1].source in ("run@1", "run@2")


def test_untrained_weights_get_no_games(registry):
    result = zero(*TRAIN, "--iterations", 1, "--set", "batch_size=2048", "--json")
    assert result.json["train_games"] and "no update yet" in result.err and not stored_games(registry)


@pytest.mark.slow
def test_an_interrupt_keeps_the_run_and_its_games_and_the_same_command_goes_on(registry, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(RatingBudget, "_count", lambda *_: signal.raise_signal(signal.SIGINT))
        assert zero(*TRAIN).status == 130
    games, (row,) = stored_games(registry), api.list_agents()
    assert games and (row.status, row.iteration) == ("finished", 4)
    assert zero(*TRAIN, "--json").json["elo"] is not None and stored_games(registry)[: len(games)] == games
