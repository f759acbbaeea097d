import signal
import subprocess

import filelock
import pytest

from helpers import TINY, TINY_FLAGS, ZERO, add_run, request, snapshot, zero
from zero.errors import UsageError, ZeroError
from zero.registry.standings import standings
from zero.runtime.clock import awake_seconds
from zero.runtime.devices import Devices
from zero.trainer.monitoring.observer import Observer
from zero.trainer.monitoring.rater import Rater
from zero.trainer.saving import cadence
from zero.trainer.saving.cadence import next_checkpoint
from zero.trainer.train import train


def test_checkpoints_are_dense_early_and_thinner_later():
    iterations = [0]
    while iterations[-1] < 10_000:
        iterations.append(next_checkpoint(iterations[-1]))
    assert iterations[1:10] == [1, 2, 3, 4, 5, 6, 8, 10, 13] and len(iterations) < 30


def test_a_run_records_its_cost_metrics_and_ratings(trained):
    run = trained.runs.named("first")
    costs = [each.cost for each in trained.runs.checkpoints(run)]
    assert [(cost.iteration, cost.positions) for cost in costs] == [(1, 256), (2, 512), (4, 1024)]
    assert 0 < costs[0].seconds < costs[1].seconds < costs[2].seconds and 0 < costs[0].games < costs[2].games
    assert run.status == "finished" and run.info.config.items() >= TINY.items()
    assert list(trained.runs.metrics(run)) == [1, 2, 3, 4] and trained.runs.metrics(run)[4]["policy_loss"] > 0
    assert all(row.rating.low is not None for row in standings(trained, every_checkpoint=True))
    assert sorted(path.name for path in (trained.home / run.folder / "resume").iterdir()) == ["000000032", "000000064"]


def test_budgets_are_totals(trained):
    assert not train(trained, request("first", iterations=4)).trained
    assert train(trained, request("first", iterations=6)).checkpoint.name == "first@6"


def test_the_clock_can_end_a_run_within_an_iteration(registry):
    outcome = train(registry, request(seconds=100), started=awake_seconds() - 100)
    assert outcome.checkpoint.cost.positions == 16 and outcome.checkpoint.cost.seconds >= 100


def test_a_run_whose_budget_went_on_start_up_is_neither_finished_nor_rated(monkeypatch):
    monkeypatch.setattr("zero.cli.train.STARTED", awake_seconds() - 100)
    said = zero("train", "tictactoe", "--name", "run", "--for", "100s", *TINY_FLAGS).err
    assert "which used its budget. To go on: zero train tictactoe --name run --for " in said
    (row,) = zero("ls", "--json").json
    assert (row["status"], row["train_games"], row["rated_games"]) == ("stopped", 0, 0)
    assert zero("train", "tictactoe", "--name", "run", "--iterations", 2, "--no-rate", "--json").json["train_games"]


def test_rating_is_not_training_time(registry, monkeypatch):
    skipped = []
    monkeypatch.setattr("zero.trainer.monitoring.meter.awake_seconds", lambda: awake_seconds() + sum(skipped))
    monkeypatch.setattr("zero.trainer.monitoring.rating_budget.RatingBudget.credit", lambda *_: 1)
    monkeypatch.setattr(Rater, "catch_up", lambda *_: skipped.append(10**6))
    assert train(registry, request(iterations=2, rate=True)).checkpoint.cost.seconds < 10**6 and skipped


@pytest.mark.slow
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 1)])
def test_a_signal_saves_and_prints_a_command_that_goes_on(registry, number, status):
    command = [*ZERO, "train", "tictactoe", "--for", "1h", "--no-rate", *TINY_FLAGS]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        assert any(line.startswith("iteration 1,") for line in process.stderr)
        process.send_signal(number)
        last = process.stderr.read().splitlines()[-1]
    assert process.returncode == status
    (row,) = standings(registry)
    assert row.status == "stopped" and last.startswith(f"Saved {row.agent}")
    assert last.endswith(f"To go on: zero train tictactoe --name {row.run} --no-rate")


