import os

import pytest

from zero.storage.folders import discard, new_folder, numbered


def fill(folder, text):
    with new_folder(folder) as partial:
        for name in "ab":
            (partial / name).write_text(text)


def contents(parent):
    return ["".join(file.read_text() for file in folder.iterdir()) for folder in numbered(parent)]


@pytest.fixture
def stop_at_first_deletion(monkeypatch):
    def unlink(*arguments, real=os.unlink, **named):
        real(*arguments, **named)
        monkeypatch.setattr(os, "unlink", real)
        raise KeyboardInterrupt

    return lambda: monkeypatch.setattr(os, "unlink", unlink)


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "out" / "1") as partial:
        (partial / "half").touch()
        assert not (tmp_path / "out" / "1").exists()
        raise KeyboardInterrupt
    assert not list((tmp_path / "out").iterdir())


def test_replacing_a_folder_never_leaves_half_of_the_old_one(tmp_path, stop_at_first_deletion):
    fill(tmp_path / "1", "old")
    stop_at_first_deletion()
    with pytest.raises(KeyboardInterrupt):
        fill(tmp_path / "1", "new")
    assert contents(tmp_path) == ["newnew"]


def test_nor_does_discarding_one_beside_what_an_earlier_kill_left(tmp_path, stop_at_first_deletion):
    fill(tmp_path / "1", "old")
    (tmp_path / "1.partial" / "weights").mkdir(parents=True)
    stop_at_first_deletion()
    with pytest.raises(KeyboardInterrupt):
        discard(tmp_path / "1")
    assert contents(tmp_path) == []
