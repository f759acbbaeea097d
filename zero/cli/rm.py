import sys
from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.gc import summary
from zero.cli.output import print_json
from zero.errors import ZeroError
from zero.registry import Registry
from zero.registry.advice import for_home
from zero.runtime.console import say, tell
from zero.storage.folders import format_size
from zero.upkeep.thinning import describe, plan_removals, remove


def command(
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN_OR_AGENT...", help="A whole run, or one checkpoint.", autocompletion=completion.runs
        ),
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    game: options.GameOption = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Delete a run's files, or one checkpoint's weights. It asks first. Ratings and costs stay.

    Example: zero rm go9-1 caro-2@8
    """
    registry = Registry(home)
    removals = plan_removals(registry, targets, game)
    freed = [describe(registry, each) for each in removals]
    for each in freed:
        tell(summary(each))
        if each.teammates:
            tell(f"Without it, {' and '.join(each.teammates)} cannot be trained further.")
    if not yes:
        tell("Delete for good? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise ZeroError("Nothing was deleted. To delete, answer y or pass --yes.")
    remove(registry, removals)
    if json:
        print_json(freed)
    else:
        history = " `zero ls --all` still has the history." * any(each.checkpoints for each in freed)
        say(f"Freed {format_size(sum(each.bytes for each in freed))}.{for_home(registry, history)}")