def test_hours_are_kept_for_each_kind_of_device(trained, monkeypatch):
    before = standings(trained)[0].hours_by_device
    monkeypatch.setattr(Devices, "kind", "another kind")
    train(trained, request("first", iterations=5))
    (row,) = standings(trained)
    assert row.device == "cpu+another kind" and row.hours_by_device["cpu"] == before["cpu"]
    assert row.device_hours == sum(row.hours_by_device.values()) > before["cpu"]


def test_a_long_first_iteration_has_a_checkpoint_before_its_end(registry, monkeypatch):
    monkeypatch.setattr(cadence, "LONGEST_SECONDS_BETWEEN_CHECKPOINTS", 0)
    train(registry, request(iterations=1))
    assert [each.name for each in registry.runs.checkpoints()] == ["run@0", "run@1"]


def test_from_starts_with_the_weights_and_remembers_their_cost(trained):
    still = TINY | {"reuse": 0.001}  # too little to pay for one update
    del still["channels"]
    child = request(iterations=1, start_from="latest", settings=still)
    parent = trained.runs.checkpoints()[-1]
    assert train(trained, child).checkpoint.sha256 == parent.sha256
    row = standings(trained)[-1]
    assert (row.parent, row.inherited_seconds) == ("first@4", parent.cost.seconds)
    assert not train(trained, child).trained  # the same command, though `latest` has moved


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "first", "game": "connect4"}, "game = tictactoe, not connect4"),
        ({"name": "first", "settings": {"sims": "5"}}, "sims = 4, not 5"),
        ({"name": "first", "seed": 1}, "seed = 0, not 1"),
        ({"name": "first", "start_from": "first@1"}, "--from = random weights"),
        ({"start_from": "first", "settings": {"channels": 8}}, "channels = 16, not 8"),
        ({"start_from": "first", "game": "connect4"}, "plays tictactoe"),
        ({"start_from": "random"}, "no weights"),
    ],
)
def test_conflicts_are_refused_and_change_nothing(trained, changes, message):
    before = snapshot(trained.home)
    with pytest.raises(UsageError, match=message):
        train(trained, request(iterations=9, **changes))
    assert snapshot(trained.home) == before


def test_a_second_process_on_the_same_run_is_refused(trained):
    with filelock.FileLock(trained.home / "runs/first/lock"), pytest.raises(UsageError, match="Another process"):
        train(trained, request("first", iterations=9))
    assert trained.runs.named("first").status == "finished"


def test_a_run_that_fails_before_its_first_checkpoint_leaves_nothing(registry):
    class Failing(Observer):
        def iterated(self, cost, metrics, progress):
            raise ZeroError("planted")

    with pytest.raises(ZeroError, match="planted"):
        train(registry, request(iterations=2), Failing())
    assert registry.runs.all() == [] and not list((registry.home / "runs").iterdir())


def test_two_unnamed_runs_that_chose_the_same_name_both_start(registry, monkeypatch):
    free_name = registry.runs.free_name

    def overtaken(stem):
        monkeypatch.setattr(registry.runs, "free_name", free_name)
        add_run(registry, name := free_name(stem))
        return name

    monkeypatch.setattr(registry.runs, "free_name", overtaken)
    assert train(registry, request(None, iterations=1)).checkpoint.name == "tictactoe-2@1"


def test_an_iteration_can_be_a_number_of_games(registry):
    train(registry, request(iterations=3, settings=TINY | {"games_per_iteration": 100}))
    games = [each["train_games"] for each in registry.runs.metrics(registry.runs.named("run")).values()]
    assert [count // 100 for count in games] == [1, 2, 3] and all(count % 100 < 16 for count in games)


def test_an_unnamed_run_points_to_the_one_that_was_interrupted(registry):
    add_run(registry, "earlier", "tictactoe", status="interrupted")
    assert (
        "zero train tictactoe --name earlier"
        in zero("train", "tictactoe", "--iterations", 1, "--no-rate", *TINY_FLAGS).err
    )
