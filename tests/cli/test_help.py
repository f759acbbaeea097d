import re
import runpy
import shlex

import pytest
import typer

from helpers import ROOT, zero
from zero.cli.app import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_has_an_example_that_parses(name):
    assert f"Example: zero {name}" in zero(name, "--help").out
    example = re.search(rf"Example: zero {name}(.*)", COMMANDS[name].help)[1]
    COMMANDS[name].make_context(name, shlex.split(example))


def test_the_command_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs" / "reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text() == generated, "run `make reference`"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("g", "gtp gomocup gc games"),
        ("train conn", "connect2 connect4"),
        ("train go9 --no", "--no-rate"),
        ("match fi", "first"),
        ("play go9", "go9 go9-reference go9-reference-v2 go9-reference-v3"),
        ("--home elsewhere show fi", ""),
    ],
)
def test_the_shell_completes_commands_flags_games_and_agents(trained, monkeypatch, typed, offered):
    monkeypatch.setenv("_ZERO_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"zero {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert zero().out.split() == offered.split()
