from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zero.cli import options
from zero.cli.output import print_json
from zero.errors import UsageError
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.runtime.console import say, tell
from zero.runtime.durations import format_duration
from zero.storage.manifest import RunInfo

if TYPE_CHECKING:
    from zero.sharing.merge import Merged, Names

_FILE_HELP = (
    "What `zero export` or `zero ladder -o` wrote, its https address, an agent such as go9-reference, "
    "or another home folder."
)
_NAME_HELP = "What to call the run here. Among several: OLD=NEW, which may be repeated."


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help=_FILE_HELP)],
    names: Annotated[list[str] | None, typer.Option("--name", metavar="NAME", help=_NAME_HELP)] = None,
    game: Annotated[
        str | None, typer.Option(metavar="FILE.py:CLASS", help="Its game, if that is a user's own.")
    ] = None,
    network: Annotated[
        str | None, typer.Option(metavar="FILE.py:CLASS", help="Its network, or a tracked run's player, likewise.")
    ] = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Register an exported agent or run, with its cost. Or merge another home, or take up a ladder.

    Example: zero import champion.zero
    """
    from zero.runtime.devices import keep_to_cpu
    from zero.sharing.ladders import import_ladder, is_ladder
    from zero.sharing.merge import holds_runs, import_runs
    from zero.sharing.transfer import import_agent

    keep_to_cpu()
    registry, chosen = Registry(home), _names(names or [])
    if holds_runs(file):
        merged = import_runs(registry, Path(file), chosen, game, network)
        print_json(merged) if json else _print_merged(merged, file)
        imported = {each.run for each in merged.runs}
        _ask_for_own_code(registry, (run.info for run in registry.runs.all() if run.name in imported))
        return
    if isinstance(chosen, Mapping) or (chosen and is_ladder(file)):
        raise UsageError("A ladder keeps its name, and a single agent takes just one, as in --name champion.")
    if is_ladder(file):
        ladder, new = import_ladder(registry, file, game, network)
        if json:
            print_json({"ladder": ladder.title, "game": ladder.game, "new": new})
        elif new:
            say(f"Imported the ladder {ladder.title}. Ratings of {ladder.game} move to it when its agents next play.")
        else:
            say(f"{ladder.game} already has the ladder {ladder.title}.")
        return
    checkpoint, new = import_agent(registry, file, game, network, chosen)
    name, game, cost = checkpoint.name, checkpoint.run.game, checkpoint.cost
    if json:
        print_json({"agent": name, "game": game, "new": new})
    elif new:
        say(f"Imported {name}: {game}, {cost.games:,} games in {format_duration(cost.seconds)} on {cost.device}.")
        say(f"To rate it here: {command_line(registry, 'arena', game, '--pool', name)}")
    else:
        say(f"{file} is already here, as {name}.")
    _ask_for_own_code(registry, [checkpoint.run.info])


def _names(typed: list[str]) -> "Names":
    if all("=" in each for each in typed):
        return {old.strip(): new.strip() for old, _, new in (each.partition("=") for each in typed)} or None
    if len(typed) > 1:
        raise UsageError("To name several runs, give each as --name OLD=NEW.")
    return typed[0]


def _print_merged(merged: "Merged", source: str) -> None:
    for each in merged.runs:
        name = each.run if each.run == each.old_name else f"{each.old_name} as {each.run}"
        checkpoints = f"{each.checkpoints} checkpoint{'s' * (each.checkpoints != 1)}"
        if each.new:
            say(f"Imported {name}: {each.game}, {checkpoints}.")
        elif each.checkpoints:
            say(f"Added {checkpoints} to {each.run}.")
    say(f"Added {merged.games:,} rated games." if merged.new else f"All of {source} is already here.")


def _ask_for_own_code(registry: Registry, infos: Iterable[RunInfo]) -> None:
    for own in dict.fromkeys(name for each in infos for name in (each.game, each.own_code)):
        try:
            registry.sources.locate(own)
        except UsageError as error:
            tell(str(error))
