from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import print_json
from zero.registry import Registry
from zero.registry.selectors import find_run
from zero.runtime.console import say


def command(
    run: Annotated[str, typer.Argument(metavar="RUN", autocompletion=completion.runs)],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")],
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Rename a run. Its checkpoints, ratings and tags go with it.

    Example: zero mv connect4-1 baseline
    """
    registry = Registry(home)
    renamed = registry.rename(old := find_run(registry, run), name)
    if json:
        print_json({"run": renamed.name, "old_name": old.name})
    else:
        say(f"{old.name} is now called {renamed.name}.")
