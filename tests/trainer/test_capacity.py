"""Presets on accelerators. Each is made up, with a latency for a call and a rate of arithmetic."""

from functools import cache
from types import SimpleNamespace

import msgspec
import pytest

from helpers import encoded, preset
from zero.games.catalog import GAMES
from zero.runtime.devices import Devices
from zero.storage.manifest import NetworkSpec
from zero.trainer.algorithms import capacity
from zero.trainer.algorithms.alphazero import Settings
from zero.trainer.plan import plan_run
from zero.trainer.plan.request import Request


def chips(count=1, latency=3e-4, flops=1e13, platform="tpu"):
    return SimpleNamespace(platform=platform, count=count, latency=latency, flops=flops)


@pytest.fixture
def made_up_timings(monkeypatch):
    @cache
    def flops(game, spec):
        return 2 * spec.blocks * 6 * spec.channels**2 * (1 if spec.kind == "dense" else game.cells)

    monkeypatch.setattr(capacity, "count_flops", flops)
    monkeypatch.setattr(
        capacity, "time_network", lambda game, each, spec, batch: each.latency + batch * flops(game, spec) / each.flops
    )


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("hardware", [chips(1, platform="cpu"), chips(6, platform="cpu"), chips(1), chips(8)])
def test_every_game_has_a_preset_that_its_devices_can_share(made_up_timings, name, hardware):
    game = encoded(name)
    for seconds in (1, 1e3, 1e12):
        settings = msgspec.convert(preset(name, hardware, seconds=seconds), Settings)
        assert settings.parallel_games % hardware.count == settings.batch_size % hardware.count == 0
        assert settings.replay_size // settings.parallel_games >= game.max_plies  # a whole game fits, so results arrive


@pytest.mark.parametrize(("latency", "games"), [(0, 64), (1e-5, 256), (1e-4, 2048), (1, 4096)])
def test_a_device_gets_the_fewest_games_that_fill_four_fifths_of_a_call(made_up_timings, latency, games):
    """A position takes 0.2 microseconds."""
    spec = NetworkSpec("rings", 2, 32)
    assert capacity.games_at_once(encoded("go9"), chips(latency=latency), spec, 64) == games


@pytest.mark.parametrize("platform", ["cpu", "tpu"])
def test_narrow_networks_get_shampoo_on_any_device(made_up_timings, platform):
    assert preset("go9", chips(1, platform=platform))["optimiser"] == "shampoo"


def test_a_faster_device_starts_with_a_larger_network(made_up_timings):
    slow, fast = (preset("caro", chips(flops=flops)) for flops in (5e11, 5e13))
    assert (slow["channels"], fast["channels"]) == (24, 64)


@pytest.mark.parametrize("algorithm", ["alphazero", "muzero", "ppo", "dqn"])
def test_more_devices_get_larger_batches_and_not_more_updates_in_a_row(made_up_timings, algorithm):
    one, eight = (preset("connect4", chips(n, latency=1), algorithm, 1e6) for n in (1, 8))
    assert (eight["parallel_games"], eight["batch_size"]) == (8 * one["parallel_games"], 8 * one["batch_size"])


def test_a_run_is_sized_by_timing_its_device_once_and_goes_on_with_those_sizes(registry, monkeypatch):
    """The CPU stands in for the accelerator, so what the timings come to is not checked."""
    monkeypatch.setattr(Devices, "platform", "gpu")
    monkeypatch.setattr(capacity, "_MOST_TIMES_A_CORE", 2)
    capacity.time_network.cache_clear()
    plan = plan_run(registry, Request("tictactoe", name="run"))
    assert capacity.time_network.cache_info().misses == 2 and plan.info.config["parallel_games"] in (128, 256)

    registry.runs.create(plan.name, plan.info, "stopped", plan.budget)
    capacity.time_network.cache_clear()
    assert plan_run(registry, Request("tictactoe", name="run")).info.config == plan.info.config
    assert capacity.time_network.cache_info().misses == 0
