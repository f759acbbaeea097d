import signal
from unittest import mock

import pytest

import zero as api
from helpers import TINY, TINY_FLAGS, add_run, snapshot, stored_games, zero
from zero.runtime.clock import awake_seconds
from zero.studies.variants import grid, read_vary, run_name, space_of
from zero.trainer.runner.compiled import CompiledLearner

pytestmark = pytest.mark.slow

SWEEP = ["sweep", "tictactoe", "--name", "lr", "--iterations", 1, *TINY_FLAGS]


@pytest.fixture(autouse=True)
def few_games(monkeypatch):
    monkeypatch.setattr("zero.studies.sweep.GAMES", (16, 32))
    monkeypatch.setattr("zero.trainer.train.Rater", lambda *_: mock.Mock())


def test_a_sweep_goes_on_after_an_interrupt_and_reports_what_diverged(registry, monkeypatch):
    real, seeds = CompiledLearner.step, []

    def step(self, state, number, progress):
        seeds.extend([int(self.seed)] * (number == 0))
        if (len(seeds), number) == (3, 3):
            signal.raise_signal(signal.SIGINT)
        return real(self, state, number, progress)

    monkeypatch.setattr(CompiledLearner, "step", step)
    words = [*SWEEP, "--iterations", 2, "--seeds", 2, "--vary", "Learning-Rate=1e-3,0.001, 0.004"]
    assert zero(*words).status == 130
    result = zero(*words, "--json").json
    assert seeds == [0, 0, 1, 1]
    assert [(each["settings"], each["runs"]) for each in result["variants"]] == [
        ({"learning_rate": rate}, [f"lr-{rate}-s0", f"lr-{rate}-s1"]) for rate in (0.001, 0.004)
    ]
    rows = {row["run"]: row["elo"] for row in zero("ls", "--json").json}
    for each in result["variants"]:
        assert each["elo_low"] < each["elo"] == pytest.approx(sum(rows[run] for run in each["runs"]) / 2)
    assert result["best"] is None and "cannot tell" in result["verdict"] and "more seed" in result["verdict"]

    (shown,) = zero("report", "--json").json[0]["sweeps"]
    printed = [line.split() for line in zero(*words).out.splitlines()[:3]]
    assert shown["verdict"] == result["verdict"] and [" ".join(row).split() for row in shown["table"]] == printed

    games = len(stored_games(registry))
    assert zero(*words).out.splitlines()[-1] == result["verdict"] and len(stored_games(registry)) == games
    assert "lr-0.001-s0 has sims=4, and this sweep would give it sims=2" in zero(*words, "--set", "sims=2").err
    assert "larger budget" in zero(*words, "--iterations", 1).err

    def diverging(self, state, number, progress):
        seeds.extend([int(self.seed)] * (number == 0))
        state, report = real(self, state, number, progress)
        return state, report._replace(losses=[{"value_loss": float("nan")}])

    monkeypatch.setattr(CompiledLearner, "step", diverging)
    for _ in range(2):
        swept = api.sweep("tictactoe", "lr", {"learning_rate": [0.004, 0.5]}, seeds=2, settings=TINY, quiet=True)
        assert swept.best == {"learning_rate": 0.004} and swept.variants[1].diverged == ["lr-0.5-s0"]
    assert seeds == [0, 0, 1, 1, 0] and registry.runs.named("lr-0.5-s0").status == "diverged"
    assert api.to_frame(swept).set_index("learning_rate")["elo"].isna().to_dict() == {0.004: False, 0.5: True}


def test_a_sweep_s_runs_and_others_are_compared_without_start_up(registry, monkeypatch):
    real, skipped = CompiledLearner.compile, [0]

    def slow_to_compile(self):
        skipped[0] += 1000
        return real(self)

    monkeypatch.setattr(CompiledLearner, "compile", slow_to_compile)
    monkeypatch.setattr("zero.trainer.monitoring.meter.awake_seconds", lambda: awake_seconds() + skipped[0])
    assert "no other variant" in zero(*SWEEP, "--seeds", 1, "--json").json["verdict"]
    assert zero("train", "tictactoe", "--name", "plain", "--iterations", 1, "--no-rate", *TINY_FLAGS).status == 0
    assert zero("arena", "tictactoe", "--pool", "plain", "--games", 16).status == 0
    assert all(row.train_seconds > row.startup_seconds > 1000 for row in api.list_agents())
    costs = [point["cost"] for curve in zero("compare", "*", "--json").json["curves"] for point in curve["points"]]
    assert len(costs) == 2 and max(costs) < 1000


def test_an_earlier_checkpoint_never_stands_in_for_one_that_was_removed():
    words = [*SWEEP, "--iterations", 2, "--seeds", 1, "--vary", "reuse=1,2", "--json"]
    assert zero(*words).status == zero("rm", "lr-1.0-s0@2", "--yes").status == 0
    assert "an earlier checkpoint would not compare fairly" in zero(*words).err


def test_a_range_is_searched_and_its_best_meet_with_fresh_seeds(registry, monkeypatch):
    monkeypatch.setattr("zero.studies.search.GAMES", (16,))
    monkeypatch.setattr("zero.studies.search.FINALISTS", 1)
    words = [*SWEEP, "--vary", "learning_rate=0.0001..0.01", "--trials", 2, "--seeds", 1, "--json"]
    result = zero(*words).json
    rates = [each["settings"]["learning_rate"] for each in result["trials"]]
    assert len(set(rates)) == 2 and all(0.0001 <= rate <= 0.01 for rate in rates)
    assert [each["settings"] for each in result["variants"]] == [result["trials"][0]["settings"]]
    assert len({run.info.seed for run in registry.runs.all()}) == 3


def test_names_do_not_depend_on_spelling_or_order():
    def names(*pairs):
        return [run_name("x", each, 0) for each in grid(space_of(read_vary(pairs), ()), "alphazero")]

    assert names("sims=8", "Algorithm=MuZero", "SIMS=4,") == ["x-muzero-8-s0", "x-muzero-4-s0"]
    (first, second) = names("network=nets/a.py:Net,../b.py:Net")
    assert first != second and len(first) == len("x-12345678-s0")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--vary learning_rate=0.01,fast", "learning_rate cannot be 'fast'"),
        ("--vary learning_rat=0.01", "Did you mean 'learning_rate'"),
        ("--vary algo=alphazero,ppo", "With algo=ppo: Unknown setting"),
        ("--vary network=dense,windowz", "With network=windowz"),
        ("--vary sims=2,4", "both varied and set"),
        ("--vary seed=1,2", "--seeds N"),
        ("--vary reuse", "KEY=A,B"),
        ("--vary reuse=", "some values"),
        ("--vary reuse=1,2 --seeds 501", "limit is 1,000"),
        ("--vary reuse=1,2 --trials 3", "is for a range"),
        ("--vary optimiser=adamw..muon", "from one number to another"),
        ("--vary reuse=1,7", "lr-7.0-s2 has game=connect4"),
        ("--name a/b", "cannot name a sweep"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_run(registry, tmp_path, words, message):
    add_run(registry, "lr-7.0-s2")
    before = snapshot(tmp_path)
    status, out, err = zero(*SWEEP, *words.split())
    assert (status, out) == (2, "") and message in err and snapshot(tmp_path) == before
