"""Whether a ladder still fits its game."""

import logging

from zero.arena.openings import opening_policy
from zero.games.game import Game
from zero.players.spec import SEARCH_VERSION
from zero.registry import Registry
from zero.registry.ladders import LadderFile
from zero.storage.ladder import Conditions, Ladder


def conditions_of(game: Game) -> Conditions:
    return Conditions(game.rules_version, game.observation_version, SEARCH_VERSION, opening_policy(game), game.seats)


def misfit(ladder: Ladder, game: Game) -> str | None:
    """Why its rungs would not play as they did when they were rated, if they would not."""
    for field in Conditions.__struct_fields__:
        if (then := getattr(ladder.conditions, field)) != (now := getattr(conditions_of(game), field)):
            return f"The ladder {ladder.title} is for {field.replace('_', ' ')} {then}, and {game.name} now has {now}."
    return None


def usable_ladder(registry: Registry, game: Game) -> LadderFile | None:
    found = registry.ladders.find(game.name)
    if found and (problem := misfit(found.ladder, game)):
        logging.getLogger("zero").warning(f"{problem} So it is not used; build another.")
        return None
    return found
