"""Writes reference.md from the commands themselves: `make reference`. A test fails if it is stale."""

import inspect
from pathlib import Path
from typing import Any

import typer

from zero.cli.app import app

_INTRODUCTION = """# Command reference

`make reference` writes this page from what `--help` says. [Commands](commands.md) explains players, pools and JSON.
`zero --version` prints the version, and `zero --install-completion` sets up Tab in bash, zsh, fish or PowerShell.
"""


def reference() -> str:
    commands = typer.main.get_command(app).commands
    return "\n".join([_INTRODUCTION, *(_section(name, command) for name, command in commands.items())])


def _section(name: str, command: Any) -> str:
    text, _, example = inspect.cleandoc(command.help).partition("Example: ")
    arguments = [each.metavar for each in command.params if each.param_type_name == "argument"]
    heading = f"## {' '.join(['zero', name, *arguments])}"
    table = ["| | meaning | default |", "|---|---|---|", *map(_row, command.params)]
    return "\n".join([heading, "", text.strip(), "", "```", example, "```", "", *table, ""])


def _row(parameter: Any) -> str:
    is_option = parameter.param_type_name == "option"
    spelled = " ".join(filter(None, [", ".join(parameter.opts) * is_option, parameter.metavar]))
    has_default = parameter.default is not None and parameter.default is not False
    default = "required" if parameter.required else f"`{parameter.default}`" * has_default
    cells = [f"`{spelled}`", (parameter.help or "").replace("*", r"\*"), default]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), "utf-8")
