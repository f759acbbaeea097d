from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import print_finding, print_json
from zero.runtime.console import say, tell
from zero.runtime.durations import parse_duration


def command(
    game: Annotated[str, typer.Argument(metavar="[GAME]", help="To train.", autocompletion=completion.games)] = "caro",
    duration: Annotated[str, typer.Option("--for", metavar="TIME", help="How long to train once compiled.")] = "30s",
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Check and measure this machine's device, in a few minutes. The exit status is 1 if a check fails.

    It trains, resumes, rates and exports, and compares results with the CPU's. It leaves your home alone.

    Example: zero bench --tpu
    """
    from zero.upkeep.bench import bench

    asked = (game, options.platform(cpu, gpu, tpu), parse_duration(duration))
    if json:
        print_json(found := bench(*asked))
    else:
        tell("This takes a few minutes.")
        found = bench(*asked, on_finding=print_finding)
        say("\nFor a bug report, paste all the lines above.")
    raise typer.Exit(0 if found.ok else 1)
