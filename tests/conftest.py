import gc
import itertools
import math
import os
import shutil
import signal
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal.conjecture import providers

# In the environment, so that the commands that tests start are just as strict.
os.environ |= {
    "JAX_PLATFORMS": "cpu",
    "JAX_NUM_CPU_DEVICES": "2",
    "JAX_NUMPY_RANK_PROMOTION": "raise",
    "XDG_CACHE_HOME": str(Path(__file__).parents[1] / ".pytest_cache"),
    # The tests compile hundreds of programs and run each briefly, so they ask for quick compiling over quick code.
    # XLA aborts on a flag that it does not have, and the last two come and go.
    "XLA_FLAGS": "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"
    + " --xla_cpu_parallel_codegen_split_count=1 --xla_cpu_use_fusion_emitters=false"
    * version("jaxlib").startswith(("0.7.2", "0.10.")),
    "COLUMNS": "80",
}

from browsers import open_browser
from helpers import TINY
from zero.arena.arena import Arena
from zero.registry import Registry
from zero.runtime.clock import awake_seconds
from zero.runtime.devices import use_devices
from zero.trainer.plan.request import Request
from zero.trainer.train import train

# A run is rated only at its end, and then in full, so that no game depends on the clock.
UNHURRIED = {"LEAST_SECONDS": math.inf, "_SHARE_MEANWHILE": 0}

# Tracing makes millions of objects that live on in JAX's caches, and the collector would keep going over them.
gc.set_threshold(50_000, 20, 100)

# A script's background job ignores Ctrl-C, and so would every command that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The same examples each time, and nothing that depends on the clock.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.large_base_example],
)
settings.load_profile("seeded")
set_hypothesis_home_dir(Path(__file__).parents[1] / ".pytest_cache/hypothesis")
# Hypothesis also draws the literals of whichever of our modules are imported, and has no setting against it. A test
# would get other examples alone than in the suite, and others again after any change to the source.
providers.is_local_module_file = lambda path: False


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test can reach the real home folder."""
    monkeypatch.setenv("ZERO_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def just_started(monkeypatch):
    """A command counts its time from the start of its process, which for most commands here is pytest's."""
    monkeypatch.setattr("zero.cli.train.STARTED", awake_seconds())


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    for name, value in UNHURRIED.items():
        monkeypatch.setattr(f"zero.trainer.monitoring.rating_budget.{name}", value)


@pytest.fixture(autouse=True)
def same_luck(monkeypatch):
    """Whatever is given no seed gets the next of a row, so a test draws the same openings, moves and dice each time."""
    seeds, default_rng = itertools.count(1000), np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed=None: default_rng(next(seeds) if seed is None else seed))
    monkeypatch.setattr("zero.playing.competitor.secrets", SimpleNamespace(randbits=lambda bits: next(seeds)))


@pytest.fixture
def registry(home):
    return Registry(home)


@pytest.fixture(scope="session", autouse=True)
def devices():
    return use_devices()


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    # With a seed, and no games that depend on the clock.
    with (
        mock.patch("zero.trainer.monitoring.rater.Arena", partial(Arena, seed=0)),
        mock.patch.multiple("zero.trainer.monitoring.rating_budget", **UNHURRIED),
        mock.patch("zero.trainer.saving.cadence.next_checkpoint", lambda iteration: 2 * iteration),
    ):
        train(Registry(folder), Request("tictactoe", name="first", iterations=4, settings=TINY))
    return folder


@pytest.fixture
def trained(trained_home, home):
    """A copy of a home with the rated tic-tac-toe run `first`, which has checkpoints at 1, 2 and 4."""
    shutil.copytree(trained_home, home)
    return Registry(home)


@pytest.fixture
def browser(tmp_path, request):
    with open_browser(tmp_path, request.config.getoption("--browser")) as opened:
        yield opened


def pytest_addoption(parser):
    parser.addoption("--browser", choices=["chromium", "firefox"], default="chromium")
