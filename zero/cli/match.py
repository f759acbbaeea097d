from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import capped_share, games_counter, print_json
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime.console import say


def command(
    a: Annotated[str, typer.Argument(metavar="A", help=options.AGENT_HELP, autocompletion=completion.agents)],
    b: Annotated[str, typer.Argument(metavar="B", help="The same.", autocompletion=completion.agents)],
    game: options.GameOption = None,
    games: Annotated[
        int | None, typer.Option(metavar="N", help="Play this many games, rounded down to whole sets.")
    ] = None,
    precision: Annotated[
        float, typer.Option(metavar="ELO", help="Without --games: the smallest lead worth finding.")
    ] = 50,
    sims: options.Sims = RATED_SIMS,
    seed: options.Seed = None,
    engine_timeout: options.EngineTimeout = options.ENGINE_TIMEOUT,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Play one pairing and give a verdict.

    Without --games, it plays until a sequential test can answer.

    Example: zero match best,sims=256 best,sims=4 --games 100
    """
    from zero.arena.head_to_head import run_match

    match = run_match(
        Registry(home),
        a,
        b,
        game=game,
        games=games,
        precision=precision,
        defaults=options.player_defaults(sims, engine_timeout),
        platform=options.platform(cpu, gpu, tpu),
        seed=seed,
        on_round=games_counter(),
    )
    if json:
        print_json(match)
        return
    score = (match.wins + match.draws / 2) / match.games
    say(f"A: {match.a}\nB: {match.b}")
    single_player = match.scale == "return"
    capped = capped_share(match.capped_games, match.games)
    results = f"A won {match.wins}, drew {match.draws}, lost {match.losses}"
    results += f" ({score:.1%})" * (match.payoff is None)
    say(f"{match.games} games of {match.game}: {results}.{capped}")
    if match.distinct_games < match.games:
        say(f"Only {match.distinct_games} of them differ in opening or seats, and only those count as evidence.")
    if match.payoff:
        say(f"A's mean payoff: {match.payoff} a game (95%). The verdict and the Elo follow that, and not the wins.")
    say(f"A's lead in {'mean return' if single_player else 'Elo'}: {match.lead} (95%)")
    say(f"Verdict: {match.verdict}")
