from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import capped_share, games_counter, print_json
from zero.cli.standings import print_standings
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime.console import tell

_POOL_HELP = "latest:N, best:N, all, RUN@* or one player; add ,sims=N for a budget. May be repeated. Default: latest:5."


def command(
    game: options.GameName,
    pool: Annotated[
        list[str] | None, typer.Option("--pool", metavar="POOL", help=_POOL_HELP, autocompletion=completion.agents)
    ] = None,
    games: Annotated[int | None, typer.Option(metavar="N", help="Play at most this many new games in all.")] = None,
    precision: Annotated[
        float | None, typer.Option(metavar="ELO", help="Stop when all intervals are this close.")
    ] = None,
    anchor: options.AnchorOption = None,
    sims: options.Sims = RATED_SIMS,
    seed: options.Seed = None,
    engine_timeout: options.EngineTimeout = options.ENGINE_TIMEOUT,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Play matches and print the ratings.

    With neither --games nor --precision, it plays until each agent has 64 games and, where the game has a ladder, is
    rated within 60 Elo. Stored games count.

    Example: zero arena go9 --pool latest:5
    """
    from zero.arena.tournament import run_arena

    registry = Registry(home)
    result = run_arena(
        registry,
        game,
        pool or ["latest:5"],
        games=games,
        precision=precision,
        defaults=options.player_defaults(sims, engine_timeout),
        platform=options.platform(cpu, gpu, tpu),
        seed=seed,
        on_round=games_counter(),
        anchor=anchor,
    )
    if result.new_games:
        tell(f"Played {result.new_games:,} new games.{capped_share(result.capped_games, result.new_games)}")
    elif games is None and not result.unsettled:
        tell("No new games were needed. For closer intervals, give --games N or a smaller --precision ELO.")
    elif games and games < result.sample_games:
        sets = "pairs" if result.sample_games == 2 else f"sets of {result.sample_games}"
        tell(f"Games come in {sets}, so --games {games} plays none.")
    if precision and result.unsettled:
        tell(f"Not within {precision:g}{' Elo' * (result.sample_games > 1)}: {', '.join(result.unsettled)}.")
    for a, b, c in result.cycles:
        tell(f"A cycle that one scale cannot show: {a} beats {b}, {b} beats {c}, and {c} beats {a}.")
    if json:
        print_json(result.standings)
    else:
        print_standings(registry, result.standings, without=["game", "status"])
