import tomllib

import jax
import msgspec
import psutil
import pytest

from helpers import TINY, TINY_FLAGS, refuse_as_a_tpu_does, snapshot, zero
from zero.trainer import forecast
from zero.trainer.runner import memory


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/\n", {"memory.max": 12345}),
        ("0::/a/b\n", {"a/b/memory.max": "max", "a/memory.max": 12345}),
        ("4:memory:/hidden/by/docker\n1:cpu:/\n", {"memory/memory.limit_in_bytes": 12345}),
    ],
)
def test_a_container_limit_counts(tmp_path, membership, limits):
    assert memory.host_limit(tmp_path) == psutil.virtual_memory().total
    for name, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{k}": v for k, v in limits.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(text))
    assert memory.host_limit(tmp_path) == 12345


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (["replay_size=1073741824"], "Lower replay_size"),
        (["blocks=64", "channels=2048", "network=resnet"], "Lower channels or blocks"),
        (["parallel_games=65536", "sims=4096"], "Lower parallel_games or sims"),
    ],
)
def test_what_cannot_fit_is_refused_and_leaves_no_run(registry, monkeypatch, settings, named):
    monkeypatch.setattr(memory, "host_limit", lambda: 2 * 10**10)
    flags = [word for each in settings for word in ("--set", each)]
    refused = zero("train", "tictactoe", "--no-rate", *TINY_FLAGS, *flags)
    assert refused.status == 1 and "cannot fit" in refused.err and named in refused.err
    assert not registry.runs.all() and not list(registry.home.glob("runs/*"))


@pytest.mark.parametrize("flag", ["--no-rate", "--dry-run"])
def test_a_compiler_s_refusal_names_the_settings_to_lower(monkeypatch, flag):
    monkeypatch.setattr("jax.stages.Lowered.compile", refuse_as_a_tpu_does)
    refused = zero("train", "tictactoe", flag, *TINY_FLAGS)
    assert refused.status == 1 and "Out of memory. Lower replay_size or parallel_games" in refused.err


@pytest.fixture
def short_rehearsal(monkeypatch):
    monkeypatch.setattr(forecast, "TIMED_SECONDS", 0.05)
    monkeypatch.setattr(jax, "clear_caches", lambda: None)  # or every later test would have to compile again


def test_a_dry_run_prints_a_config_file_and_creates_nothing(home, short_rehearsal):
    done = zero("train", "tictactoe", "--dry-run", "--iterations", 30, *TINY_FLAGS, "--set", "games_per_iteration=90")
    assert tomllib.loads(done.out).items() >= TINY.items() and not home.exists()
    assert all(text in done.out for text in ("Memory: about", "Forecast: 30 iterations", "a game to last"))


@pytest.mark.slow
def test_a_forecast_counts_what_the_run_has_done(trained, short_rehearsal):
    before, cost = snapshot(trained.home), trained.runs.checkpoints()[-1].cost
    found = zero("train", "tictactoe", "--name", "first", "--iterations", 10, "--dry-run", "--json").json
    assert (found["iterations"], found["positions"]) == (10, 2560) and found["train_seconds"] > cost.seconds
    assert msgspec.convert(found["memory"], memory.Memory).host > 0 and snapshot(trained.home) == before
    spent = zero("train", "tictactoe", "--name", "first", "--iterations", 4, "--dry-run", "--json").json
    assert spent["train_seconds"] == cost.seconds
