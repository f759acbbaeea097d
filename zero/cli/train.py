import signal
from pathlib import Path
from typing import Annotated

import typer

from zero.cli import STARTED
from zero.cli.options import GAME_HELP, Cpu, Gpu, Home, Json, Tpu, platform
from zero.cli.output import command_line, print_json, tell
from zero.cli.standings import print_standings
from zero.durations import parse_duration
from zero.registry import Registry
from zero.registry.standings import standings


def command(
    game: Annotated[str, typer.Argument(metavar="GAME", help=GAME_HELP)],
    duration: Annotated[
        str | None, typer.Option("--for", metavar="TIME", help="Total training time: 90s, 1h30m.")
    ] = None,
    iterations: Annotated[int | None, typer.Option(metavar="N", help="Total iterations.")] = None,
    name: Annotated[str | None, typer.Option(metavar="RUN", help="The run to start or to continue.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Default: 0.")] = None,
    algo: Annotated[str | None, typer.Option(metavar="NAME", help="Default: alphazero.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Settings, over the preset.")] = None,
    pairs: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting, over --config.")
    ] = None,
    start_from: Annotated[str | None, typer.Option("--from", metavar="AGENT", help="Start from its weights.")] = None,
    no_rate: Annotated[bool, typer.Option("--no-rate", help="Do not rate checkpoints.")] = False,
    tensorboard: Annotated[bool, typer.Option("--tensorboard", help="Also log to HOME/runs/RUN/tensorboard.")] = False,
    cpu: Cpu = False,
    gpu: Gpu = False,
    tpu: Tpu = False,
    json: Json = False,
    home: Home = None,
) -> None:
    """Train an agent by self-play, saving and rating checkpoints.

    The same command with the same --name continues a run, and a larger budget extends it. Ctrl-C saves first.

    Example: zero train connect4 --for 5m --name first
    """
    seconds = None if duration is None else parse_duration(duration)
    from zero.cli.progress import watch
    from zero.trainer.loop import train
    from zero.trainer.plan import Request
    from zero.trainer.settings import gather
    from zero.trainer.tensorboard import TensorBoard

    registry, asked = Registry(home), platform(cpu, gpu, tpu)
    settings = gather(config, pairs or [])
    request = Request(game, name, seconds, iterations, seed, algo, settings, start_from, asked, rate=not no_rate)
    loggers = [TensorBoard(registry)] if tensorboard else []
    with watch(registry, request) as observer:
        checkpoint, trained, stopped_by = train(registry, request, observer, *loggers, started=STARTED)

    run = checkpoint.run
    row = next(row for row in standings(registry, run.game) if row.run == run.name)
    if json:
        print_json(row)
    else:
        print_standings(registry, [row], without=["played"])
    if stopped_by:
        flags = [f"--{asked}"] * bool(asked) + ["--no-rate"] * no_rate + ["--tensorboard"] * tensorboard
        again = command_line(registry, "train", run.game, "--name", run.name, *flags)
        tell(f"Saved {checkpoint.name}. To go on: {again}")
        raise typer.Exit(130 if stopped_by == signal.SIGINT else 1)
    if not trained:
        tell(f"{run.name} has already spent that budget. To extend it, give a larger --for or --iterations.")
