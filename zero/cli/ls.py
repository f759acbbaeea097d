from typing import Annotated

import typer

from zero.cli import options
from zero.cli.output import print_json
from zero.cli.standings import print_standings
from zero.errors import UsageError
from zero.games.catalog import canonical_name
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.reports import listing
from zero.runtime.console import say

_REACH_HELP = "Show each run's first checkpoint at or above this strength, or forecast when it will come."
_SORT_HELP = "elo (or return), name, time, iterations, games or device-hours. Default: oldest run first."


def command(
    game: options.GameFilter = None,
    every: Annotated[bool, typer.Option("--all", help="A row for each checkpoint, not for each run.")] = False,
    reach: Annotated[str | None, typer.Option(metavar="ELO_OR_AGENT", help=_REACH_HELP)] = None,
    sort: Annotated[str | None, typer.Option(metavar="KEY", help=_SORT_HELP)] = None,
    name: Annotated[str | None, typer.Option(metavar="PATTERN", help="Only runs named like this: 'small*'.")] = None,
    status: Annotated[
        str | None, typer.Option("--status", metavar="STATUS", help="Only runs with this status.")
    ] = None,
    algo: Annotated[str | None, typer.Option(metavar="NAME", help="Only runs of this algorithm.")] = None,
    sims: Annotated[int | None, typer.Option(metavar="N", min=0, help="Ratings at this search.")] = None,
    anchor: options.AnchorOption = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """List agents: strength beside cost.

    Example: zero ls go9 --reach rollout:64 --sort time
    """
    if every and reach is not None:
        raise UsageError("--reach gives a row for each run, so it does not go with --all.")
    registry = Registry(home)
    if reach is None:
        found = listing.rows(registry, game, every, sims, anchor)
    else:
        found = list(listing.reach(registry, reach, game, sims, anchor))
    if not (every or reach or status):
        found = [row for row in found if row.status != "removed"]
    rows = listing.arrange(found, sort, name, status, algo)
    if json:
        print_json(rows)
    elif rows:
        print_standings(registry, rows, without=["played"] if reach is None else ["played", "no search"])
    elif found:
        say("No run passes those filters.")
    else:
        game = game and canonical_name(game)
        say(f"No {f'{game} ' if game else ''}agents in {registry.home} yet.")
        say(f"Train one: {command_line(registry, 'train', game or 'connect4', '--for', '2m')}")
