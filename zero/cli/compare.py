from typing import Annotated

import typer

from zero.cli import completion
from zero.cli.options import AnchorOption, CostAxis, Home, Json, Sims
from zero.cli.output import print_json, print_table
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.records import RATED_SIMS, SCALE_TITLES
from zero.reports.comparison import compare
from zero.reports.curves import is_placed
from zero.runtime.console import say


def command(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Runs of one game.", autocompletion=completion.runs)
    ],
    x: CostAxis = "time",
    sims: Sims = RATED_SIMS,
    anchor: AnchorOption = None,
    json: Json = False,
    home: Home = None,
) -> None:
    """Compare runs: their curves, their strength at equal cost, and the settings that differ.

    Example: zero compare small large --x device-hours
    """
    from zero.cli.plot import print_plot, show_cost

    registry = Registry(home)
    result = compare(registry, runs, x, sims, anchor)
    if json:
        print_json(result)
        return
    names = [each.run for each in result.runs]
    print_plot(result.runs, result.x)
    if result.equal_cost:
        title = SCALE_TITLES[result.runs[0].scale].capitalize()
        say(f"\n{title} at equal {result.x}: each run's newest checkpoint by then, with its 95% interval")
        costs = [show_cost(each.cost, result.x) for each in result.equal_cost]
        cells = {name: [each.checkpoints[name] for each in result.equal_cost] for name in names}
        rows = ([name, *(f"{row.rating} @{row.iteration}" if row else "-" for row in cells[name])] for name in names)
        print_table([["run", *costs], *rows], costs)
    if result.differences:
        say("\nSettings that differ")
        rows = (
            [key, *("-" if value is None else repr(value).strip("'") for value in row.values())]
            for key, row in result.differences.items()
        )
        print_table([["setting", *names], *rows])
    else:
        say("\nThe settings are the same.")
    for each in result.runs:
        if not any(map(is_placed, each.checkpoints)):
            words = ("arena", each.game, "--pool", f"{each.run}@*", "--sims", str(sims))
            say(f"{each.run} is unrated. To rate it: {command_line(registry, *words)}")
