"""However a run is disturbed, it ends with the weights of `first`, which was not."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

from helpers import ZERO, flip_a_bit, request, snapshot, zero
from zero.errors import ZeroError
from zero.registry import Registry
from zero.runtime.devices import Devices
from zero.storage.folders import numbered, seal
from zero.trainer.monitoring.observer import Observer
from zero.trainer.plan import plan_run
from zero.trainer.runner.local import LocalRunner
from zero.trainer.train import train

pytestmark = pytest.mark.slow


def ending(registry, name):
    run = registry.runs.named(name)
    last = registry.runs.checkpoints(run)[-1]
    return run.status, last.sha256, last.cost.games, last.cost.positions, list(registry.runs.metrics(run))


def test_a_kill_between_any_two_parts_of_the_last_save(trained, tmp_path, monkeypatch):
    """A copy of the home folder is what a kill at that moment would leave."""
    rename, copies = Path.rename, []

    def copy():
        copies.append(shutil.copytree(trained.home, tmp_path / f"copy{len(copies)}"))

    def watched(self, target):
        if last := Path(target).name in ("000000064", "000004"):
            copy()
        rename(self, target)
        if last and Path(target).name == "000004":
            copy()
        return Path(target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", watched)
        train(trained, request(iterations=4))
    assert len(copies) == 3
    for home in map(Registry, copies):
        train(home, request(iterations=4))
        assert ending(home, "run") == ending(trained, "first")


def test_a_signal_within_an_iteration_saves_the_work_and_counts_time_once(trained):
    class Interrupt(Observer):
        def stepped(self, cost, share, progress):
            if (cost.iteration, share) == (2, 0.5):
                os.kill(os.getpid(), signal.SIGTERM)

    stopped = train(trained, request(iterations=4), Interrupt())
    assert stopped.signal == signal.SIGTERM and trained.runs.named("run").status == "stopped"
    assert (stopped.checkpoint.name, stopped.saved.positions) == ("run@2", 16 * 40)
    ended = train(trained, request("RUN", settings={})).checkpoint
    assert ending(trained, "run") == ending(trained, "first")
    assert ended.cost.segments[:-1] == stopped.saved.segments


def test_a_damaged_state_is_named_and_the_one_before_is_used(trained, tmp_path):
    whole = Registry(shutil.copytree(trained.home, tmp_path / "whole"))
    flip_a_bit(trained.home / "runs/first/resume/000000064/1.safetensors")
    shutil.rmtree(whole.home / "runs/first/resume/000000064")
    said = zero("train", "tictactoe", "--name", "first", "--iterations", 5, "--no-rate").err
    assert "1.safetensors is missing or damaged" in said and "before it, at iteration 2" in said
    train(whole, request("first", iterations=5))
    assert ending(trained, "first") == ending(whole, "first")
    assert zero("doctor").status == 0


def test_with_no_whole_state_it_goes_on_from_the_last_checkpoint_and_says_so(trained, tmp_path):
    assert (
        zero("export", "first@4", "-o", "first.zero").status == zero("import", "first.zero", "--home=new").status == 0
    )
    flip_a_bit(trained.home / "runs/first/resume/000000064/manifest.json")
    (trained.home / "runs/first/resume/000000032/0.safetensors").unlink()
    words, before = (
        ["train", "tictactoe", "--name=first", "--iterations=7", "--no-rate"],
        trained.runs.checkpoints()[-1],
    )
    for home in (trained.home, "new"):
        assert "goes on from first@4 with an empty replay buffer" in zero(*words, "--home", home).err
    after = trained.runs.checkpoints()[-1]
    assert after.cost.positions == 7 * 16 * 16 and after.cost.segments[:-1] == before.cost.segments
    assert len(list(trained.home.glob("runs/first/resume/*.damaged-*"))) == 2
    new = Registry(tmp_path / "new")
    assert ending(new, "first")[:4] == ending(trained, "first")[:4]


def test_a_new_buffer_is_filled_from_its_start(trained, monkeypatch):
    """Or updates would draw from columns that hold nothing."""
    shutil.rmtree(trained.home / "runs/first/resume")
    steps, real = [], LocalRunner.step
    monkeypatch.setattr(LocalRunner, "step", lambda self, step, *rest: steps.append(step) or real(self, step, *rest))
    for iterations in (5, 6):
        train(trained, request("first", iterations=iterations))
    assert steps == list(range(32))


def test_large_states_keep_to_their_timer_and_a_kill_still_changes_nothing(trained, tmp_path, monkeypatch):
    class Copy(Observer):
        def saved(self, checkpoint):
            if checkpoint.cost.iteration == 3:
                shutil.copytree(trained.home, tmp_path / "killed")

    monkeypatch.setattr("zero.trainer.saving.states._SMALL_STATE_BYTES", 0)
    train(trained, request(iterations=4), Copy())
    killed = Registry(tmp_path / "killed")
    assert [int(each.name) for each in numbered(killed.home / "runs/run/resume")] == [16]
    assert [int(each.name) for each in numbered(trained.home / "runs/run/resume")] == [16, 64]
    train(killed, request(iterations=4))
    assert ending(killed, "run") == ending(trained, "run") == ending(trained, "first")


def test_a_state_from_a_newer_release_is_refused_untouched(trained):
    state = trained.home / "runs/first/resume/000000064"
    (state / "SHA256SUMS").unlink()
    (state / "manifest.json").write_text('{"format": 99}')
    seal(state)
    before = snapshot(trained.home / "runs")
    with pytest.raises(ZeroError, match="format 99"):
        train(trained, request("first", iterations=5))
    assert snapshot(trained.home / "runs") == before


def test_a_state_goes_from_two_devices_to_one_and_back(trained, devices, tmp_path):
    spec, first = plan_run(trained, request("first")).spec, trained.home / "runs/first/resume/000000064"
    folder = first
    for count in (1, 2):
        some = Devices(jax.sharding.Mesh(devices.mesh.devices[:count], devices.mesh.axis_names))
        runner = LocalRunner(spec.compile(some))
        runner.restore(folder)
        (folder := tmp_path / str(count)).mkdir()
        runner.save(folder)
        assert len(list(folder.iterdir())) == count
    assert all(file.read_bytes() == (first / file.name).read_bytes() for file in folder.iterdir())


@pytest.mark.parametrize(("first_bad", "message"), [(140, "loss is"), (159, "weights are")])  # 159 is the last update
def test_what_is_not_finite_is_never_saved(trained, monkeypatch, first_bad, message):
    monkeypatch.setattr(
        "zero.trainer.runner.compiled.decayed_rate", lambda peak, update, *_: np.nan if update >= first_bad else peak
    )
    before = snapshot(trained.home / "runs")
    with pytest.raises(ZeroError, match=f"{message} no longer finite"):
        train(trained, request("first", iterations=5))
    assert snapshot(trained.home / "runs") == before and trained.runs.named("first").status == "failed"


FILLS_UP = """
import resource
from zero.__main__ import main
from zero.trainer.runner import local
from zero.trainer.saving import store

