"""The opponents that a person can choose from, each with its strength and cost in a line."""

from dataclasses import replace
from typing import NamedTuple

from zero.arena.ladders.conditions import mismatch
from zero.games.game import Game
from zero.players.spec import CheckpointSpec, ExportSpec, PlayerSpec, RungSpec, TimedSpec, rung_specs
from zero.registry import Registry
from zero.registry.ratings import HomeRatings
from zero.registry.records import RATED_SIMS, SCALE_TITLES, Rating, scale_of
from zero.runtime.durations import format_duration
from zero.storage.manifest import Cost, PastRating


class Level(NamedTuple):
    spec: PlayerSpec
    label: str


def levels_beside(registry: Registry, game: Game, spec: PlayerSpec) -> list[Level]:
    """The checkpoints of its run at the same budget, or else itself; and the rungs of the game's ladder."""
    agent, specs, home = spec.untimed, [spec], HomeRatings(registry)
    if isinstance(agent, CheckpointSpec):
        others = [replace(agent, checkpoint=each) for each in registry.runs.playable(agent.checkpoint.run)]
        specs = [replace(spec, agent=each) if isinstance(spec, TimedSpec) else each for each in others]
    if (found := registry.ladders.find(game.name, game.rules_digest)) and not mismatch(found.ladder, game):
        specs += [each for each in rung_specs(found) if each != spec]
    return [level_of(registry, game, each, home) for each in specs]


def level_of(registry: Registry, game: Game, spec: PlayerSpec, home: HomeRatings | None = None) -> Level:
    agent = spec.untimed
    if isinstance(agent, CheckpointSpec):
        ratings = (home or HomeRatings(registry)).of(agent.checkpoint.run)
        here = spec.standing(ratings, game.name).rating
        return _trained(spec, agent.checkpoint.cost, agent.checkpoint.imported_ratings, game, here, ratings.title)
    if isinstance(agent, ExportSpec):
        return _trained(spec, agent.contents.checkpoint.cost, agent.contents.ratings, game, Rating(), None)
    if isinstance(spec, RungSpec):
        return Level(spec, f"{spec.name}: Elo {spec.rung.elo}")
    return Level(spec, spec.name)


def _trained(
    spec: PlayerSpec, cost: Cost, history: tuple[PastRating, ...], game: Game, here: Rating, ladder: str | None
) -> Level:
    scale = scale_of(game.seats)
    own = [past for past in history if (past.cost.iteration, past.sims) == (cost.iteration, spec.sims)]
    if here.games:
        strength = f"{SCALE_TITLES[scale]} {here}" + (f" on {ladder}" if ladder else " in this home" * (scale == "elo"))
    elif own:
        where = f"on {own[0].ladder}" if own[0].ladder else "where it was made"
        strength = f"{SCALE_TITLES[scale]} {Rating.recorded(own[0], scale)} {where}"
    else:
        strength = "unrated" + f" at {spec.sims} simulations" * (spec.sims not in (None, 0, RATED_SIMS))
    return Level(spec, f"{spec.name}: {strength}, {format_duration(cost.seconds)} of training")
