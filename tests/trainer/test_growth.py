import shutil

import pytest

from helpers import FIXTURES, encoded, refuse_as_a_tpu_does, request, zero
from zero.networks.counting import count_weights
from zero.players.loading import load_weights
from zero.recipes import presets
from zero.registry import Registry
from zero.storage.manifest import GrowthStage, NetworkSpec, Size
from zero.trainer.algorithms.growth import size_after
from zero.trainer.forecast import forecast
from zero.trainer.monitoring.observer import Observer
from zero.trainer.plan import plan_run
from zero.trainer.plan.request import Request
from zero.trainer.runner import memory
from zero.trainer.train import train

pytestmark = pytest.mark.slow

SMALL, LARGE = Size(1, 16, 4), Size(2, 24, 6)
# An iteration has 256 positions, and it grows after about 600.
GROWS = {"parallel_games": 16, "batch_size": 32, "replay_size": 2048, "positions_per_weight": 0.06}


@pytest.fixture
def two_sizes(monkeypatch):
    use_sizes(monkeypatch, (1e3, 1, 16, 4, 2048), (1e9, 2, 24, 6, 2048))


def use_sizes(monkeypatch, *sizes):
    monkeypatch.setattr(presets, "TABLE", (*presets.TABLE, presets.ALWAYS.sizes(*sizes)))


def growing(**changes):
    return request(**{"settings": GROWS, "iterations": 5} | changes)


def networks(registry):
    manifests = (load_weights(registry, each)[0] for each in registry.runs.playable(registry.runs.named("run")))
    return [(each.recipe.network.blocks, each.recipe.network.channels) for each in manifests]


def sizes_of(registry, game="go9", **asked):
    """The size after a number of positions, as a function."""
    plan = plan_run(registry, Request(game, **asked))
    return lambda positions: size_after(plan.growth, positions, plan.compiled.learner.size)


@pytest.mark.parametrize("game", ["connect4", "caro", "go9", "pgx:othello"])
def test_a_run_starts_the_same_whatever_its_budget_and_grows_through_the_preset(registry, game):
    short, long = (plan_run(registry, Request(game, seconds=seconds)) for seconds in (60, 5 * 3600))
    assert (short.info.config, short.info.growth) == (long.info.config, long.info.growth)
    _, sizing = presets.look_up(short.compiled.game, "alphazero", "cpu", short.info.config)
    met = [short.compiled.learner.size, *(stage.size for stage in short.info.growth)]
    assert met == [Size(each.blocks, each.channels, each.sims) for each in sizing.sizes]


def test_it_grows_once_its_work_would_have_bought_the_next_size_so_many_positions_for_each_weight(registry):
    size = sizes_of(registry, settings={"positions_per_weight": 10})
    small, large = (count_weights(encoded("go9"), NetworkSpec("rings2", 4, channels)) for channels in (16, 24))
    enough = 10 * large * large // small  # they search alike, so a position costs in proportion to the weights
    assert (size(enough - 1), size(enough + 1)) == (Size(4, 16, 6), Size(4, 24, 6))


@pytest.mark.parametrize(
    ("settings", "last"),
    [
        ({"sims": 4}, Size(12, 128, 4)),
        ({"blocks": 3, "channels": 128}, Size(3, 128, 32)),
        ({"channels": 16, "max_channels": 40, "max_sims": 0}, Size(12, 40, 6)),
    ],
)
def test_what_the_user_sets_stays_unless_they_give_a_limit(registry, settings, last):
    assert sizes_of(registry, settings=settings)(10**10) == last


def test_a_users_network_is_sized_by_its_budget_and_does_not_grow(registry):
    own = {"network": f"{FIXTURES.parents[1]}/examples/my_net.py:MyNet"}
    short, long = (sizes_of(registry, "connect4", seconds=seconds, settings=own) for seconds in (60, 5 * 3600))
    assert short(0).channels < long(0).channels and short(10**10) == short(0)
    refused = zero("train", "connect4", "--set", f"network={own['network']}", "--set", "max_channels=64")
    assert refused.status == 2 and "cannot grow" in refused.err


@pytest.mark.parametrize("stop", [1, 4])
def test_a_run_keeps_its_schedule_when_the_presets_are_retuned(registry, two_sizes, monkeypatch, stop):
    train(registry, growing(iterations=stop))
    use_sizes(monkeypatch, (1e3, 1, 8, 4, 2048), (1e9, 1, 20, 4, 2048))
    train(registry, growing(iterations=6))
    assert networks(registry)[-1] == (2, 24) and (1, 20) not in networks(registry)


def test_a_run_with_no_stored_schedule_never_shrinks():
    retuned = [GrowthStage(100, Size(1, 32, 4))]
    assert size_after(retuned, 100, LARGE) == Size(2, 32, 6)


def test_a_run_of_the_first_release_never_grows(home):
    shutil.unpack_archive(FIXTURES / "release-0.1.0/home.zip", home)
    size = sizes_of(Registry(home), name="go9")
    assert size(10**10) == size(0)


@pytest.mark.parametrize("changes", [{}, {"optimiser": "shampoo", "average_updates": 10}])
def test_a_kill_at_any_stage_of_growth_changes_nothing(registry, tmp_path, two_sizes, changes):
    copies, settings = [], GROWS | changes

    class Copy(Observer):
        def growing(self, size):
            copies.append(shutil.copytree(registry.home, tmp_path / "before"))

        def saved(self, checkpoint):
            if checkpoint.cost.iteration == 4:
                copies.append(shutil.copytree(registry.home, tmp_path / "after"))

    last = train(registry, growing(settings=settings), Copy()).checkpoint
    assert networks(registry) == [(1, 16)] * 2 + [(2, 24)] * 3 and len(copies) == 2
    for copy in copies:
        assert train(Registry(copy), growing(settings=settings)).checkpoint.sha256 == last.sha256
    assert f"{LARGE} at iteration 3" in zero("show", "run").out
    assert zero("match", "run@2", "run@5", "--sims", 0, "--games", 4).status == zero("doctor").status == 0

    assert zero("export", "run@5", "-o", "run.zero").status == zero("import", "run.zero", "--home=new").status == 0
    train(new := Registry(tmp_path / "new"), growing(iterations=6))
    assert networks(new) == [(2, 24)] * 2 and new.runs.metrics(new.runs.named("run"))[6]["sims"] == LARGE.sims


def test_late_in_a_budget_growth_waits_for_an_extension(registry, two_sizes, monkeypatch):
    monkeypatch.setattr("zero.trainer.forecast.TIMED_SECONDS", 0.05)
    monkeypatch.setattr("jax.clear_caches", lambda: None)
    train(registry, growing(iterations=3))
    assert networks(registry) == [(1, 16)] * 3
    assert forecast(registry, growing(iterations=5)).last_size == LARGE
    train(registry, growing(iterations=5))
    assert networks(registry)[3:] == [(2, 24)] * 2


@pytest.mark.parametrize("by_the_compiler", [False, True])
def test_a_size_that_would_not_fit_is_passed_up_with_one_warning(registry, two_sizes, monkeypatch, by_the_compiler):
    warnings = []

    class Cramp(Observer):
        warn = warnings.append

        def prepared(self, _):
            if by_the_compiler:
                monkeypatch.setattr("jax.stages.Lowered.compile", refuse_as_a_tpu_does)
            else:
                monkeypatch.setattr(memory, "host_limit", lambda: 10**6)

    train(registry, growing(), Cramp())
    assert networks(registry) == [(1, 16)] * 5
    assert warnings == [f"That would not fit in memory, so it keeps {SMALL}."]
