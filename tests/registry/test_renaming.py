import pytest

from helpers import TINY_FLAGS, add_run, snapshot, zero
from zero.registry import Registry, locks

FOLLOW = "zero.registry.renaming._follow_journal"


def test_a_renamed_run_keeps_all_that_it_has(trained):
    assert zero("tag", "first@2", "champ").status == 0
    before = zero("ls", "--all", "--json").out
    assert zero("mv", "fir*", "Second", "--json").json == {"run": "Second", "old_name": "first"}
    assert zero("ls", "--all", "--json").out == before.replace('"first', '"Second') and zero("doctor").status == 0
    assert zero("mv", "second", "second").status == zero("export", "second", "-o", "it.zero").status == 0
    assert zero("import", "it.zero", "--home", "other", "--json").json["agent"] == "second@4"
    went_on = zero("train", "tictactoe", "--name", "second", "--iterations", 5, "--no-rate", *TINY_FLAGS)
    assert "Continuing second from iteration 4" in went_on.err and "Warning" not in went_on.err


@pytest.mark.parametrize(("step", "name"), [("zero.registry.runs.Runs.rename", "old"), (FOLLOW, "new")])
def test_whoever_opens_the_home_finishes_a_killed_rename(registry, home, monkeypatch, step, name):
    add_run(registry, "old")
    (home / "runs" / "old" / "checkpoints").mkdir(parents=True)

    def killed(*_):
        raise SystemExit(9)

    with monkeypatch.context() as patch:
        patch.setattr(step, killed)
        patch.setattr(FOLLOW, killed)  # a real kill runs no `finally`
        assert zero("mv", "old", "new").status == 9
    (checkpoint, *_) = Registry(home).runs.checkpoints()
    assert checkpoint.run.name == name and checkpoint.path.startswith(f"runs/{name}/")
    assert [each.name for each in home.glob("runs/*")] == [name] and not list(home.glob("*.json"))


@pytest.mark.parametrize(
    ("words", "message"),
    [("a B", "already a run or tag"), ("a best", "already means"), ("? c", "matches 2 runs"), ("b c", "is training")],
)
def test_a_refused_rename_changes_nothing(registry, home, words, message):
    for name in "ab":
        add_run(registry, name)
        with locks.hold(home / "runs" / name):
            pass
    with locks.hold(home / "runs" / "b"):
        before = snapshot(home)
        status, _, err = zero("mv", *words.split())
        assert status == 2 and message in err and snapshot(home) == before
