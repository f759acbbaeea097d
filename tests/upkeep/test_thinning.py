import pytest

from helpers import add_run, request, snapshot, stored_games, zero
from zero.registry import locks
from zero.registry.records import RATED_SIMS, PlayerIdentity, Rating, RatingListKey
from zero.trainer.loop import train
from zero.upkeep.thinning import plan_removals, remove


def history(name=None):
    rows = zero("ls", "--all", "--json").json
    fields = ("iteration", "elo", "elo_low", "rated_games", "train_seconds", "device_hours")
    return [[row[field] for field in fields] for row in rows if name in (None, row["run"])]


def with_weights(registry):
    on_disk = sorted(int(path.parent.name) for path in registry.home.glob("runs/*/checkpoints/*/weights"))
    assert on_disk == [each.cost.iteration for each in registry.runs.playable()]
    return on_disk


@pytest.fixture
def long_run(registry):
    """Checkpoints 1 to 12, with stand-ins for weights. 5 is the best, and 2 is tagged."""
    checkpoints = add_run(registry, "long", iterations=range(1, 13))
    for each in checkpoints:
        (registry.home / each.path / "weights").mkdir(parents=True)
        (registry.home / each.path / "weights/data").write_bytes(bytes(1000))
    pool = registry.results.open_list(RatingListKey("connect4", 1, "none"))
    players = registry.results.enter(pool, [PlayerIdentity(each.id, RATED_SIMS, None, 1) for each in checkpoints])
    elos = [100.0 - abs(each.cost.iteration - 5) for each in checkpoints]
    registry.results.save_ratings(
        {id_: Rating(elo, elo - 9, elo + 9, 9) for id_, elo in zip(players, elos, strict=True)}
    )
    registry.runs.tag(checkpoints[1], "early")
    return registry


def test_gc_keeps_the_best_the_latest_the_tagged_and_the_history(long_run):
    files, rows = snapshot(long_run.home), history()
    (planned,) = zero("gc", "--dry-run", "--json").json
    assert snapshot(long_run.home) == files and planned["bytes"] == 6000
    assert zero("gc", "--json").json == [planned] and with_weights(long_run) == [2, 3, 5, 7, 10, 12]
    assert "Nothing to free" in zero("gc").out
    assert "Freed 3 kB" in zero("gc", "long", "--keep", 0).out and with_weights(long_run) == [2, 5, 12]
    assert history() == rows and "were deleted" in zero("export", "long@3").err


def test_a_run_in_training_is_left_alone(long_run):
    with locks.hold(long_run.home / "runs/long"):
        assert "skipped" in zero("gc").out and "Another process" in zero("rm", "long", "--yes").err
    assert len(with_weights(long_run)) == 12


@pytest.mark.parametrize("answer", ["", "\n", "n\n", "yes please\n"])
def test_rm_deletes_nothing_without_a_yes(long_run, answer):
    before = snapshot(long_run.home)
    refused = zero("rm", "long", typed=answer)
    assert refused.status == 1 and "the tag early" in refused.err and snapshot(long_run.home) == before


def test_rm_checks_every_name_before_it_deletes(long_run):
    assert zero("rm", "long@1", "lnog", "--yes").status == 2 and len(with_weights(long_run)) == 12
    assert zero("rm", "EARLY", "long@12", typed="Y\r\n").status == 0
    assert with_weights(long_run) == [1, *range(3, 12)] and not long_run.runs.tags()


def test_after_gc_a_run_can_be_rated_and_continued(trained):
    (trained.home / "runs/first/resume/000000070.partial").mkdir()
    assert zero("gc", "--keep", 0, "--json").json[0]["resume_states"] == 1
    assert [path.name for path in (trained.home / "runs/first/resume").iterdir()] == ["000000064"]
    assert zero("arena", "tictactoe", "--pool", "all", "--games", 8).status == zero("doctor").status == 0
    assert train(trained, request("first", iterations=5)).checkpoint.name == "first@5"


def test_gc_leaves_the_files_of_other_programs(trained):
    (stray := trained.home / "runs/first/resume/.DS_Store").touch()
    assert zero("gc", "--keep", 0).status == zero("doctor").status == 0 and stray.exists()


def test_rm_covers_what_a_run_saved_while_the_user_was_asked(trained):
    planned = plan_removals(trained, ["first"])
    train(trained, request("first", iterations=5))
    remove(trained, planned)
    assert with_weights(trained) == []


def test_a_removed_run_keeps_its_history_and_gives_up_its_name(trained):
    rows, games = history(), stored_games(trained)
    assert zero("rm", "first", "--yes").status == 0 and not (trained.home / "runs/first").exists()
    assert zero("ls", "--json").json == [] and history() == rows and stored_games(trained) == games
    assert "removed" in zero("show", "first").out
    assert train(trained, request("first", iterations=1)).checkpoint.name == "first@1"
    assert history("first-removed-1") == rows and zero("doctor").status == 0


def test_an_import_gives_deleted_weights_back_to_their_games(trained):
    rows = history()
    assert zero("export", "first@2", "-o", "kept.zero").status == zero("rm", "first@2", "-y").status == 0
    assert zero("import", "kept.zero").status == 0 and with_weights(trained) == [1, 2, 4] and history() == rows
