from typing import Annotated

import typer

from zero.cli.options import Home, Json
from zero.cli.output import print_json
from zero.errors import UsageError
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.runtime.console import say, tell
from zero.runtime.durations import format_duration

_FILE_HELP = "What `zero export` or `zero ladder -o` wrote, its https address, or an agent such as go9-reference."


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help=_FILE_HELP)],
    game: Annotated[
        str | None, typer.Option(metavar="FILE.py:CLASS", help="Its game, if that is a user's own.")
    ] = None,
    network: Annotated[str | None, typer.Option(metavar="FILE.py:CLASS", help="Its network, likewise.")] = None,
    json: Json = False,
    home: Home = None,
) -> None:
    """Register an exported agent, with its cost. Or take up a ladder.

    Example: zero import champion.zero
    """
    from zero.runtime.devices import keep_to_cpu
    from zero.sharing.ladders import import_ladder, is_ladder
    from zero.sharing.transfer import import_agent

    keep_to_cpu()
    registry = Registry(home)
    if is_ladder(file):
        ladder, new = import_ladder(registry, file, game, network)
        if json:
            print_json({"ladder": ladder.title, "game": ladder.game, "new": new})
        elif new:
            say(f"Imported the ladder {ladder.title}. Ratings of {ladder.game} move to it when its agents next play.")
        else:
            say(f"{ladder.game} already has the ladder {ladder.title}.")
        return
    checkpoint, new = import_agent(registry, file, game, network)
    name, game, cost = checkpoint.name, checkpoint.run.game, checkpoint.cost
    if json:
        print_json({"agent": name, "game": game, "new": new})
    elif new:
        say(f"Imported {name}: {game}, {cost.games:,} games in {format_duration(cost.seconds)} on {cost.device}.")
        say(f"To rate it here: {command_line(registry, 'arena', game, '--pool', name)}")
    else:
        say(f"{file} is already here, as {name}.")
    for own in (game, str(checkpoint.run.origin.config.get("network"))):
        try:
            registry.sources.locate(own)
        except UsageError as error:
            tell(str(error))
