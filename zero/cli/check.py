from typing import Annotated

import typer

from zero.cli import options
from zero.cli.output import print_json
from zero.registry import Registry
from zero.runtime.console import say


def command(
    game: options.GameName,
    games: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="Random games to play.")] = 64,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Another seed plays other games.")] = 0,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Look for the usual mistakes in a game's rules, with random games.

    Example: zero check my_game.py:MyGame
    """
    from zero.upkeep.game_check import check_rules

    report = check_rules(Registry(home), game, games, seed)
    if json:
        print_json(report)
    else:
        if report.games:
            capped = f"{report.capped_games / report.games:.0%} reached the move cap"
            say(f"{report.game}: {report.games} random games of {report.mean_plies:.1f} moves on average; {capped}.")
        for fault in report.faults:
            say(f"Fault ({fault.kind}): {fault.problem}\n  The moves that led there: {fault.position}")
        say(*report.notes, *["No fault found."] * report.ok, end="\n" * bool(report.notes or report.ok))
        if report.move_microseconds:
            say(_cost(report.move_microseconds))
        if report.structure:
            say("", *report.structure)
    raise typer.Exit(not report.ok)


def _cost(microseconds: dict[str, float]) -> str:
    parts = ", ".join(f"{each:,g} in `{method}`" for method, each in microseconds.items())
    advice = " A method `copy` of your own would be much faster." * (next(iter(microseconds)) == "deepcopy")
    return f"A move costs {sum(microseconds.values()):,.1f} microseconds: {parts}.{advice}"