def cramped(*arguments, write={writer}):
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    try:
        write(*arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

{writer} = cramped
main()
"""


@pytest.mark.parametrize("writer", ["local.LocalRunner.save", "store.save_checkpoint"])
def test_a_disk_that_fills_up_harms_nothing_earlier(trained, writer):
    earlier = [trained.home / "runs/first" / each for each in ("checkpoints", "resume/000000064")]
    before = [*map(snapshot, earlier)]
    words = ["train", "tictactoe", "--name=first", "--iterations=5", "--no-rate"]
    full = subprocess.run(
        [sys.executable, "-c", FILLS_UP.format(writer=writer), *words], capture_output=True, text=True
    )
    assert full.returncode == 1 and "Traceback" not in full.stderr
    assert re.search(r"Cannot save first .*File too large.*zero gc", full.stderr)
    assert all(before) and [*map(snapshot, earlier)] == before
    assert train(trained, request("first")).checkpoint.name == "first@5"


def test_a_read_only_home_can_be_listed_but_not_trained_in(trained):
    as_user = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    before = snapshot(trained.home)
    subprocess.run(["chmod", "-R", "a-w", trained.home], check=True)
    listed, refused = (
        subprocess.run([*as_user, *ZERO, *words], capture_output=True, text=True)
        for words in (["ls"], ["train", "tictactoe", "--name", "first", "--iterations", "5"])
    )
    subprocess.run(["chmod", "-R", "u+w", trained.home], check=True)
    assert "first@4" in listed.stdout and snapshot(trained.home) == before
    assert refused.returncode == 1 and "writable" in refused.stderr and "Traceback" not in refused.stderr
