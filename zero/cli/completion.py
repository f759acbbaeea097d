"""What the shell offers at a Tab. Typer keeps the words that begin with what is typed so far."""

import typer

from zero.errors import ZeroError
from zero.games.catalog import GAMES
from zero.players import shipped
from zero.registry import Registry


def games() -> list[str]:
    return list(GAMES)


def runs(context: typer.Context) -> list[str]:
    return _stored(context)[0]


def agents(context: typer.Context) -> list[str]:
    names, tags = _stored(context)
    return [*names, *tags, "best", "latest", "random"]


def agents_and_games(context: typer.Context) -> list[str]:
    return list(dict.fromkeys([*agents(context), *GAMES, *shipped.files()]))


def _stored(context: typer.Context) -> tuple[list[str], list[str]]:
    """The names of runs and of tags. The command itself will say what is wrong with a home that cannot be read."""
    try:
        stored = Registry(context.params.get("home") or context.find_root().params.get("home")).runs
        return [run.name for run in stored.all()], list(stored.tags())
    except ZeroError:
        return [], []
