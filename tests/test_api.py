import re
import signal
import subprocess
import sys

import pytest

import helpers
import zero
from helpers import ROOT, TINY
from zero.trainer.runner.compiled import CompiledLearner


def test_importing_and_listing_wait_for_nothing_heavy(trained):
    program = """import sys, zero
assert not {"jax", "sqlalchemy", "numpy"} & set(sys.modules)
assert zero.list_agents()[0].agent == "first@4" and "jax" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_every_name_is_there_and_documented():
    page = (ROOT / "docs" / "python.md").read_text()
    assert all(getattr(zero, name).__doc__ and re.search(rf"`{name}\b", page) for name in zero.__all__)
    assert not hasattr(zero, "trian")


def test_from_training_to_another_home(capsys):
    row = zero.train("tictactoe", iterations=2, name="mine", settings=TINY, rate=False, quiet=True)
    assert (row.agent, capsys.readouterr().err) == ("mine@2", "") and zero.list_agents() == [row]
    assert [each.iteration for each in zero.list_agents("tictactoe", every_checkpoint=True)] == [1, 2]

    agent = zero.load_agent("mine")
    assert agent.move("a1 b1 a2 b2") == "a3" and agent.analyze("a1 b1 a2 b2 a3").result == [1, -1]
    for position, cause in [("a1 a1", "is illegal"), ("a1 b1 a2 b2 a3", "is over"), ("z9", "not a move")]:
        with pytest.raises(zero.UsageError, match=cause):
            agent.move(position)

    assert {"mine@2", "random"} < {each.agent for each in zero.run_arena("tictactoe", "mine", games=16)}
    assert zero.run_match("mine", "random", games=8).games == 8
    assert zero.import_agent(zero.export_agent("mine", "there", format="dir"), home="other") == "mine@2"
    assert zero.load_agent("mine", home="other").analyze("b2") == agent.analyze("b2")


def test_an_interrupt_saves_the_run_and_then_reaches_the_caller(monkeypatch, home):
    real = CompiledLearner.step

    def interrupted(self, state, step, progress):
        if step == 40:
            signal.raise_signal(signal.SIGINT)
        return real(self, state, step, progress)

    monkeypatch.setattr(CompiledLearner, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        zero.train("tictactoe", duration="1h", settings=TINY, rate=False)
    assert helpers.zero("ls", "--json").json[0]["status"] == "stopped" and any(home.glob("runs/*/resume/000000041"))
