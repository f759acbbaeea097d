import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from unittest import mock

import pytest

from helpers import ZERO, flip_a_bit, harm_weights, request, snapshot, stored_games, zero
from zero.registry import Registry, locks
from zero.trainer.train import train


def doctor(*words):
    done = zero("doctor", "--json", *words)
    report = json.loads(done.out)
    assert done.status == (not report["ok"])
    return report | {"problems": [each["detail"] for each in report["checks"] if not each["ok"]]}


def test_a_new_home_is_in_order_and_stays_unmade(home):
    checks = [each["check"] for each in doctor("--repair")["checks"]]
    assert checks == ["versions", "devices", "home", "database", "checkpoints", "resume states"] and not home.exists()


def overwrite_a_page(path):
    with path.open("r+b") as file:
        file.seek(8192)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b""), overwrite_a_page])
def test_a_lost_or_corrupt_database_comes_back_from_its_snapshot(trained, harm):
    assert zero("tag", "first@2", "keeper").status == 0
    rows, games = zero("ls", "--all", "--json").json, stored_games(trained)
    harm(trained.home / "registry.db")
    (problem,) = doctor()["problems"]
    assert "zero doctor --repair" in problem
    report = doctor("--repair")
    assert report["ok"] and "Any rated games, metrics, tags and notes from after" in report["lost"][0]
    assert zero("ls", "--all", "--json").json == rows and stored_games(Registry(trained.home)) == games


@pytest.mark.parametrize(
    "later_work", [["tag", "first@2", "keeper"], ["match", "random", "rollout:4", "--game=tictactoe", "--games=4"]]
)
def test_an_older_registry_never_replaces_the_newer_snapshot(trained, later_work):
    old = trained.database.path.read_bytes()
    assert zero(*later_work).status == 0
    rows, games, newer = (
        zero("ls", "--all", "--json").json,
        stored_games(trained),
        trained.database.snapshot_path.read_bytes(),
    )
    trained.database.path.write_bytes(old)
    trained.runs.beat(trained.runs.named("first")) if later_work[0] == "match" else None  # a command that was running
    trained.database.snapshot()
    listed, refused = zero("ls"), zero("tag", "first", "other")
    assert (listed.status, refused.status) == (0, 1) and "older than its snapshot" in listed.err
    assert trained.database.snapshot_path.read_bytes() == newer and not doctor()["ok"]
    assert doctor("--repair")["ok"] and len(list(trained.home.glob("registry.db.older-*"))) == 1
    assert zero("ls", "--all", "--json").json == rows and stored_games(trained) == games


@pytest.mark.slow
def test_weights_and_states_without_permission_are_not_called_damaged(trained):
    as_user = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    before, run = snapshot(trained.home / "runs"), trained.home / "runs/first"
    shut = [run / "checkpoints/000004/weights/_METADATA", run / "checkpoints/000002/weights/d", run / "resume"]
    for path in shut:
        path.chmod(0)
    for words in (["doctor", "--repair"], ["train", "tictactoe", "--name=first", "--iterations=5"]):
        done = subprocess.run([*as_user, *ZERO, *words], capture_output=True, text=True)
        said = done.stdout + done.stderr
        assert (
            done.returncode == 1
            and "Permission denied" in said
            and "is damaged" not in said
            and "or damaged" not in said
        )
    for path in shut:
        path.chmod(0o700)
    assert snapshot(trained.home / "runs") == before and len(trained.runs.playable()) == 3


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (ValueError("UNKNOWN: Error opening [os_error_code='24']"), "Too many open files"),
        (MemoryError(), "not enough memory"),
        (AttributeError("jax has no attribute 'x'"), "Orbax does not work here"),
    ],
)
def test_repair_does_not_act_on_a_failure_of_the_system(trained, monkeypatch, failure, cause):
    monkeypatch.setattr("orbax.checkpoint.Checkpointer.restore", mock.Mock(side_effect=failure))
    report = doctor("--repair")
    assert len(report["problems"]) == 3 and cause in report["problems"][0] and "damaged" not in report["problems"][0]
    assert zero("gc", "--keep=0").status == 0 and len(trained.runs.playable()) == 3


