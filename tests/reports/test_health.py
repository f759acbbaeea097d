import numpy as np
import pytest

from helpers import TINY_FLAGS, add_run, zero
from zero.games.catalog import make_game
from zero.registry.standings import Standing
from zero.reports.health import rating_warnings, self_play_warnings
from zero.trainer.monitoring.metrics import MetricsTracker
from zero.trainer.runner import Played, StepReport


def curve(*elos, seconds=10):
    return [
        Standing("", train_seconds=seconds * 1.5**number, elo=elo, searches=True) for number, elo in enumerate(elos)
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (curve(*range(0, 1000, 100)), None),
        (curve(0, 300, 600, 800, 900, 950, 940, 960, 930, 950), "outgrown its network"),
        (curve(0, 300, 600, 800, 900, 950, 940, 960, 930, 950, seconds=1), None),  # not for long
        (curve(0, 20, -10, 30, 0, 10, 5, -20, 10, 0), "learning_rate"),
        (curve(None, None), None),
    ],
)
def test_flat_strength(rows, cause):
    warnings = rating_warnings(rows)
    assert cause in warnings["flat"] if cause else not warnings


def tallied(game, variety, capped):
    tracker, rng = MetricsTracker(make_game(game)), np.random.default_rng(0)
    for step in range(40):
        moves, done = rng.integers(variety, size=(1, 64)), np.full((1, 64), step % 4 == 3)
        tracker.add(StepReport([Played(moves, done, done & capped, np.ones((1, 64)))], [{"value_loss": step}]))
    return tracker.take()


@pytest.mark.parametrize(
    ("game", "variety", "capped", "kinds"),
    [("go9", 80, False, []), ("go9", 2, False, ["alike"]), ("go9", 80, True, ["capped"]), ("connect2", 2, False, [])],
)
def test_self_play_that_teaches_little(registry, game, variety, capped, kinds):
    metrics, run = tallied(game, variety, capped), add_run(registry, "run", game)[0].run
    assert list(self_play_warnings(metrics, run.info)) == kinds and metrics["value_loss"] == 19.5


def test_show_repeats_the_warning(registry):
    run = add_run(registry, "stuck", "go9")[0].run
    registry.runs.add_metrics(run, 1, {"capped_share": 0.9, "positions_per_second": 1})
    assert "Warning: 90% of recent self-play games reach the move cap" in zero("show", "stuck").out


def test_training_warns_once(monkeypatch):
    monkeypatch.setattr("zero.reports.health._FEWEST_DISTINCT", 1.1)
    said = zero("train", "tictactoe", "--iterations", 12, "--no-rate", *TINY_FLAGS).err
    assert said.count("Warning: Self-play games are nearly all alike") == 1
