"""The opponents that a person can choose from, each with its strength and cost in a line."""

import math
from collections.abc import Mapping
from dataclasses import replace

from zero.arena.ladders.conditions import mismatch
from zero.games.game import Game
from zero.players.spec import CheckpointSpec, ExportSpec, PlayerSpec, RungSpec, TimedSpec, rung_specs
from zero.playing.drawing import has_stakes
from zero.registry import Registry
from zero.registry.ladders import LadderFile
from zero.registry.ratings import HomeRatings
from zero.registry.records import RATED_SIMS, SCALE_TITLES, Rating, scale_of
from zero.runtime.durations import format_duration
from zero.storage.ladder import Ladder, expected_score

_CLEAR_SCORE = 0.55


def levels_beside(registry: Registry, game: Game, spec: PlayerSpec) -> list[PlayerSpec]:
    """The checkpoints of the player's run at the same budget, or else the player itself; and the ladder's rungs."""
    agent, specs = spec.untimed, [spec]
    if isinstance(agent, CheckpointSpec):
        others = [replace(agent, checkpoint=each) for each in registry.runs.playable(agent.checkpoint.run)]
        specs = [replace(spec, agent=each) if isinstance(spec, TimedSpec) else each for each in others]
    if found := ladder_of(registry, game):
        specs += [each for each in rung_specs(found) if each != spec]
    return specs


def ladder_of(registry: Registry, game: Game) -> LadderFile | None:
    found = registry.ladders.find(game.name, game.rules_digest)
    return found if found and not mismatch(found.ladder, game) else None


def strongest(home: HomeRatings, game: Game, levels: list[PlayerSpec]) -> PlayerSpec:
    """The ladder's top rung, unless the newest agent is rated higher. That agent searches at least as much as usual."""
    rungs = [each for each in levels if isinstance(each, RungSpec)]
    top = max(rungs, key=lambda each: each.rung.elo, default=None)
    agent = next((each for each in reversed(levels) if each not in rungs), top or levels[0])
    if isinstance(agent, CheckpointSpec | ExportSpec):
        agent = replace(agent, sims=max(agent.sims, RATED_SIMS))
    return top if top and (_rating(home, game, agent)[0].value or -math.inf) < top.rung.elo else agent


def label_of(home: HomeRatings, game: Game, spec: PlayerSpec) -> str:
    """A player's name, with its strength and training time where those are known."""
    if not isinstance(agent := spec.untimed, CheckpointSpec | ExportSpec):
        return f"{spec.name}: Elo {spec.rung.elo}" if isinstance(spec, RungSpec) else spec.name
    cost = agent.checkpoint.cost if isinstance(agent, CheckpointSpec) else agent.contents.checkpoint.cost
    rating, where = _rating(home, game, spec)
    unrated = "unrated" + f" at {spec.sims} simulations" * (spec.sims not in (None, 0, RATED_SIMS))
    strength = unrated if where is None else f"{SCALE_TITLES[scale_of(game.seats)]} {rating}{where}"
    helped = " with recorded games" * (agent.info.recorded_games(cost) is not None)
    return f"{spec.name}: {strength}, {format_duration(cost.seconds)} of training{helped}"


def what_it_beats(game: Game, elo: float | None, ladder: Ladder | None, others: Mapping[str, float]) -> str:
    """A sentence on the strongest opponent that a level is expected to beat: a landmark, one of the `others`, whose
    ratings are on its scale, or random play. Empty for a level with no rating, or a game that is not won or lost."""
    if elo is None or game.seats != 2 or has_stakes(game):
        return ""
    rated = {name: expected_score(elo - other) for name, other in others.items() if other < elo}
    landmarks = ladder.landmarks if ladder else ()
    known = {each.name: score for each in landmarks if (score := each.expected_score(elo)) is not None}
    sentences = []
    for scores in (known | {"random play": expected_score(elo)}, rated):
        if beaten := {name: score for name, score in scores.items() if score > _CLEAR_SCORE}:
            score = beaten[name := min(beaten, key=beaten.__getitem__)]
            sentences.append(f"{name} {'nearly always' if score >= 0.95 else f'in about {10 * score:.0f} games of 10'}")
    return f"It is expected to beat {', and '.join(sentences)}." if sentences else ""


def level_facts(home: HomeRatings, game: Game, spec: PlayerSpec, ladder: Ladder | None) -> dict[str, str]:
    """A level, for the page."""
    rating, where = _rating(home, game, spec)
    elo = spec.rung.elo if isinstance(spec, RungSpec) else rating.value
    is_on_it = ladder and (isinstance(spec, RungSpec) or where == f" on {ladder.title}")
    beats = what_it_beats(game, elo, ladder if is_on_it else None, {})
    return {"name": spec.name, "label": label_of(home, game, spec), "beats": beats}


def _rating(home: HomeRatings, game: Game, spec: PlayerSpec) -> tuple[Rating, str | None]:
    """An agent's rating in this home or else as it came, and words on where that is from. None if it has none."""
    agent, scale = spec.untimed, scale_of(game.seats)
    if isinstance(agent, CheckpointSpec):
        ratings = home.of(agent.checkpoint.run)
        if (here := spec.standing(ratings, game.name).rating).games:
            return here, f" on {ratings.title}" if ratings.title else " in this home" * (scale == "elo")
        cost, history = agent.checkpoint.cost, agent.checkpoint.imported_ratings
    elif isinstance(agent, ExportSpec):
        cost, history = agent.contents.checkpoint.cost, agent.contents.ratings
    else:
        return Rating(), None
    for past in history:
        if (past.cost.iteration, past.sims) == (cost.iteration, spec.sims):
            return Rating.recorded(past, scale), f" on {past.ladder}" if past.ladder else " where it was made"
    return Rating(), None
