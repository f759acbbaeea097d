from typing import Annotated

import typer

from zero.cli.options import Home, Json
from zero.cli.output import command_line, print_json
from zero.cli.standings import print_standings
from zero.games.catalog import canonical_name
from zero.registry import Registry
from zero.registry.standings import standings


def command(
    game: Annotated[str | None, typer.Argument(metavar="[GAME]", help="Only this game.")] = None,
    every: Annotated[bool, typer.Option("--all", help="A row for each checkpoint, not for each run.")] = False,
    json: Json = False,
    home: Home = None,
) -> None:
    """List agents: strength beside cost.

    Example: zero ls go9 --all
    """
    registry = Registry(home)
    rows = standings(registry, game, every)
    if json:
        print_json(rows)
    elif rows:
        print_standings(registry, rows, without=["played"])
    else:
        name = game and canonical_name(game)
        print(f"No {f'{name} ' if name else ''}agents in {registry.home} yet.")
        print(f"Train one: {command_line(registry, 'train', name or 'connect4', '--for', '2m')}")
