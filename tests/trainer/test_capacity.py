"""Presets on accelerators. Each is made up, with a rate of arithmetic."""

from types import SimpleNamespace

import msgspec
import pytest

from helpers import encoded, preset
from zero.games.catalog import GAMES
from zero.runtime.devices import Devices
from zero.trainer.algorithms import capacity
from zero.trainer.algorithms.alphazero import Settings
from zero.trainer.plan import plan_run
from zero.trainer.plan.request import Request

H100 = 7.5e14


def chips(count=1, flops=H100, platform="tpu"):
    return SimpleNamespace(platform=platform, count=count, flops=flops, training_dtype="bfloat16")


@pytest.fixture
def made_up_timings(monkeypatch):
    monkeypatch.setattr(capacity, "peak_flops", lambda devices, dtype: devices.flops)


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("hardware", [chips(1, platform="cpu"), chips(6, platform="cpu"), chips(1), chips(8)])
def test_every_game_has_a_preset_that_its_devices_can_share(made_up_timings, name, hardware):
    game = encoded(name)
    for seconds in (1, 1e3, 1e12):
        settings = msgspec.convert(preset(name, hardware, seconds=seconds), Settings)
        assert settings.parallel_games % hardware.count == settings.batch_size % hardware.count == 0
        assert settings.replay_size // settings.parallel_games >= game.max_plies  # a whole game fits, so results arrive


@pytest.mark.parametrize(("flops", "games"), [(1e9, 64), (5e12, 256), (2e14, 1024), (H100, 2048), (1e17, 2048)])
def test_a_device_that_is_four_times_as_fast_gets_twice_the_games(made_up_timings, flops, games):
    assert preset("go9", chips(flops=flops))["parallel_games"] == games


@pytest.mark.parametrize("platform", ["cpu", "tpu"])
def test_narrow_networks_get_shampoo_on_any_device(made_up_timings, platform):
    assert preset("go9", chips(1, platform=platform))["optimiser"] == "shampoo"


def test_a_faster_device_starts_with_a_larger_network(made_up_timings):
    slow, fast = (preset("caro", chips(flops=flops)) for flops in (3e12, H100))
    assert (slow["channels"], fast["channels"]) == (24, 64)


def test_a_dense_network_is_not_sized_by_arithmetic_that_it_cannot_use(made_up_timings):
    assert preset("connect4", chips(), "muzero", 60)["channels"] == 128


@pytest.mark.parametrize("algorithm", ["alphazero", "muzero", "ppo", "dqn"])
def test_more_devices_get_larger_batches_and_not_more_updates_in_a_row(made_up_timings, algorithm):
    one, eight = (preset("connect4", chips(n), algorithm, 1e6) for n in (1, 8))
    assert (eight["parallel_games"], eight["batch_size"]) == (8 * one["parallel_games"], 8 * one["batch_size"])


def test_a_run_is_sized_by_timing_its_device_and_goes_on_with_those_sizes(registry, monkeypatch):
    timed = []
    monkeypatch.setattr(Devices, "platform", "gpu")
    monkeypatch.setattr(capacity, "peak_flops", lambda *_: timed.append(1) or H100)
    plan = plan_run(registry, Request("tictactoe", name="run"))
    assert timed and plan.info.config["parallel_games"] == 2 * 2048

    registry.runs.create(plan.name, plan.info, "stopped", plan.budget)
    timed.clear()
    assert plan_run(registry, Request("tictactoe", name="run")).info.config == plan.info.config and not timed
