import signal
from contextlib import closing
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from zero.cli import options
from zero.cli.output import print_json
from zero.errors import UsageError
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime import serving
from zero.runtime.console import say, tell
from zero.storage.folders import check_suffix, write_file


def command(
    game: options.GameFilter = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: report.html")] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Serve it, and follow runs as they train.")] = False,
    host: options.Host = serving.HOST,
    port: options.Port = serving.PORT,
    name: Annotated[str | None, typer.Option(metavar="PATTERN", help="Only runs named like this: 'lr-*'.")] = None,
    sims: options.Sims = RATED_SIMS,
    anchor: options.AnchorOption = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Write one offline HTML file: leaderboard, curves, each run's details, cross-table and games.

    With --json it prints the report's data, and writes a file only if -o names one.

    Example: zero report -o report.html
    """
    if serve and (output or json):
        raise UsageError("--serve writes nothing, so it does not go with -o or --json.")
    if not serve and (host, port) != (serving.HOST, serving.PORT):
        raise UsageError("--host and --port are for the live report. Add --serve.")
    if output:
        check_suffix(output, (".html", ".htm"))
    from zero.reports.live import ReportServer
    from zero.reports.page import Report, render
    from zero.runtime.devices import use_devices

    use_devices("cpu")  # only to replay a few games
    report = Report(Registry(home), game, sims, anchor, name)
    if serve:
        with closing(ReportServer(report, host, port)) as live:
            say(f"Open {live.address} in a browser. Ctrl-C ends it.")
            if serving.in_colab():
                tell("To see it in this notebook, run this in a cell instead: import zero; zero.serve_report()")
            while True:
                signal.pause()
    data = report.checked_sections()
    if output or not json:
        write_file(output := output or Path("report.html"), render(msgspec.json.encode(data)))
        tell(f"Wrote {output}. Open it in a browser.")
    if json:
        print_json(data)
