"""Whether a ladder still fits its game."""

import logging

import numpy as np

from zero.arena.openings import opening_policy
from zero.arena.rating.stakes import stake_of
from zero.games.game import Game
from zero.games.seeded_play import sees_alike
from zero.players.rules import rules_of
from zero.registry import Registry
from zero.registry.ladders import LadderFile
from zero.storage.ladder import Conditions, Ladder

_VERSIONS = ("rules_version", "observation_version", "opening", "seats")


def conditions_of(game: Game) -> Conditions:
    versions = (game.rules_version, game.observation_version)
    return Conditions(*versions, opening_policy(game), game.seats, game.rules_digest, game.observation_checksum)


def mismatch(ladder: Ladder, game: Game) -> str | None:
    """Why the ladder's rungs would no longer play as they did when they were rated, or None."""
    then, now = ladder.conditions, conditions_of(game)
    for field in _VERSIONS:
        if (old := getattr(then, field)) != (new := getattr(now, field)):
            return f"The ladder {ladder.title} is for {field.replace('_', ' ')} {old}, and {game.name} now has {new}."
    if then.rules_digest and now.rules_digest and then.rules_digest != now.rules_digest:
        return f"The ladder {ladder.title} is for other rules than {game.name} has now."
    if not sees_alike(then.observation_checksum, now.observation_checksum):
        return f"The ladder {ladder.title} is for other observations than {game.name} has now."
    return None


def usable_ladder(registry: Registry, game: Game) -> LadderFile | None:
    found = registry.ladders.find(game.name, game.rules_digest)
    if found and found.ladder.self_built:  # the next rung starts another
        has_stakes = registry.results.stake(registry.results.list_of(rules_of(game)))
        return None if has_stakes or mismatch(found.ladder, game) else found
    if found and (problem := mismatch(found.ladder, game) or _mismatch_by_games(registry, found.ladder, game)):
        logging.getLogger("zero").warning(f"{problem} So it is not used; build another.")
        return None
    return found


def _mismatch_by_games(registry: Registry, ladder: Ladder, game: Game) -> str | None:
    """A ladder of format 1 records neither a rules digest nor a stake, so infer both from its stored games."""
    if ladder.format > 1 or (game.fingerprint is None and game.max_return == 1 and game.seats == 2):
        return None
    keys, results = registry.results.rating_lists(), registry.results
    on_it = [id_ for id_, each in results.ladders().items() if each.rungs == ladder.rungs]
    if on_it and rules_of(game) not in (keys[id_].rules for id_ in on_it):
        return f"The ladder {ladder.title} is for other rules than {game.name} has now."
    returns = [each.returns for each in results.outcomes(results.list_of(rules_of(game)))]
    if returns and stake_of(np.array(returns)):
        return f"The ladder {ladder.title} counts wins, and the results of {game.name} have sizes."
    return None
