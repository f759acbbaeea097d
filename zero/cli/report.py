from pathlib import Path
from typing import Annotated

import typer

from zero.cli.options import AnchorOption, GameFilter, Home, Json, Sims
from zero.cli.output import print_json
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime.console import tell
from zero.storage.folders import check_suffix


def command(
    game: GameFilter = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: report.html")] = None,
    sims: Sims = RATED_SIMS,
    anchor: AnchorOption = None,
    json: Json = False,
    home: Home = None,
) -> None:
    """Write one offline HTML file: leaderboard, curves, milestones, cross-table and games.

    With --json it prints the report's data, and writes a file only if -o names one.

    Example: zero report -o report.html
    """
    if output:
        check_suffix(output, (".html", ".htm"))
    from zero.reports.page import report_data, write_report
    from zero.runtime.devices import use_devices

    use_devices("cpu")  # only to replay a few games
    data = report_data(Registry(home), game, sims, anchor)
    if output or not json:
        write_report(data, output := output or Path("report.html"))
        tell(f"Wrote {output}. Open it in a browser.")
    if json:
        print_json(data)
