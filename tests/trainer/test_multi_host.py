"""Real processes on 127.0.0.1."""

import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import jax
import pytest

from helpers import TINY_FLAGS, ZERO, zero
from zero.runtime import hosts

TRAIN = ["train", "connect2", "--name", "pair", "--no-rate", *TINY_FLAGS, "--set", "learning_rate=0.02"]
TRAIN += ["--set", "max_channels=32", "--set", "positions_per_weight=0.05"]


@contextmanager
def pair(*words):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [*ZERO, *TRAIN, *words, "--coordinator", address, "--processes", "2", "--process-id"]
    options = {"env": os.environ | {"JAX_NUM_CPU_DEVICES": "1"}, "stderr": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        processes = []
        for own in (["0"], ["1", "--home", "other-home"]):
            processes.append(stack.enter_context(subprocess.Popen(command + own, stdout=subprocess.DEVNULL, **options)))
            stack.callback(processes[-1].kill)
        yield processes


def wait_for(registry, iteration, leader):
    while not any(each.cost.iteration >= iteration for each in registry.runs.checkpoints()):
        assert leader.poll() is None, leader.stderr.read()
        time.sleep(0.05)


@pytest.mark.slow
def test_two_processes_learn_grow_and_go_on_after_one_is_killed(registry):
    with pair("--iterations", "100000") as (leader, follower):
        wait_for(registry, 12, leader)
        follower.kill()
        assert "Another process of this run has gone" in leader.stderr.read() and leader.wait() == 1
    assert registry.runs.named("pair").status == "interrupted"
    assert "32 channels" in zero("show", "pair").out

    killed_at = registry.runs.checkpoints()[-1].cost.iteration
    with pair() as (leader, follower):
        wait_for(registry, killed_at + 1, leader)
        follower.send_signal(signal.SIGTERM)  # on either host, it saves first
        said = leader.stderr.read()
        assert (leader.wait(), follower.wait()) == (1, 1) and "Continuing pair" in said and "Saved pair@" in said
    assert not Path("other-home").exists()

    Path("start").write_text("-")
    (start,) = zero("analyze", "pair", "--positions", "start", "--sims", 0, "--json").json
    assert start["policy"]["2"] + start["policy"]["3"] > 0.9 and start["value"] > 0.6

    last = registry.runs.checkpoints()[-1].cost.iteration + 1
    assert zero(*TRAIN, "--iterations", last, "--json").json["iteration"] == last
    *_, both, alone = segments = registry.runs.checkpoints()[-1].cost.segments
    assert [each.hosts for each in segments] == [2, 2, 1] and both.chips == 2 * alone.chips


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--coordinator 127.0.0.1:1", "go together"),
        ("--coordinator 127.0.0.1 --processes 2 --process-id 0", "HOST:PORT"),
        ("--coordinator 127.0.0.1:1 --processes 2 --process-id 2", "from 0 to 1"),
        ("--coordinator 127.0.0.1:1 --processes 0 --process-id 0", "--processes must be"),
        ("--pod", "needs --tpu"),
        ("--tpu --pod --dry-run", "one host"),
    ],
)
def test_wrong_calls_are_refused_before_anything_connects(home, words, message):
    refused = zero("train", "caro", *words.split())
    assert refused.status == 2 and message in refused.err and not home.exists()


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        refused = zero("train", "caro", "--coordinator", address, "--processes", 2, "--process-id", 0)
    assert refused.status == 1 and f"cannot listen on {address}" in refused.err


def test_a_pod_is_left_to_jax_to_find_and_only_where_there_is_a_tpu(monkeypatch):
    calls = []
    monkeypatch.setattr(jax.distributed, "initialize", lambda *given, **named: calls.append((given, named)))
    monkeypatch.setattr(hosts, "find_spec", lambda name: None)
    assert "No TPU found" in zero("train", "caro", "--tpu", "--pod").err and not calls
    monkeypatch.setattr(hosts, "find_spec", lambda name: name)
    hosts.connect(None)
    ((given, named),) = calls
    assert not given and all("timeout" in name for name in named)
