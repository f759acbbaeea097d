"""`--anchor`: ratings as distances from any player."""

from collections.abc import Iterable

from zero.errors import UsageError
from zero.players.parse import parse_for_games
from zero.players.spec import PlayerDefaults, PlayerSpec, as_it_is_now
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.ratings import Anchor, HomeRatings, Ratings
from zero.registry.records import RATED_SIMS, Run, by_key


def home_ratings(
    registry: Registry, anchor: str | None, runs: Iterable[Run], game: str | None = None, sims: int | None = None
) -> HomeRatings:
    """The ratings of `runs`, relative to `anchor`. A game in which the anchor is unrated keeps its own scale."""
    home = HomeRatings(registry)
    if anchor is None:
        return home
    lists = {run.rules: home.of(run) for run in runs}
    games, defaults = [rules.game for rules in lists], PlayerDefaults(RATED_SIMS if sims is None else sims)
    specs = parse_for_games(registry, anchor, games, game, defaults)
    anchored = {rules: relative_to(registry, own, specs[rules[0]]) for rules, own in lists.items() if rules[0] in specs}
    found = {rules: ratings for rules, ratings in anchored.items() if ratings}
    if lists and not specs:
        raise UsageError(f"{anchor} plays another game, so it cannot be the anchor of {games[0]}.")
    if lists and not found:
        advice = command_line(registry, "arena", next(iter(specs)), "--pool", anchor)
        raise UsageError(f"{anchor} has no rating yet, so it cannot be the anchor. To rate it: {advice}")
    return HomeRatings(registry, found)


def relative_to(registry: Registry, ratings: Ratings, spec: PlayerSpec) -> Ratings | None:
    """`ratings` relative to the player `spec`. None if that player has neither a rating nor games."""
    own = spec.standing(ratings, "").rating
    if ratings.is_given(spec.name):
        return ratings.relative_to(Anchor(spec.name, own, {}))
    if not own.games:
        return None
    from zero.arena.rating.rating_list import RatingList  # NumPy takes longer to import than `zero ls` to answer

    (rating_list := RatingList(registry, ratings.list_id, ratings.ladder)).read()
    if (origin := rating_list.ids.get(as_it_is_now(registry, spec).identity)) is None:
        return None
    leads = rating_list.relative_to(origin)
    by_player = by_key(((rating_list.players[id_], lead) for id_, lead in leads.items()), ratings.ladder)
    return ratings.relative_to(Anchor(spec.name, own, by_player))
