import json
import shutil
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from helpers import FIXTURES, TINY_FLAGS, add_run, harm_weights, snapshot, stored_games, zero
from zero.registry import Registry
from zero.registry.database import Database
from zero.registry.records import RatingListKey
from zero.storage.manifest import Cost, Segment

WEIGHTS = {"w": np.ones(2, np.float32)}


def view(home):
    """What a user can see of it, with ratings to a hundredth of a point."""
    answers = (zero(*words, "--json", "--home", home).out for words in (("show", "first"), ("records", "tictactoe")))
    return [json.loads(each, parse_float=lambda text: round(float(text), 2)) for each in answers]


def extend(home, iterations, *more):
    words = ("train", "tictactoe", "--name", "first", "--iterations", iterations, "--no-rate", *TINY_FLAGS)
    return zero(*words, *more, "--home", home)


def test_a_home_arrives_whole_and_only_once(trained, home):
    assert zero("tag", "first@2", "champ", "--note", "from Colab").status == 0
    before = snapshot(home)
    merged = zero("import", home, "--home", "laptop", "--json").json
    assert merged["games"] == len(stored_games(trained)) and merged["runs"][0]["checkpoints"] == 3
    assert view("laptop") == view(home) and snapshot(home) == before
    assert "already here" in zero("import", home, "--home", "laptop").out
    assert not zero("import", "laptop", "--json").json["new"]

    # It goes on there as it would have here, and what it has gained comes back.
    assert "Warning" not in extend("laptop", 5).err
    assert "Added 1 checkpoint to first" in zero("import", "laptop").out and view("laptop") == view(home)
    assert "from iteration 5" in extend(home, 6).err and zero("doctor").status == 0


def test_the_same_game_played_in_two_homes_counts_once(trained, home):
    add_run(other := Registry("laptop"), "unrelated", "tictactoe", status="removed")  # so that ids differ
    assert zero("import", home, "--home", "laptop").status == 0
    for each in (home, "laptop"):
        assert zero("match", "first,sims=0", "first@1,sims=0", "--games", 200, "--home", each).status == 0
    counts = [len(stored_games(each)) for each in (trained, other)]
    assert zero("import", "laptop", "--json").json["games"] == 0 and counts == [len(stored_games(trained))] * 2


def test_copies_that_were_trained_apart_become_two_runs(registry, home):
    add_run(registry, "run", iterations=(1,), weights=WEIGHTS)
    shutil.copytree(home, "copy")
    for each, iteration in ((registry, 2), (Registry("copy"), 3)):
        (first,) = each.runs.checkpoints()
        more = Segment("cpu", "cpu", 2, 1, seconds=iteration, id=f"process {iteration}")
        cost = Cost(iteration, segments=(*first.cost.segments, more))
        each.runs.add_checkpoint(first.run, cost, "", f"{iteration:064}", has_weights=False)
    for _ in range(2):
        assert zero("import", "copy").status == 0
        assert [each.name for each in registry.runs.checkpoints()] == ["run@1", "run@2", "run-imported-1@3"]


def test_a_clash_of_names(registry, home):
    for name in ("a", "b", "c"):
        add_run(Registry("other"), name, iterations=(1,), weights=WEIGHTS, config={"from": "other"})
    for name in ("a", "b"):
        add_run(registry, name)
    before = snapshot(home)
    for names, message in [(["x"], "as in --name a=x"), (["a=b"], "already a run"), (["d=x"], "no run 'd'")]:
        assert message in zero("import", "other", *(f"--name={each}" for each in names)).err
    assert snapshot(home) == before
    merged = zero("import", "other", "--name", "A=c", "--json").json
    assert [each["run"] for each in merged["runs"]] == ["c", "b-imported-1", "c-imported-1"]


def test_an_import_under_a_new_name_can_be_repeated(registry):
    for each in (registry, other := Registry("other")):
        add_run(each, "a", iterations=(1,), weights=WEIGHTS, config={"home": each.home.name})
    assert zero("import", "other", "--name", "x").status == 0
    add_run(other, "b", iterations=(1,), weights=WEIGHTS)
    assert [each["run"] for each in zero("import", "other", "--name", "x", "--json").json["runs"]] == ["x", "b"]


def test_an_old_rating_list_that_arrives_later_is_not_the_newest(registry):
    newer, _ = (registry.results.open_list(RatingListKey("mine", version, "none")) for version in (2, 1))
    assert registry.results.list_of("mine") == newer


def test_an_import_that_is_killed_at_any_write_can_be_repeated(trained, home, monkeypatch):
    real, left = Database.write, [0]

    @contextmanager
    def write(self):
        left[0] -= 1
        if left[0] < 0:
            raise SystemExit(9)
        with real(self) as connection:
            yield connection

    with monkeypatch.context() as patch:
        patch.setattr(Database, "write", write)
        for writes in range(1, 20):
            left[0] = writes
            if not zero("import", home, "--home", "laptop").status:
                break
    assert 3 < writes < 19 and view("laptop") == view(home) and zero("doctor", "--home", "laptop").status == 0


def test_damaged_weights_stay_behind_with_a_warning(trained, home):
    harm_weights(home / trained.runs.checkpoints()[0].path)
    assert "first@1 comes without its weights" in zero("import", home, "--home", "laptop").err
    assert [each.has_weights for each in Registry("laptop").runs.checkpoints()] == [False, True, True]


def test_a_home_of_the_first_release_is_read_without_upgrading_it():
    shutil.copytree(FIXTURES / "format-1" / "home", old := Path("old"))
    before = snapshot(old)
    assert zero("import", old).status == 0 and snapshot(old) == before
    expected = json.loads((FIXTURES / "format-1" / "ls.json").read_text())
    for row, recorded in zip(zero("ls", "--all", "--json").json, expected, strict=True):
        keys = ("agent", "train_seconds", "elo", "rated_games", "status")
        assert [row[key] for key in keys] == pytest.approx([recorded[key] for key in keys])


def test_a_run_travels_as_one_file(trained, home):
    assert zero("export", "--format", "run", "--json").json["file"] == "first-run.zero"
    assert zero("import", "first-run.zero", "--home", "laptop").status == 0
    (shown, _), (original, _) = view("laptop"), view(home)
    assert [shown[key] for key in ("metrics", "config", "budget")] == [
        original[key] for key in ("metrics", "config", "budget")
    ]
    assert [row["rated_games"] for row in shown["checkpoints"]] == [
        row["rated_games"] for row in original["checkpoints"]
    ]
    assert not zero("import", "first-run.zero", "--json").json["new"]
    assert "Imported first as mine" in zero("import", "first-run.zero", "--name", "mine", "--home", "third").out

    # Its games enter a table that never forgets, so it may bring only its own.
    with zipfile.ZipFile("first-run.zero") as whole, zipfile.ZipFile("forged.zero", "w") as forged:
        index = json.loads(whole.read("run.json"))
        (rated,) = index["rating_lists"]
        anchors = [int(id_) for id_, each in rated["players"].items() if each["name"]]
        rated["games"][0][0]["players"] = [anchors[0]] * 2
        for name in whole.namelist():
            forged.writestr(name, json.dumps(index) if name == "run.json" else whole.read(name))
    assert "is damaged" in zero("import", "forged.zero", "--home", "fourth").err and not Path("fourth").exists()
