import atexit
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict, replace

from zero.cli import STARTED, completion, options
from zero.cli.output import print_json
from zero.cli.standings import hours, print_standings
from zero.errors import UsageError
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.standings import standing_of
from zero.reports.milestones import spent_on
from zero.runtime.clock import awake_seconds
from zero.runtime.console import say, tell
from zero.runtime.durations import format_duration, parse_duration

if TYPE_CHECKING:
    from zero.trainer.forecast import DryRun


def command(
    game: Annotated[
        str | None, typer.Argument(metavar="GAME", help=options.GAME_HELP, autocompletion=completion.games)
    ] = None,
    duration: Annotated[
        str | None, typer.Option("--for", metavar="TIME", help="Total training time: 90s, 1h30m.")
    ] = None,
    iterations: Annotated[int | None, typer.Option(metavar="N", help="Total iterations.")] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="TARGET", help="Also stop once it is reached: 2000 (Elo), rung:7, exploitability=0.3."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="RUN", help="The run to start or to continue.", autocompletion=completion.runs)
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Default: 0.")] = None,
    algo: options.Algo = None,
    config: options.Config = None,
    pairs: options.Pairs = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="AGENT", help="Start from its weights.", autocompletion=completion.agents),
    ] = None,
    opponents: Annotated[
        list[str] | None,
        typer.Option(
            "--opponent", metavar="AGENT", help="Train against it. May be repeated.", autocompletion=completion.agents
        ),
    ] = None,
    like: Annotated[
        str | None,
        typer.Option(
            "--like", metavar="RUN", help="Repeat it: game, settings, seed and budget.", autocompletion=completion.runs
        ),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="FUNCTION", help="Learn the reward from it: judge.py:prefer, scripted or terminal."),
    ] = None,
    records: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="Learn from these games first: SGF, PGN, .psq, CSV, positions, folders."),
    ] = None,
    records_share: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The most of the budget for --records; 1 is all of it. Default: 0.5."),
    ] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Start so many asynchronous workers here.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use a Dask scheduler's workers.")] = None,
    no_rate: Annotated[bool, typer.Option("--no-rate", help="Do not rate checkpoints.")] = False,
    save_every: Annotated[str, typer.Option(metavar="TIME", help="About the most that a kill can cost.")] = "2m",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print settings, memory and a forecast.")] = False,
    tensorboard: Annotated[bool, typer.Option("--tensorboard", help="Also log to HOME/runs/RUN/tensorboard.")] = False,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    coordinator: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Where process 0 listens.")] = None,
    processes: Annotated[int | None, typer.Option(metavar="N", help="How many share the run.")] = None,
    process_id: Annotated[int | None, typer.Option(metavar="I", help="Which of them this is, from 0.")] = None,
    pod: Annotated[bool, typer.Option("--pod", help="With --tpu: share the run over a pod's hosts.")] = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Train an agent by self-play, saving and rating checkpoints.

    The same command with the same --name continues a run, and a larger budget extends it. Ctrl-C saves first.

    Example: zero train connect4 --for 5m --name first
    """
    seconds, between_saves = None if duration is None else parse_duration(duration), parse_duration(save_every)
    given = sum(each is not None for each in (coordinator, processes, process_id))
    if not (game or like):
        raise UsageError("Name a game, as in `zero train connect4`, or a run to repeat with --like.")
    if given not in (0, 3):
        raise UsageError("--coordinator, --processes and --process-id go together. Give all three.")
    if pod and (given or not tpu):
        raise UsageError("--pod needs --tpu, and finds the other hosts without --coordinator.")
    if dry_run and (given or pod):
        raise UsageError("--dry-run times one host. Leave out --coordinator or --pod.")
    from zero.runtime.hosts import ProcessGroup
    from zero.trainer import multi_host
    from zero.trainer.forecast import forecast
    from zero.trainer.like import repeating
    from zero.trainer.monitoring.progress import watch
    from zero.trainer.monitoring.tensorboard import TensorBoard
    from zero.trainer.plan.request import Request, workers_of
    from zero.trainer.plan.settings import gather
    from zero.trainer.train import train

    registry, asked = Registry(home), options.platform(cpu, gpu, tpu)
    request = Request(
        game or "",
        name=name,
        seconds=seconds,
        iterations=iterations,
        seed=seed,
        algorithm=algo,
        settings=gather(config, pairs or []),
        start_from=start_from,
        platform=asked,
        rate=not no_rate,
        save_every=between_saves,
        opponents=opponents or (),
        until=until,
        workers=workers_of(workers, cluster),
        judge=judge,
        records=records or (),
        records_share=records_share,
    )
    if like:
        request = repeating(registry, like, request)
    if dry_run:
        tell("Compiling, then timing a rehearsal. Nothing is stored.")
        (print_json if json else _print_dry_run)(forecast(registry, request, STARTED))
        return

    loggers = [TensorBoard(registry)] if tensorboard else []
    group = None if coordinator is None else ProcessGroup(coordinator, processes or 0, process_id or 0)
    started = STARTED
    with _exiting_without_other_hosts():
        if group or pod:
            started -= awake_seconds()  # waiting for other hosts is not training time
            tell(f"Waiting for the other processes{f' at {coordinator}' if group else ''}.")
            if not multi_host.join(group, asked):
                tell("Joined. Process 0 shows the progress, and saves the run.")
                raise _exit(multi_host.follow(asked))
            started += awake_seconds()
        with watch(registry, request) as observer:
            (checkpoint, *teammates), trained, stopped_by, saved, reached = train(
                registry, request, observer, *loggers, started=started
            )

    run, row = checkpoint.run, replace(standing_of(registry, checkpoint), reached=reached)
    others = [standing_of(registry, each) for each in teammates]
    if json:
        print_json([row, *others] if others else row)
    else:
        print_standings(registry, [replace(row, reached=None), *others], without=["played"])
    if reached or (reached is False and not stopped_by):
        cost = f"iteration {row.iteration}, after {row.train_games:,} games and {spent_on(row)}"
        goal = "be above" if row.exploitability is None else "reach"
        verdict = f"Reached {until} at {cost}." if reached else f"Not shown to {goal} {until} by {cost}."
        (tell if json else say)(verdict)
    if stopped_by:
        flags = [f"--{asked}"] * bool(asked) + ["--no-rate"] * no_rate + ["--tensorboard"] * tensorboard
        flags += ["--save-every", save_every] * (between_saves != Request.save_every)
        flags += [] if until is None else [f"--until={until}"]
        flags += ["--workers", str(workers)] * bool(workers) + ["--cluster", str(cluster)] * bool(cluster)
        flags += ["--records", *map(str, records)] if records else []
        again = command_line(registry, "train", run.game, "--name", run.name, *flags)
        more = " and the work since" * (saved.positions > checkpoint.cost.positions)
        tell(f"Saved {checkpoint.name}{more}. To go on{' on this host alone' * bool(group or pod)}: {again}")
        raise _exit(stopped_by)
    if not (trained or reached):
        tell(f"{run.name} has already spent that budget. To extend it, give a larger --for or --iterations.")


def _print_dry_run(forecast: "DryRun") -> None:
    """Print the settings and the forecast as TOML, which can be saved, edited and given to --config."""
    hardware = f"{forecast.chips} x {forecast.device}"
    say(f"# {forecast.run}: {forecast.game}, {forecast.algorithm}, seed {forecast.seed}, on {hardware}")
    for key, value in forecast.config.items():
        say(f"{key} = {dumps(value)}")
    say(f"\n# Memory: {forecast.memory}.")
    start = format_duration(forecast.start_seconds)
    say(f"# Speed: {forecast.positions_per_second:,.0f} positions a second, after {start} to start.")
    say(
        f"# Forecast: {forecast.iterations:,} iteration{'s' * (forecast.iterations != 1)} and {forecast.positions:,} "
        f"positions in {format_duration(forecast.train_seconds)} ({hours(forecast.device_hours)} device-hours), "
        "without rating."
    )
    if any(forecast.config.get(key, value) != value for key, value in asdict(forecast.last_size).items()):
        say(f"# By then it will have grown to {forecast.last_size}. The memory and the speed above are for now.")
    if length := forecast.assumed_game_length:
        say(f"# That takes a game to last {length:.0f} moves. Games change in length as the agent learns.")


def _exit(stopped_by: int | None) -> typer.Exit:
    return typer.Exit(130 if stopped_by == signal.SIGINT else 1 if stopped_by else 0)


@contextmanager
def _exiting_without_other_hosts() -> Iterator[None]:
    """After a failure, JAX would wait at exit for processes that will never come, and then crash."""
    from zero.runtime.hosts import several

    try:
        yield
    except BaseException as error:
        if several() and not isinstance(error, typer.Exit):
            atexit.register(os._exit, 130 if isinstance(error, KeyboardInterrupt) else getattr(error, "exit_status", 1))
        raise
