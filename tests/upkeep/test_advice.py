"""The command that an error offers is followed, word for word. Then the first command must work."""

import errno
import re
import shlex
import shutil
from pathlib import Path

import pytest

from helpers import FIXTURES, TINY_FLAGS, flip_a_bit, harm_weights, zero
from zero.registry import Registry
from zero.storage.manifest import Budget

GO_ON = ["train", "tictactoe", "--name=first", "--iterations=5", "--no-rate"]
GUEST = ["train", "tictactoe", "--name=guest", "--iterations=5", "--no-rate", *TINY_FLAGS]


def copy_in(home, part=""):
    shutil.copytree(home / "runs/first" / part, home / "runs/guest" / part)


def damaged_guest(home):
    copy_in(home, "checkpoints/000001")
    (home / "runs/guest/checkpoints/000001/manifest.json").write_text("{")


def older_registry(home):
    old = (home / "registry.db").read_bytes()
    assert zero("tag", "first", "keeper", "--home", home).status == 0
    (home / "registry.db").write_bytes(old)


def killed_before_its_first_checkpoint(home):
    runs = Registry(home).runs
    runs.create("early", runs.named("first").info, "interrupted", Budget(iterations=1))


SITUATIONS = {
    "lost registry": (lambda home: (home / "registry.db").unlink(), ["gc"]),
    "corrupt registry": (lambda home: (home / "registry.db").write_text("x" * 999), GO_ON),
    "older registry": (older_registry, ["tag", "first", "other"]),
    "unlisted run": (copy_in, GUEST),
    "unlisted and damaged": (damaged_guest, GUEST),
    "damaged weights": (lambda home: harm_weights(home / "runs/first/checkpoints/000004"), ["export", "first"]),
    "damaged state": (lambda home: flip_a_bit(home / "runs/first/resume/000000064/manifest.json"), ["doctor"]),
    "no checkpoint": (killed_before_its_first_checkpoint, ["export", "early"]),
    "not imported": (lambda home: None, ["match", "connect4-reference", "random", "--games=2"]),
    "unrated anchor": (lambda home: None, ["ls", "--anchor=rollout:2"]),
}


def offered(result):
    return shlex.split(re.search(r"[`:] ?zero ([^`\n]+)", result.err + result.out.partition("PROBLEM")[2])[1])


@pytest.mark.parametrize("situation", SITUATIONS)
def test_advice_works_in_a_home_that_is_not_the_default(trained, home, situation):
    elsewhere, (harm, words) = home.rename(home.with_name("my home")), SITUATIONS[situation]
    harm(elsewhere)
    failed = zero(*words, "--home", elsewhere)
    assert failed.status != 0
    followed = zero(*offered(failed))
    assert followed.status == 0, followed.err
    again = zero(*words, "--home", elsewhere)
    assert again.status == 0 and not home.exists(), again.err


def test_an_import_that_the_first_release_left_without_a_checkpoint_is_completed(registry, tmp_path):
    file = FIXTURES / "format-1/tictactoe.zero"
    assert zero("import", file, "--home=other").status == 0
    (run,) = Registry(tmp_path / "other").runs.all()
    registry.runs.create(run.name, run.info, "imported", Budget())
    for words in (["export", run.name], ["train", "tictactoe", "--name", run.name]):
        assert "Import its file again" in zero(*words).err
    assert zero("import", file).status == zero("export", run.name).status == 0 and len(registry.runs.all()) == 1


def test_repair_on_a_full_disk_does_not_point_back_to_gc(trained, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    trained.database.path.unlink()
    assert offered(zero("gc")) == ["doctor", "--repair"]
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", full)
        refused = zero("doctor", "--repair")
    assert refused.status == 1 and "Delete some other files" in refused.err and "zero " not in refused.err
    assert zero("doctor", "--repair").status == 0


def test_best_says_which_game_it_took_and_how_to_choose(trained):
    assert "several games" not in zero("export", "best").err
    assert zero("import", "connect4-reference").status == 0
    done = zero("export", "best", "--json")
    assert done.json["game"] == "connect4" and "this is for connect4" in done.err
    other = zero("export", "best", "--json", *re.search(r"--game \w+", done.err)[0].split())
    assert other.json["game"] == "tictactoe" and other.err == ""


@pytest.mark.parametrize(
    ("words", "listed"),
    [
        (["export", "first", "-o"], ".zero or .onnx"),
        (["records", "tictactoe", "-o"], ".pgn or .sgf or .csv"),
        (["report", "-o"], ".html"),
        (["ladder", "connect4", "-o"], ".ladder"),
        (["analyze", "first", "--positions=any", "--tree"], ".svg"),
    ],
)
def test_a_suffix_that_it_does_not_write_is_refused(trained, words, listed):
    refused = zero(*words, "out.pdf")
    assert refused.status == 2 and listed in refused.err and not Path("out.pdf").exists()
