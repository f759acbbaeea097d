from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import print_json, print_table
from zero.errors import UsageError
from zero.players.parse import find_checkpoint
from zero.registry import Registry
from zero.registry.advice import for_home
from zero.registry.names import checked_note
from zero.runtime.console import say


def command(
    agent: Annotated[
        str | None, typer.Argument(metavar="[AGENT]", help="A checkpoint, or a run.", autocompletion=completion.agents)
    ] = None,
    name: Annotated[str | None, typer.Argument(metavar="[TAG]", help="A name for it. A tag in use moves here.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help='Set the note on its run; "" removes it.')] = None,
    delete: Annotated[str | None, typer.Option(metavar="TAG", help="Remove a tag.")] = None,
    game: options.GameOption = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Name a checkpoint or put a note on a run, then list the tags and notes.

    Example: zero tag best champion --note "twice the channels"
    """
    registry = Registry(home)
    if (agent is None) != (name is None and note is None) or (agent and delete):
        raise UsageError('Use one of: zero tag AGENT TAG, zero tag RUN --note "TEXT", zero tag --delete TAG.')
    if delete is not None:
        registry.runs.untag(delete)
    if agent is not None:
        checkpoint = find_checkpoint(registry, agent, game)
        note = note and checked_note(note)  # before the tag, so that a refusal changes nothing
        if name is not None:
            registry.runs.tag(checkpoint, name)
        if note is not None:
            registry.runs.set_note(checkpoint.run, note)
    registry.database.snapshot()

    agents = {checkpoint.id: checkpoint.name for checkpoint in registry.runs.checkpoints()}
    tags = {tag: agents[id_] for tag, id_ in registry.runs.tags().items()}
    notes = {run.name: run.note for run in registry.runs.all() if run.note}
    if json:
        print_json({"tags": tags, "notes": notes})
        return
    if tags:
        print_table([("tag", "agent"), *tags.items()])
    for run, text in notes.items():
        say(f"Note on {run}: {text}")
    if not tags and not notes:
        say(for_home(registry, "No tags or notes. To add one: zero tag best champion"))
