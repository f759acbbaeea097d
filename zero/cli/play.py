import signal
from contextlib import closing
from typing import Annotated

import typer

from zero.cli import options
from zero.errors import UsageError, choice
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime import serving
from zero.runtime.console import say

_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def command(
    agent: options.OneAgent,
    game: options.GameOption = None,
    seat: Annotated[str, typer.Option("--seat", metavar="SEAT", help="Yours: first, second... or from 0.")] = "first",
    sims: options.Sims = RATED_SIMS,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=2**32 - 1, help="Decides the cards or dice, and the agent's opening."),
    ] = None,
    passes: options.Passes = True,
    resigns: options.Resigns = True,
    web: Annotated[bool, typer.Option("--web", help="Serve a page to play on.")] = False,
    host: options.Host = serving.HOST,
    port: options.Port = serving.PORT,
    engine_timeout: options.EngineTimeout = options.ENGINE_TIMEOUT,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    home: options.Home = None,
) -> None:
    """Play against an agent, in the terminal or in a browser.

    In the terminal, type a move, or: hint, undo, moves, quit.

    Example: zero play connect4 --seat second
    """
    if not web and (host, port) != (serving.HOST, serving.PORT):
        raise UsageError("--host and --port are for the page. Add --web.")
    from zero.playing import terminal
    from zero.playing.agent import load_agent
    from zero.playing.competitor import Competitor, PlayOptions

    asked, defaults = options.platform(cpu, gpu, tpu), options.player_defaults(sims, engine_timeout)
    with closing(load_agent(Registry(home), agent, game, defaults, asked)) as loaded:
        seats = {name: n for n in range(loaded.rules.seats) for name in (*_ORDINALS[n : n + 1], str(n))}
        own = seats[choice("--seat", seat, seats)]
        if not web:
            terminal.play(Competitor(loaded, PlayOptions.of(seed, passes, resigns)), own)
            return
        from zero.playing.web import make_app
        from zero.runtime.server import Server

        with closing(Server(make_app(loaded, own, seed, passes, resigns), host, port)) as server:
            say(f"{loaded.label}.\nOpen {server.address} in a browser. Ctrl-C ends it.")
            while True:
                signal.pause()
