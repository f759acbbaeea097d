from typing import Annotated

import typer

from zero.cli import options
from zero.cli.output import print_json, print_table
from zero.errors import choice
from zero.games.catalog import GAMES, LIBRARIES, entry_points, library_games
from zero.runtime.console import say


def command(
    library: Annotated[
        str | None,
        typer.Argument(metavar="[LIBRARY]", help="pgx, openspiel, pettingzoo, gym or ludax: list its games."),
    ] = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """List the games.

    Example: zero games
    """
    if library is not None:
        names = library_games(choice("LIBRARY", library, LIBRARIES))
        print_json([{"game": name} for name in names]) if json else say(*names)
        return
    rows = [(name, entry.summary, entry.options) for name, entry in GAMES.items()]
    rows += [(name, f"installed, as {reference}", {}) for name, reference in entry_points().items()]
    if json:
        print_json([{"game": name, "summary": summary, "options": defaults} for name, summary, defaults in rows])
        return
    lines = ((name, summary, ",".join(map(_option, defaults.items()))) for name, summary, defaults in rows)
    print_table([("game", "rules", "options"), *lines])
    say("\nAlso my_game.py:MyGame, my_game.ldx,\npgx:NAME, openspiel:NAME, ludax:NAME, pettingzoo:MODULE and gym:ID.")
    say("Options follow the name, as in gomoku,size=20,blockable=true.")


def _option(default: tuple[str, object]) -> str:
    return default[0] if default[1] is False else "{}={}".format(*default)
