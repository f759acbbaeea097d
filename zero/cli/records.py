from pathlib import Path
from typing import Annotated

import typer

from zero.cli import options
from zero.cli.output import print_json
from zero.errors import UsageError
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.reports.records import WRITERS, format_records, game_records
from zero.runtime.console import say, tell
from zero.storage.folders import check_suffix, write_file


def command(
    game: options.GameName,
    kind: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="pgn|sgf|csv", help="Default: the suffix of -o, else pgn for two players, else csv."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: standard output.")
    ] = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Write the stored games of a game for other tools.

    Example: zero records go9 --format sgf -o games.sgf
    """
    if json and (kind or output):
        raise UsageError("--json prints the games as JSON, so it goes with neither --format nor -o.")
    if output and kind is None:
        check_suffix(output, [f".{each}" for each in WRITERS], otherwise=", or give --format")
    records = game_records(registry := Registry(home), game)
    if json:
        print_json(records)
        return
    suffix = output.suffix[1:].lower() if output else ""
    default = "pgn" if all(len(each.players) == 2 for each in records) else "csv"
    text = format_records(registry, game, records, kind or (suffix if suffix in WRITERS else default))
    if output:
        write_file(output, text.encode())
        tell(f"Wrote {len(records):,} games to {output}.")
    else:
        say(text, end="")
    if not records:
        tell(f"No games of {game} are stored yet. To play some: {command_line(registry, 'arena', game)}")
