import re
import signal
import subprocess
import sys
from functools import partial

import msgspec
import pytest

import helpers
import zero
from helpers import ROOT, TINY
from zero.storage.manifest import Ancestor, Cost
from zero.trainer.like import repeating
from zero.trainer.plan.request import Request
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


def test_a_callback_sees_each_iteration_and_can_stop_the_run():
    seen = []

    def until_two(iteration):
        seen.append(iteration)
        return iteration.iteration == 2

    train = partial(zero.train, "tictactoe", iterations=9, name="mine", settings=TINY, rate=False, quiet=True)
    row = train(callback=until_two)
    assert (row.agent, row.status) == ("mine@2", "stopped") and seen[-1].train_games == row.train_games
    assert [each.iteration for each in seen] == [1, 2] and "value_loss" in seen[-1].metrics
    with pytest.raises(ZeroDivisionError):
        train(callback=lambda _: 1 / 0)
    assert zero.to_frame(zero.list_agents())["agent"].tolist() == ["mine@3"]


def test_like_repeats_a_run_and_flags_override_it(trained):
    assert helpers.zero("train", "--like", "first", "--name", "again", "--no-rate").status == 0
    first, again = (trained.runs.checkpoints(trained.runs.named(name))[-1] for name in ("first", "again"))
    assert (again.sha256, again.run.budget) == (first.sha256, first.run.budget)
    changed = repeating(trained, "first", Request("", seconds=5, seed=7, settings={"Reuse": "3"}))
    assert (changed.game, changed.seconds, changed.iterations, changed.seed) == ("tictactoe", 5, None, 7)
    assert changed.settings == first.run.info.config | {"reuse": 3}
    other = repeating(trained, "first", Request("", algorithm="PPO"))
    assert (other.algorithm, other.settings, other.iterations) == ("ppo", {}, first.run.budget.iterations)
    assert "channels" not in repeating(trained, "first", Request("", start_from="again")).settings
    assert "Name a game" in helpers.zero("train").err


def test_like_does_not_take_another_agent_for_a_parent_that_has_gone(trained):
    (first,) = trained.runs.all()
    parent = Ancestor("first@1", Cost(1, games=123456))
    child = msgspec.structs.replace(first.info, uid="child", ancestors=(parent,))
    trained.runs.create("child", child, "finished", first.budget)
    assert "first@1 that child used is not in this home" in helpers.zero("train", "--like", "child").err
