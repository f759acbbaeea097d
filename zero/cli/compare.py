from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import print_json, print_table
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.records import RATED_SIMS, SCALE_TITLES
from zero.reports.curves import is_placed
from zero.runtime.console import say, tell

if TYPE_CHECKING:
    from zero.reports.comparison import Comparison

_RUNS_HELP = "Runs of one game, or patterns: 'lr-*'."
_OUTPUT_HELP = "Write a table (.csv), or with the extra `plots` a figure (.svg, .png, .pdf)."


def command(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help=_RUNS_HELP, autocompletion=completion.runs)],
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help=_OUTPUT_HELP)] = None,
    x: options.CostAxis = "time",
    sims: options.Sims = RATED_SIMS,
    anchor: options.AnchorOption = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Compare runs: their curves, their strength at equal cost, and the settings that differ.

    Runs that differ only in their seed make one curve.

    Example: zero compare 'lr-*' --x device-hours -o lr.svg
    """
    from zero.reports.comparison import compare

    registry = Registry(home)
    result = compare(registry, runs, x, sims, anchor)
    if output:
        result.save(output)
        tell(f"Wrote {output}.")
    if json:
        print_json(result)
        return
    if not output:
        _print_comparison(result)
    for each in result.runs:
        if each.status == "diverged":
            say(f"{each.run} diverged.")
        elif each.checkpoints and not any(map(is_placed, each.checkpoints)):
            words = ("arena", each.game, "--pool", f"{each.run}@*", "--sims", str(sims))
            say(f"{each.run} is unrated. To rate it: {command_line(registry, *words)}")


def _print_comparison(result: "Comparison") -> None:
    from zero.cli.plot import print_plot, show_cost

    print_plot(result.curves, result.runs[0], result.x)
    if result.equal_cost:
        title = SCALE_TITLES[result.runs[0].scale].capitalize()
        say(f"\n{title} at equal {result.x}: each run's newest checkpoint by then, with its 95% interval")
        costs = [show_cost(each.cost, result.x) for each in result.equal_cost]
        cells = {
            run: [each.checkpoints[run] for each in result.equal_cost] for curve in result.curves for run in curve.runs
        }
        rows = ([run, *(f"{row.rating} @{row.iteration}" if row else "-" for row in cells[run])] for run in cells)
        print_table([["run", *costs], *rows], costs)
        exact = {run: [row and row.exploitability for row in rows] for run, rows in cells.items()}
        if any(each is not None for row in exact.values() for each in row):
            say(f"\nExploitability at equal {result.x}")
            rows = ([run, *("-" if each is None else f"{each:.3g}" for each in exact[run])] for run in exact)
            print_table([["run", *costs], *rows], costs)
    if not result.differences:
        say("\nThe settings are the same.")
        return
    say("\nSettings that differ")
    names = [" ".join(each.runs) if len(each.runs) == 1 else f"{each.runs[0]}..." for each in result.curves]
    rows = (
        [key, *(" ".join(dict.fromkeys(_shown(row[run]) for run in each.runs)) for each in result.curves)]
        for key, row in result.differences.items()
    )
    print_table([["setting", *names], *rows])


def _shown(value: object) -> str:
    return "-" if value is None else repr(value).strip("'")
