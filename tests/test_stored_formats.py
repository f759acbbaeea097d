"""What any release stored must open in every later one. Never regenerate these fixtures; add a folder beside them."""

import json
import shutil
from pathlib import Path

import pytest

from helpers import FIXTURES, zero


def test_a_home_in_format_1_opens_whole(home):
    shutil.copytree(FIXTURES / "format-1" / "home", home)
    expected = json.loads((FIXTURES / "format-1" / "ls.json").read_text())
    rows = zero("ls", "--all", "--json").json
    assert [{key: row[key] for key in old} for row, old in zip(rows, expected, strict=True)] == expected
    plays_as_recorded()
    assert zero("arena", "tictactoe", "--games", 4, "--json").status == 0
    assert "opponent_share = 1.0" in zero("train", "tictactoe", "--name", "kept", "--set", "opponent_share=0.5").err
    assert zero("train", "tictactoe", "--name", "kept", "--iterations", 3, "--no-rate", "--json").json["iteration"] == 3


@pytest.mark.parametrize("game", ["tictactoe", "connect4", "go5"])
def test_an_export_in_format_1_opens_whole(game):
    assert zero("import", FIXTURES / "format-1" / f"{game}.zero").status == 0
    plays_as_recorded(game)


def plays_as_recorded(game="tictactoe"):
    expected = json.loads((FIXTURES / "format-1" / f"{game}.json").read_text())
    Path("positions").write_text("\n".join(each["position"] for each in expected))
    found = zero("analyze", "latest", "--positions", "positions", "--sims", 0, "--json").json
    for new, old in zip(found, expected, strict=True):
        assert new["policy"] == pytest.approx(old["policy"], abs=1e-5)
        assert new["value"] == pytest.approx(old["value"], abs=1e-5)