def spoil_a_record(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("UPDATE checkpoints SET cost = replace(cost, ':', ';')")


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), spoil_a_record])
def test_harm_in_the_middle_of_a_command_never_reaches_the_snapshot(trained, harm):
    games = stored_games(trained)
    trained.runs.beat(trained.runs.named("first"))
    harm(trained.database.path)
    trained.database.snapshot()
    assert doctor("--repair")["ok"] and stored_games(Registry(trained.home)) == games


def test_work_since_the_snapshot_comes_back_from_the_run_folders(trained, tmp_path):
    old = shutil.copy(trained.database.snapshot_path, tmp_path)
    last = train(trained, request("first", iterations=6)).checkpoint
    shutil.copy(old, trained.database.snapshot_path)
    (trained.home / "registry.db").unlink()
    assert "is lost" in zero("ls").err and "is lost" in zero("train", "tictactoe").err
    assert "Registered first@5, first@6." in doctor("--repair")["repaired"]
    assert Registry(trained.home).runs.checkpoints()[-1].cost == last.cost


def test_with_no_sound_snapshot_it_keeps_every_checkpoint_and_says_what_is_lost(trained):
    before = [(each.name, each.cost, each.sha256, each.run) for each in trained.runs.checkpoints()]
    for path in trained.home.glob("*.db"):
        path.write_text("not a database")
    report, mended = doctor("--repair"), Registry(trained.home)
    assert report["ok"] and "All rated games" in report["lost"][0] and len(list(mended.home.glob("*.damaged-*"))) == 2
    assert [(each.name, each.cost, each.sha256, each.run) for each in mended.runs.checkpoints()] == before
    assert train(mended, request("first", iterations=5)).checkpoint.name == "first@5"


def test_damaged_files_are_found_written_off_and_taken_back(trained, tmp_path):
    folder = trained.home / "runs/first/checkpoints/000002"
    shutil.copytree(folder, tmp_path / "copy")
    assert zero("tag", "first@2", "keeper").status == 0
    harm_weights(folder)
    flip_a_bit(trained.home / "runs/first/resume/000000064/0.safetensors")
    before = snapshot(trained.home)
    weights, state = doctor()["problems"]
    assert "first@2" in weights and "000000064" in state and snapshot(trained.home) == before
    assert zero("export", "first@2").status == 1

    report = doctor("--repair")
    assert report["ok"] and len(report["lost"]) == 2 and "weights of first@2" in report["lost"][1]
    shutil.copytree(tmp_path / "copy", folder, dirs_exist_ok=True)
    assert doctor("--repair")["repaired"] == ["Found the weights of first@2 again."]
    assert zero("export", "keeper").status == 0


def test_a_checkpoint_that_cannot_be_registered_is_named(trained):
    (stray := trained.home / "runs/first/checkpoints/000003").mkdir()
    (stray / "manifest.json").write_text("{")
    report = doctor("--repair")
    assert report["ok"] and report["lost"][0].startswith("first@3, whose manifest is damaged")


def test_a_run_folder_from_another_home_is_registered_and_never_written_over(trained):
    shutil.copytree(trained.home / "runs/first", trained.home / "runs/guest")
    assert "zero doctor --repair" in zero("train", "tictactoe", "--name", "guest").err
    assert len(doctor()["problems"]) == 3 and doctor("--repair")["ok"]
    assert [row["agent"] for row in zero("ls", "--json").json] == ["first@4", "guest@4"]


def test_repair_waits_for_training_to_end(trained):
    with locks.hold(trained.home / "runs/first"):
        assert "Another process" in zero("doctor", "--repair").err and doctor()["ok"]
