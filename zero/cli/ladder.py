import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import print_json, print_table
from zero.errors import UsageError
from zero.players.parse import find_ladder
from zero.registry import Registry
from zero.registry.ratings import self_built_text
from zero.registry.records import RATED_SIMS, Rating
from zero.runtime.console import say, tell
from zero.storage.folders import check_suffix
from zero.storage.ladder import LINK_PRECISION, SUFFIX, Ladder

_RUNS_HELP = "With --build: runs of several seeds and learners. AGENT,sims=N offers that very player too."
_LANDMARK_HELP = "Rate a well-known player, as in 'GNU Go level 10=gnugo:10'. May be repeated."
_SECONDS_BETWEEN_LINES = 15


def command(
    game: options.GameName,
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help=_RUNS_HELP, autocompletion=completion.runs)
    ] = None,
    build: Annotated[bool, typer.Option("--build", help="Choose rungs from the runs, and calibrate them.")] = False,
    new: Annotated[bool, typer.Option("--new", help="Build from random play up, not on the game's ladder.")] = False,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="What to call the ladder.")] = None,
    precision: Annotated[
        float, typer.Option(metavar="ELO", help="How closely to measure the gap between two rungs.")
    ] = LINK_PRECISION,
    landmarks: Annotated[
        list[str] | None, typer.Option("--landmark", metavar="NAME=AGENT", help=_LANDMARK_HELP)
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write it, to share.")] = None,
    seed: options.Seed = None,
    engine_timeout: options.EngineTimeout = options.ENGINE_TIMEOUT,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """List, build or export a game's ladder: the frozen players whose ratings define its scale.

    If a build is killed, the same command goes on with it.

    Example: zero ladder pgx:othello --build first second -o othello.ladder
    """
    if build != bool(runs):
        raise UsageError("--build and the runs to build from go together, as in: zero ladder GAME --build RUN...")
    if (new or name) and not build:
        raise UsageError("--new and --name need --build.")
    if output:
        check_suffix(output, [SUFFIX])
    registry = Registry(home)
    if build or landmarks:
        from zero.arena.ladders.build import build_ladder

        with _progress_bar() as progress:
            build_ladder(
                registry,
                game,
                runs or (),
                landmarks=dict(map(_name_and_agent, landmarks or ())),
                new=new,
                name=name,
                precision=precision,
                defaults=options.player_defaults(RATED_SIMS, engine_timeout),
                platform=options.platform(cpu, gpu, tpu),
                seed=seed,
                progress=progress,
            )
    found = find_ladder(registry, game)
    if output:
        tell(f"Wrote {found.export(output)}. `zero import` reads it.")
    if json:
        print_json(found.rows())
    elif build or landmarks or not output:
        _print_ladder(found.ladder)


def _name_and_agent(text: str) -> tuple[str, str]:
    name, equals, agent = text.partition("=")
    if not equals or ":" in name.partition(" ")[0] or "," in name.rpartition(" ")[2]:  # then that `=` is the agent's
        raise UsageError(f"--landmark needs a name and an agent, as in 'GNU Go level 10=gnugo:10', not {text!r}.")
    return name, agent


def _print_ladder(ladder: Ladder) -> None:
    titles = ["agent", "Elo", "gap", "copy of", "algo", "sims", "random moves"]
    rows = [["rung:1", "0", "", "random", "", "", ""]]
    for (name, rung), below in zip(list(ladder.named_rungs.items())[1:], ladder.rungs, strict=False):
        gap, epsilon = f"{rung.elo - below.elo} ±{rung.margin}", f"{rung.epsilon}%" * bool(rung.epsilon)
        rows.append([name, str(rung.elo), gap, rung.source, rung.algorithm or "", str(rung.sims), epsilon])
    print_table([titles, *rows[::-1]], {"Elo", "gap", "sims", "random moves"})
    if landmarks := sorted(ladder.landmarks, key=lambda each: -Rating.recorded(each).strength):
        cells = (
            [each.name, str(Rating.recorded(each)), f"{each.slope:.2f}" if each.slope else "", f"{each.rated_games:,}"]
            for each in landmarks
        )
        say()
        print_table([["landmark", "Elo", "slope", "played"], *cells], {"Elo", "slope", "played"})
        say("\nAn agent with a landmark's Elo scores 50% against it. A lead on that counts `slope` times as much.")
    if ladder.self_built:
        say(f"\n{self_built_text(ladder.title, round(ladder.margin_between(0, math.inf)))}")
        say("Its rungs' ratings are fixed, and runs add more on top. --build calibrates a ladder closely.")
    else:
        say(f"\nThe ladder {ladder.title}, calibrated with {ladder.games:,} games. Its rungs' ratings are fixed.")


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Show progress as a bar on a terminal, and otherwise as an occasional line."""
    from rich.console import Console
    from rich.progress import Progress

    bar, told = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()), -1e9
    task = bar.add_task("Starting", total=None)

    def update(stage: str, games: int, total: int) -> None:
        nonlocal told
        text = f"{stage}: {games:,} of about {total:,} games"
        bar.update(task, description=text, completed=games, total=total)
        if bar.disable and time.monotonic() - told > _SECONDS_BETWEEN_LINES:
            told = time.monotonic()
            tell(f"{text}.")

    with bar:
        yield update
