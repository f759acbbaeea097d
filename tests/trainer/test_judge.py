import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import zero as api
from helpers import FIXTURES, flags, flip_a_bit, tiny, zero
from zero.trainer.judges import judges
from zero.trainer.judges.clips import Clip
from zero.trainer.judges.reward_learning import comparisons_due, most_disputed

pytestmark = pytest.mark.slow

LEVER = f"{FIXTURES / 'lever.py'}:Lever"
SETTINGS = tiny("ppo") | {"learning_rate": 0.01, "comparisons": 80, "clip_moves": 4}
JUDGES = """
import pathlib, time

def better(a, b):
    with open("asked", "a") as log:
        print(sorted(str((clip.observations.tolist(), clip.moves)) for clip in (a, b)), file=log)
    return (1 + int(b.rewards.sum() > a.rewards.sum()) - int(b.rewards.sum() < a.rewards.sum())) / 2

def worse(a, b):
    return 1 - better(a, b)

def tiring(a, b):
    if len(pathlib.Path("asked").read_text().splitlines()) == 5 and not pathlib.Path("rested").exists():
        raise RuntimeError("tired")
    return better(a, b)

def absent(a, b):
    time.sleep(3600)
"""


@pytest.fixture(autouse=True)
def judge_file(monkeypatch):
    monkeypatch.setattr("zero.trainer.judges.runner._ROUND_SECONDS", 0)
    Path("judge.py").write_text(JUDGES)
    Path("asked").touch()


def train(judge, iterations):
    words = ("--judge", f"judge.py:{judge}", "--name", "run", "--iterations", iterations, *flags(SETTINGS))
    return zero("train", LEVER, *words, "--no-rate", "--json")


@pytest.mark.parametrize(("judge", "true_return"), [("better", 8), ("worse", 0)])
def test_the_agent_learns_what_the_judge_prefers_whatever_the_task_pays(judge, true_return):
    row, shown = train(judge, 60).json, api.show_run("run")
    assert 40 < row["comparisons"] <= 80 and "comparisons" in zero("ls").out
    assert shown.metrics[-1]["reward_accuracy"] == 1
    assert shown.metrics[-1]["mean_return"] == pytest.approx(true_return, abs=1.5)


def test_a_judge_that_fails_loses_nothing_and_is_never_asked_again(registry, home):
    failed = train("tiring", 10**6)
    assert failed.status == 1 and "judge.py, line 14, in tiring: RuntimeError: tired" in failed.err
    (row,) = api.list_agents()
    assert (row.status, row.comparisons) == ("failed", 5)

    Path("rested").touch()
    shutil.rmtree(home / "runs/run/resume")  # so that it plays the same clips again
    assert zero("import", home, "--home", "laptop").status == 0
    assert len(list(Path("laptop/runs/run/comparisons").iterdir())) == 5
    assert train("tiring", row.iteration + 10).status == train("tiring", row.iteration + 20).status == 0
    asked, stored = Path("asked").read_text().splitlines(), list(home.glob("runs/run/comparisons/*"))
    assert len(set(asked)) == len(asked) >= len(stored) > 20

    child = api.train(LEVER, judge="judge.py:tiring", start_from="run", iterations=1, settings=SETTINGS, rate=False)
    assert child.comparisons >= len(stored)

    flip_a_bit(stored[0], 0.99)
    assert f"{stored[0]} is damaged" in train("tiring", 10**6).err
    assert "has judge = judge.py:tiring" in train("worse", 10**6).err


def test_a_judge_that_was_reversed_is_asked_again(home):
    def reverse():
        Path("judge.py").write_text(JUDGES.replace("b.rewards.sum()", "-b.rewards.sum()").replace("a.rew", "-a.rew"))
        Path("asked").write_text("")

    def asked():
        return len(Path("asked").read_text().splitlines())

    before = train("better", 30).json["comparisons"]
    old = set(home.glob("runs/run/comparisons/*"))
    reverse()
    child = api.train(LEVER, judge="judge.py:better", start_from="run", iterations=10, settings=SETTINGS, rate=False)
    assert 0 < child.comparisons <= asked()
    reverse()
    assert 20 < before < train("better", 40).json["comparisons"] <= before + asked()
    assert old < set(home.glob("runs/run/comparisons/*"))


def test_training_goes_on_while_the_judge_thinks():
    row = train("absent", 5).json
    assert (row["iteration"], row["comparisons"]) == (5, 0)


@pytest.mark.parametrize("answer", [None, "1", 2, -0.1, float("nan"), [1], np.ones(2), 1j])
def test_an_answer_is_a_chance(answer):
    assert [judges._checked(each) for each in (np.True_, 0, np.float32(0.5))] == [1, 0, 0.5]
    with pytest.raises(api.ZeroError, match="chance that b is better"):
        judges._checked(answer)


def test_the_terminal_judge_asks_until_it_understands_and_hides_the_rewards(monkeypatch, capsys):
    typed = iter(b"what?\n B\r\n")
    monkeypatch.setattr("select.select", lambda *lists: lists)
    monkeypatch.setattr(os, "read", lambda *_: bytes(itertools.islice(typed, 1)))
    a, b = (Clip(np.ones((n, 2)), ["left"] * n, np.full(n, 777)) for n in (1, 2))
    assert judges.terminal(a, b) == 1
    said = capsys.readouterr().err
    assert (said.count("Which is better?"), said.count("left")) == (2, 3) and "777" not in said
    with pytest.raises(api.ZeroError, match="no more input"):
        judges.terminal(a, b)


def test_it_asks_most_at_the_start_and_where_the_ensemble_disagrees():
    due = [comparisons_due(1000, each) for each in np.linspace(0, 1, 6)]
    assert due[0] > 0 and due[-1] == 1000 and (np.diff(due, 2) < 0).all()
    totals = np.array([[0, 5, 3], [0, 5, -3]])
    assert most_disputed(totals, np.array([[0, 1], [0, 2]]))[0].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["tictactoe", "--judge", "scripted"], "one player"),
        ([LEVER, "--judge", "scripted", "--algo", "alphazero"], "would see the task's own reward"),
        ([LEVER, "--judge", "scripted", "--algo", "a3c"], "trains on workers"),
        ([LEVER, "--judge", "judge.py:beter"], "Did you mean 'better'"),
        ([LEVER, "--judge", "judge.py"], "as in judge.py:prefer"),
        ([LEVER, "--set", "comparisons=100"], "Add --judge"),
        ([LEVER, "--judge", "scripted", "--dry-run"], "cannot rehearse"),
    ],
)
def test_what_cannot_work_is_refused(words, cause, home):
    assert cause in zero("train", *words).err and not home.exists()
