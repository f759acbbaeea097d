import shutil

import numpy as np
import pytest

from helpers import add_run, flip_a_bit, harm_weights, request, snapshot, stored_games, zero
from zero.arena.tournament import run_arena
from zero.registry import locks
from zero.registry.identities import PlayerIdentity
from zero.registry.records import RATED_SIMS, Rating, RatingListKey
from zero.registry.runs import Runs
from zero.trainer.train import train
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
    """Checkpoints 1 to 12, of one weight each. 5 is the best, and 2 is tagged."""
    checkpoints = add_run(registry, "long", iterations=range(1, 13), weights={"weight": np.ones(1, np.float32)})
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
    assert snapshot(long_run.home) == files and len(planned["checkpoints"]) == 6
    assert zero("gc", "--json").json == [planned] and with_weights(long_run) == [2, 3, 5, 7, 10, 12]
    assert "Nothing to free" in zero("gc").out
    assert "Freed " in zero("gc", "long", "--keep", 0).out and with_weights(long_run) == [2, 5, 12]
    assert history() == rows and "were deleted" in zero("export", "long@3").err


@pytest.mark.parametrize(("damaged", "left"), [([12], [2, 5, 11, 12]), ([5, 6, 12], [2, 4, 5, 6, 11, 12])])
def test_gc_keeps_a_sound_checkpoint_beside_each_that_is_damaged(long_run, damaged, left):
    for iteration in damaged:
        next((long_run.home / f"runs/long/checkpoints/{iteration:06}/weights").rglob("manifest.ocdbt")).write_text("x")
        shutil.rmtree(long_run.home / f"runs/long/checkpoints/{iteration:06}/weights/ocdbt.process_0")
    done = zero("gc", "--keep", 0)
    assert done.status == 0 and "stays beside long@12" in done.err and with_weights(long_run) == left


def test_gc_reads_each_checkpoint_of_the_home_a_fixed_number_of_times(registry, monkeypatch):
    for number in range(30):
        (registry.home / add_run(registry, f"run{number}", iterations=[1, 2, 3])[0].path).mkdir(parents=True)
    read, real = [], Runs._checkpoints
    monkeypatch.setattr(Runs, "_checkpoints", lambda *given: read.extend(found := real(*given)) or found)
    assert zero("gc", "--keep=1").status == 0 and 90 <= len(read) <= 3 * 90


def test_gc_and_rm_leave_what_an_arena_will_need(trained):
    said = []

    def tidy(games):
        said.extend([zero("gc", "--keep=0").out, zero("rm", "first@1", "-y").err] * (not said))

    run_arena(trained, "tictactoe", ["all"], games=8, on_round=tidy)
    assert "skipped" in said[0] and "using the weights" in said[1] and with_weights(trained) == [1, 2, 4]
    assert zero("rm", "first@1", "-y").status == 0


def test_nothing_deletes_what_was_set_aside(trained):
    flip_a_bit(trained.home / "runs/first/resume/000000064/0.safetensors")
    assert "It stays" in zero("gc", "--dry-run").err and zero("doctor", "--repair").status == 0
    (aside,) = trained.home.glob("runs/first/resume/*.damaged-*")
    before = snapshot(aside)
    train(trained, request("first", iterations=6))
    assert zero("gc", "--keep=0").status == 0 and snapshot(aside) == before and aside.name in zero("doctor").out


def test_files_are_emptied_before_they_go_unless_a_backup_shares_them(trained, tmp_path):
    state = trained.home / "runs/first/resume/000000032"
    (tmp_path / "backup").hardlink_to(state / "0.safetensors")
    with (state / "1.safetensors").open("rb") as in_the_bin:
        assert zero("gc").status == 0 and not state.exists()
        assert in_the_bin.read() == b"" and (tmp_path / "backup").stat().st_size > 0


@pytest.mark.parametrize("harm", [harm_weights, shutil.rmtree, lambda folder: (folder / "manifest.json").unlink()])
def test_an_import_mends_the_same_checkpoint(trained, harm):
    rows = history()
    assert zero("export", "first@2", "-o", "kept.zero").status == 0
    harm(trained.home / "runs/first/checkpoints/000002")
    assert zero("import", "kept.zero", "--json").json == {"agent": "first@2", "game": "tictactoe", "new": True}
    assert zero("doctor").status == 0 and history() == rows


def test_an_import_that_dies_before_its_row_leaves_no_run_and_can_be_repeated(registry, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("zero.registry.runs._insert_checkpoint", lambda *_: 1 / 0)
        zero("import", "connect4-reference")
    assert registry.runs.all() == []
    assert zero("import", "connect4-reference", "--json").json["agent"].startswith("connect4-reference@")
    assert zero("doctor").status == 0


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
