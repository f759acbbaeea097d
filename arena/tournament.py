"""`zero arena`: rate a pool of agents."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from zero.arena.arena import Arena
from zero.arena.ladders.self_built import Climber
from zero.arena.rating.cycles import find_cycles
from zero.arena.rating.relative import relative_to
from zero.arena.schedule.doubling import play_doubling
from zero.arena.schedule.goal import QUOTABLE, Goal
from zero.arena.schedule.limits import UNLIMITED, Limits
from zero.arena.schedule.partners import enter_partners
from zero.arena.schedule.rounds import play_rounds
from zero.errors import UsageError
from zero.players.parse import parse_player, parse_pool
from zero.players.rules import open_for, rules_of
from zero.players.spec import DEFAULTS, CheckpointSpec, PlayerDefaults, PlayerSpec
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.ratings import Ratings
from zero.registry.records import Checkpoint
from zero.registry.standings import Standing
from zero.runtime import usercode
from zero.runtime.devices import Platform, use_devices

DEFAULT_GAMES = 64  # for each player, when no other goal is given
_FEW_GAMES = 16  # for each anchor that is no landmark; without a ladder, also for each run's newest network alone
_BEFORE_RUNGS = 256  # of `--games`, that are kept for the pool before any go to new rungs


class Tournament(NamedTuple):
    standings: list[Standing]  # the pool, the rungs that it has met and the anchors, strongest first
    new_games: int
    unsettled: list[str]  # players left without a rating, or short of the precision asked for
    cycles: list[tuple[str, ...]]  # each beats the next, and the last beats the first
    capped_games: int  # among the new games
    sample_games: int  # the number of games in one sample


@usercode.pinned()
def run_arena(
    registry: Registry,
    game: str,
    selectors: Sequence[str],
    *,
    games: int | None = None,
    precision: float | None = None,
    defaults: PlayerDefaults = DEFAULTS,
    platform: Platform | None = None,
    seed: int | None = None,
    on_round: Callable[[int], None] = lambda games: None,
    anchor: str | None = None,
) -> Tournament:
    """Play until every interval in the pool is within `precision` Elo, or `games` new games are spent.

    With neither, until each player has DEFAULT_GAMES stored games, and on a ladder is within QUOTABLE Elo. Stored
    games always count. An `anchor` joins the pool, and ratings and precision are then relative to it.
    """
    if games is not None and games < 0:
        raise UsageError(f"--games must be 0 or more, not {games}.")
    if precision is not None and not precision > 0:
        raise UsageError(f"--precision must be more than 0, not {precision:g}.")
    with ExitStack() as stack:
        stack.enter_context(registry.using_weights(name := game_name(registry, game)))
        specs, devices = parse_pool(registry, selectors, game, defaults), use_devices(platform)
        rules = open_for(registry, name, game, specs)
        if rules.rules_digest:  # `best`, `latest` and `all` are of the rules as they are now
            specs = parse_pool(registry, selectors, name, defaults, rules_of(rules))
        if precision and precision < 1 < rules.seats:
            raise UsageError(f"--precision must be at least 1 Elo, not {precision:g}.")
        origin_spec = None if anchor is None else parse_player(registry, anchor, game, defaults, rules_of(rules))
        specs += [origin_spec] if origin_spec else []
        arena = stack.enter_context(closing(Arena(registry, rules, devices, seed)))
        registry.sources.remember(registry.sources.locate(name, game))
        ids, fallback = arena.pool.enter(specs), arena.anchors[1:2]
        focus = [id_ for id_ in dict.fromkeys(ids) if id_ != arena.anchors[0]] or fallback
        origin, rounds = ids[-1] if origin_spec else None, list[int]()

        def count(new: int) -> None:
            rounds.append(new)
            on_round(new)

        def left_for_rungs() -> int:
            return UNLIMITED if games is None else games - _BEFORE_RUNGS - sum(rounds)

        limits, climber = Limits(on_round=count), Climber(arena, Limits(affordable=left_for_rungs, on_round=count))
        trained = [spec for spec in specs if isinstance(spec, CheckpointSpec)]
        trained.sort(key=lambda spec: (spec.checkpoint.cost.seconds, spec.sims))
        latest = {each.id for each in _newest(trained)}
        for spec in (newest := [spec for spec in trained if spec.checkpoint.id in latest]):
            climber.approach(spec)
        has_climbed = True
        while has_climbed:
            is_default, partners = games is precision is None, enter_partners(arena, specs, defaults.sims)
            for spec in (spec for spec in newest if is_default and not spec.is_slow):
                play_doubling(arena, spec, limits)
            for players, goal in _default_stages(arena, focus) if is_default else [(focus, Goal(precision=precision))]:
                play_rounds(arena, players, goal, partners, games and games - sum(rounds), limits, origin)
            before = sum(rounds), len(arena.rungs)
            for spec in trained:
                climber.climb(spec)
            has_climbed = before != (sum(rounds), len(arena.rungs))
    rating_list, ratings = arena.rating_list, Ratings(registry, arena.rating_list.id)
    ratings = (origin_spec and relative_to(registry, ratings, origin_spec)) or ratings
    names, by_number = registry.results.player_names(rating_list.id, defaults.sims), list(rating_list.index)
    met = rating_list.points(focus, arena.rungs)[0].sum(axis=0)
    shown = [*ids, *arena.anchors, *itertools.compress(arena.rungs, met)]
    named = arena.pool.specs | dict(zip(ids, specs, strict=True))  # a partner of the same identity has another name
    rows = {id_: named[id_].standing(ratings, name) for id_ in shown}
    unsettled = [
        names[id_] for id_ in focus if id_ not in arena.rungs and Goal(1, precision).needs_games(rows[id_].rating, True)
    ]
    cycles = [tuple(names[by_number[n]] for n in cycle) for cycle in find_cycles(rating_list.games, len(by_number))]
    standings = sorted(rows.values(), key=Standing.strength, reverse=True)
    return Tournament(standings, sum(rounds), unsettled, cycles, arena.capped_games, arena.sample_games)


def _default_stages(arena: Arena, focus: Sequence[int]) -> list[tuple[Sequence[int], Goal]]:
    """The players and goal of each stage. A slow player gets only DEFAULT_GAMES, even on a ladder."""
    specs = [arena.pool.specs[id_] for id_ in focus]
    networks = arena.pool.enter([CheckpointSpec(each, sims=0) for each in _newest(specs)])
    if not arena.ladder:
        return [(arena.anchors[1:], Goal(_FEW_GAMES)), (focus, Goal(DEFAULT_GAMES)), (networks, Goal(_FEW_GAMES))]
    quick = [id_ for id_, spec in zip(focus, specs, strict=True) if not spec.is_slow]
    anchors = (
        [] if arena.has_calibrated_ladder else [(arena.anchors[1:], Goal(_FEW_GAMES))]
    )  # there, they are landmarks
    closely = [*dict.fromkeys([*quick, *networks])], Goal(DEFAULT_GAMES, QUOTABLE)
    return [closely, (focus, Goal(DEFAULT_GAMES)), *anchors]


def _newest(specs: Sequence[PlayerSpec]) -> list[Checkpoint]:
    """The newest checkpoint of each run in `specs`."""
    checkpoints = [spec.checkpoint for spec in specs if isinstance(spec, CheckpointSpec)]
    newest = {each.run.id: each for each in sorted(checkpoints, key=lambda each: each.cost.iteration)}
    return list(newest.values())
