"""The opponents that a person can choose from, each with its strength and cost in a line."""

from dataclasses import replace

from zero.arena.ladders.conditions import mismatch
from zero.games.game import Game
from zero.players.spec import CheckpointSpec, ExportSpec, PlayerSpec, RungSpec, TimedSpec, rung_specs
from zero.registry import Registry
from zero.registry.ratings import HomeRatings
from zero.registry.records import RATED_SIMS, SCALE_TITLES, Rating, scale_of
from zero.runtime.durations import format_duration


def levels_beside(registry: Registry, game: Game, spec: PlayerSpec) -> list[PlayerSpec]:
    """The checkpoints of the player's run at the same budget, or else the player itself; and the ladder's rungs."""
    agent, specs = spec.untimed, [spec]
    if isinstance(agent, CheckpointSpec):
        others = [replace(agent, checkpoint=each) for each in registry.runs.playable(agent.checkpoint.run)]
        specs = [replace(spec, agent=each) if isinstance(spec, TimedSpec) else each for each in others]
    if (found := registry.ladders.find(game.name, game.rules_digest)) and not mismatch(found.ladder, game):
        specs += [each for each in rung_specs(found) if each != spec]
    return specs


def label_of(home: HomeRatings, game: Game, spec: PlayerSpec) -> str:
    """A player's name, with its strength and training time where those are known."""
    agent = spec.untimed
    if isinstance(agent, CheckpointSpec):
        ratings = home.of(agent.checkpoint.run)
        here, ladder = spec.standing(ratings, game.name).rating, ratings.title
        cost, history = agent.checkpoint.cost, agent.checkpoint.imported_ratings
    elif isinstance(agent, ExportSpec):
        here, ladder = Rating(), None
        cost, history = agent.contents.checkpoint.cost, agent.contents.ratings
    else:
        return f"{spec.name}: Elo {spec.rung.elo}" if isinstance(spec, RungSpec) else spec.name
    scale = scale_of(game.seats)
    own = [past for past in history if (past.cost.iteration, past.sims) == (cost.iteration, spec.sims)]
    if here.games:
        strength = f"{SCALE_TITLES[scale]} {here}" + (f" on {ladder}" if ladder else " in this home" * (scale == "elo"))
    elif own:
        where = f"on {own[0].ladder}" if own[0].ladder else "where it was made"
        strength = f"{SCALE_TITLES[scale]} {Rating.recorded(own[0], scale)} {where}"
    else:
        strength = "unrated" + f" at {spec.sims} simulations" * (spec.sims not in (None, 0, RATED_SIMS))
    return f"{spec.name}: {strength}, {format_duration(cost.seconds)} of training"
