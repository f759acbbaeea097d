from pathlib import Path
from typing import Annotated

import typer

from zero.cli.options import GameFilter, Home, Json, Sims
from zero.cli.output import print_json, tell
from zero.registry import Registry
from zero.registry.records import RATED_SIMS


def command(
    game: GameFilter = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: report.html")] = None,
    sims: Sims = RATED_SIMS,
    json: Json = False,
    home: Home = None,
) -> None:
    """Write one offline HTML file: leaderboard, curves, milestones, cross-table and games.

    With --json it prints the report's data, and writes a file only if -o names one.

    Example: zero report -o report.html
    """
    from zero.devices import use_devices
    from zero.reports.page import report_data, write_report

    use_devices("cpu")  # only to replay a few games
    data = report_data(Registry(home), game, sims)
    if output or not json:
        write_report(data, output := output or Path("report.html"))
        tell(f"Wrote {output}. Open it in a browser.")
    if json:
        print_json(data)
