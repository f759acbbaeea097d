import jax
import pytest

from helpers import zero
from zero.upkeep import bench

QUICK = ("bench", "connect2", "--for", "0.5s")


@pytest.mark.slow
def test_it_checks_and_measures_the_device_and_leaves_the_home_alone(home):
    done = zero(*QUICK, "--json")
    checks = {each["check"]: each["ok"] for each in done.json["checks"]}
    names = ("versions", "train", "resume", "speed", "rate", "export", "compare", "bfloat16")
    assert checks == dict.fromkeys(names, True)
    assert done.json["rates"].keys() == {"start_seconds", "positions_per_second", "gflops", "peak_gflops"}
    assert done.status == 0 and not home.exists()


@pytest.mark.slow
def test_a_device_that_computes_otherwise_than_the_cpu_fails(monkeypatch):
    def sloppy(game, devices, network, sims, real=bench.network_player):
        return real(game, devices, jax.tree.map(lambda x: x * (1 + 0.1 * (devices.count > 1)), network), sims)

    monkeypatch.setattr(bench, "network_player", sloppy)
    done = zero(*QUICK)
    assert done.status == 1 and "PROBLEM compare" in done.out and "differ from the CPU's" in done.out


def test_what_a_device_throws_is_reported_beside_the_versions(monkeypatch):
    def fail(*_):
        raise RuntimeError("UNIMPLEMENTED: no such kernel")

    monkeypatch.setattr(bench, "train", fail)
    done = zero(*QUICK)
    assert done.status == 1 and "RuntimeError: UNIMPLEMENTED: no such kernel" in done.out and "jaxlib" in done.out
    assert "resume" not in done.out


@pytest.mark.parametrize(("words", "status", "cause"), [("nothanks", 2, "Name another game"), ("--tpu", 1, "No TPU")])
def test_what_it_cannot_try_is_refused(words, status, cause):
    refused = zero("bench", words)
    assert refused.status == status and cause in refused.err
