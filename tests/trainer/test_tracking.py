import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import zero as api
from helpers import EXAMPLES, flip_a_bit, zero
from zero.reports.metrics import thinned
from zero.reports.seeds import settings_of

PLAYER = "own_loop.py:TablePlayer"


@pytest.fixture(autouse=True)
def example(tmp_path):
    shutil.copy(EXAMPLES / "own_loop.py", tmp_path)
    Path("empty.json").write_text("{}")
    return runpy.run_path(str(tmp_path / "own_loop.py"))


def test_the_example_is_listed_rated_and_shared_like_any_run(example, registry):
    example["main"](iterations=1, games=5)
    example["main"](iterations=2, games=5000)
    shown = api.show_run("table")
    assert [(row.agent, row.train_games, row.player) for row in shown.checkpoints] == [
        ("table@1", 5, PLAYER),
        ("table@2", 5005, PLAYER),
    ]
    assert list(api.to_frame(shown)["iteration"]) == [1, 2] and len(shown.hardware) == 2
    match = api.run_match("table", "table@1", games=64, seed=0)
    assert match.wins > 2 * match.losses
    assert "value loss" in zero("show", "table").out and "never search" not in zero("ls").out

    assert zero("export", "table", "-o", "it.zero").status == zero("import", "it.zero", "--home", "other").status == 0
    Path("positions.txt").write_text("a1 b1 a2")
    analyze = ("analyze", "table", "--positions", "positions.txt", "--json")
    assert f"has not been given {PLAYER}" in zero(*analyze, "--home", "other").err
    assert zero("import", "it.zero", "--network", PLAYER, "--home", "other").status == 0
    assert zero(*analyze, "--home", "other").json == zero(*analyze).json

    for words in ("train tictactoe --name table", "train tictactoe --from table", "train --like table"):
        assert zero(*words.split()).status == 2
    flip_a_bit(next(registry.home.glob("runs/table/checkpoints/000002/weights/player.json")))
    assert "table@2" in zero("doctor").out and "is damaged" in zero(*analyze).err


def test_a_failure_keeps_the_checkpoints_and_drops_what_came_after(caplog):
    with pytest.raises(ZeroDivisionError), api.track("tictactoe", PLAYER, name="mine", device="gpu", chips=2) as run:
        run.log({"loss": float("nan"), "accuracy": 1}, games=3)
        run.checkpoint("empty.json")
        run.log({"loss": 1 / 1})
        run.log({"loss": 1 / 0})
    (row,) = api.list_agents()
    assert (row.status, row.device) == ("failed", "gpu") and row.device_hours == 2 * row.train_seconds / 3600
    with api.track("tictactoe", PLAYER, name="mine") as run:
        assert (run.iteration, run.file.read_text()) == (1, "{}")
        with pytest.raises(api.UsageError, match="saved already"):
            run.checkpoint("empty.json")
    (metrics,) = api.show_run("mine").metrics
    assert (metrics["accuracy"], metrics["loss"]) == (1, None) and "loss is nan at iteration 1" in caplog.text
    assert "not finite, so it has probably diverged: loss" in " ".join("".join(zero("show", "mine")[1:]).split())
    with pytest.raises(api.UsageError, match="rate = nothing, not 2"):
        api.track("tictactoe", PLAYER, name="mine", settings={"rate": 2}).__enter__()


def test_nested_and_numpy_settings_are_stored():
    settings = {"optimizer": {"rate": np.float32(0.5)}, "layers": (64, np.int64(32)), "heads": [{"size": 3}]}
    for _ in range(2):
        with api.track("tictactoe", PLAYER, name="mine", settings=settings) as run:
            run.log()
            run.checkpoint("empty.json")
    stored = zero("show", "mine", "--json").json["config"]
    assert stored == {"optimizer.rate": 0.5, "layers": [64, 32], "heads.0.size": 3}


def test_metrics_alone_are_kept_and_a_paused_clock_stands_still():
    with pytest.raises(KeyError), api.track("tictactoe", PLAYER, name="mine", settings={"seed": "x"}) as run:
        with run.paused():
            run.log({"rare": 1})
            run.log()
        raise KeyError
    first, second = api.show_run("mine").metrics
    assert first["train_seconds"] == second["train_seconds"] and thinned([first, *[second] * 200])[0]["rare"] == 1
    with api.track("tictactoe", PLAYER, name="mine", settings={"seed": "x"}) as run:
        run.log()
    assert settings_of(api.show_run("mine")).items() >= {("seed", 0), ("settings.seed", "x")}
    with pytest.raises(api.UsageError, match="no checkpoint to go on from"):
        api.track("tictactoe", PLAYER, name="mine", settings={"seed": "x"}).__enter__()


@pytest.mark.slow
def test_tracking_and_the_live_report_leave_the_accelerator_alone():
    script = f"""
import jax, zero
with zero.track("connect4", {PLAYER!r}) as run:
    run.log()
    run.checkpoint("empty.json")
zero.serve_report()
assert not jax.config.jax_platforms
jax.config.update("jax_num_cpu_devices", 17)  # refused once JAX has started
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"JAX_PLATFORMS": ""})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"player": "own_loop.py"}, "as in bot.py:Bot"),
        ({"player": "own_loop.py:Table"}, "Did you mean 'TablePlayer'"),
        ({"settings": {"net": {"activation": abs}}}, "setting net.activation cannot be stored"),
        ({"settings": {"limit": float("inf")}}, "not finite"),
        ({"chips": 0}, "device cannot be stored"),
    ],
)
def test_a_wrong_call_stores_nothing(home, changes, message):
    with pytest.raises(api.UsageError, match=message):
        api.track(**{"game": "tictactoe", "player": PLAYER} | changes).__enter__()
    assert not home.exists()
