from typing import Annotated

import typer

from zero.cli import options
from zero.cli.output import print_json, print_table
from zero.registry import Registry
from zero.registry.advice import for_home
from zero.registry.records import SCALE_FIELDS, SCALE_TITLES, Rating
from zero.runtime.console import say, tell
from zero.runtime.durations import parse_duration
from zero.runtime.text import spelled
from zero.studies.records import Sweep

_VARY_HELP = "A setting or algo, with its values. May be repeated. KEY=LOW..HIGH searches a range."


def command(
    game: options.GameName,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Its runs are called NAME-...")],
    vary: Annotated[list[str] | None, typer.Option(metavar="KEY=A,B", help=_VARY_HELP)] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs of each variant.")] = 3,
    duration: Annotated[str | None, typer.Option("--for", metavar="TIME", help="Training time of each run.")] = None,
    iterations: Annotated[int | None, typer.Option(metavar="N", help="Iterations of each run.")] = None,
    trials: Annotated[
        int | None, typer.Option(metavar="N", help="With a range: runs that search it. Default: 12.")
    ] = None,
    algo: options.Algo = None,
    config: options.Config = None,
    pairs: options.Pairs = None,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Train every variant with several seeds, and say which is best.

    The same command does only what is missing: after a kill, or with more seeds or values.

    Example: zero sweep connect4 --name lr --vary learning_rate=0.002,0.008 --seeds 3 --for 2m
    """
    seconds = None if duration is None else parse_duration(duration)
    from zero.studies.sweep import sweep
    from zero.studies.variants import read_vary
    from zero.trainer.plan.request import Request
    from zero.trainer.plan.settings import gather

    request = Request(
        game,
        seconds=seconds,
        iterations=iterations,
        algorithm=algo,
        settings=gather(config, pairs or []),
        platform=options.platform(cpu, gpu, tpu),
    )
    result = sweep(registry := Registry(home), request, name, read_vary(vary or []), seeds, trials)
    tell(for_home(registry, f"To see the curves: zero compare '{result.name}-*'\n"))
    print_json(result) if json else _print_sweep(result)


def _print_sweep(result: Sweep) -> None:
    title = SCALE_TITLES[result.scale]
    if result.trials:
        number = Rating(scale=result.scale).number
        values = ((each, getattr(each, SCALE_FIELDS[result.scale])) for each in result.trials)
        tried = ([each.run, spelled(each.settings), "diverged" if v is None else number(v)] for each, v in values)
        print_table([["trial", "settings", title], *tried], [title])
        say()
    print_table(table := result.table(), table[0][1:])
    say("", result.legend, result.verdict)
