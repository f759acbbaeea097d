"""`zero arena`: rate a pool of agents."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from zero.arena.arena import Arena
from zero.arena.rating.cycles import find_cycles
from zero.arena.rating.ladder import ladder
from zero.arena.schedule.partners import enter_partners
from zero.arena.schedule.rounds import Goal, play_rounds
from zero.errors import UsageError
from zero.games.catalog import canonical_name
from zero.players.loading import open_game
from zero.players.parse import parse_pool
from zero.players.spec import DEFAULTS, CheckpointSpec, PlayerDefaults, PlayerSpec
from zero.registry import Registry
from zero.registry.standings import Ratings, Standing
from zero.runtime import usercode
from zero.runtime.devices import Platform, use_devices

DEFAULT_GAMES = 64  # for each player, when no other goal is given
_FEW_GAMES = 16  # for each anchor, and for the newest network of each run without search


class Tournament(NamedTuple):
    standings: list[Standing]  # the pool and the anchors, strongest first
    new_games: int
    first_move: float  # what moving first is worth, in Elo
    unsettled: list[str]  # those left without a rating, or short of the precision asked for
    cycles: list[tuple[str, ...]]  # each beats the next, and the last beats the first
    capped_games: int  # of the new ones
    sample_games: int  # games come in sets of so many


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
) -> Tournament:
    """Play until every interval in the pool is within `precision` Elo, or `games` new games are spent.

    With neither, until each player has DEFAULT_GAMES stored games. Stored games always count.
    """
    if games is not None and games < 0:
        raise UsageError(f"--games must be 0 or more, not {games}.")
    if precision is not None and not precision > 0:
        raise UsageError(f"--precision must be more than 0, not {precision:g}.")
    specs, name, devices = parse_pool(registry, selectors, game, defaults), canonical_name(game), use_devices(platform)
    rules = open_game(registry, name, game)
    if precision and precision < 1 < rules.seats:
        raise UsageError(f"--precision must be at least 1 Elo, not {precision:g}.")
    with closing(Arena(registry, rules, devices, seed)) as arena:
        registry.sources.remember(registry.sources.locate(name, game))
        focus = [id_ for id_ in arena.pool.enter(specs) if id_ != arena.anchors[0]] or arena.anchors[1:2]
        stages = [(focus, Goal(precision=precision))]
        if games is None and precision is None:
            networks = arena.pool.enter(_newest_networks(specs))
            stages = [(arena.anchors[1:], Goal(_FEW_GAMES)), (focus, Goal(DEFAULT_GAMES)), (networks, Goal(_FEW_GAMES))]
        partners = enter_partners(arena, specs, defaults.sims)
        played = sum(play_rounds(arena, players, goal, partners, games, on_round=on_round) for players, goal in stages)
    rating_list = arena.rating_list
    names, ids = registry.results.player_names(rating_list.id, defaults.sims), list(rating_list.index)
    unsettled = [names[id_] for id_ in focus if Goal(1, precision).needs_games(rating_list.ratings[id_], patient=True)]
    cycles = [tuple(names[ids[number]] for number in cycle) for cycle in find_cycles(rating_list.games, len(ids))]
    ratings = Ratings(registry, rating_list.id)
    rows = {spec.identity: spec.standing(ratings, name) for spec in (*specs, *ladder(rules))}
    standings = sorted(rows.values(), key=Standing.strength, reverse=True)
    return Tournament(
        standings, played, rating_list.first_move, unsettled, cycles, arena.capped_games, arena.sample_games
    )


def _newest_networks(specs: Sequence[PlayerSpec]) -> list[CheckpointSpec]:
    """Of each run among them, without search."""
    checkpoints = [spec.checkpoint for spec in specs if isinstance(spec, CheckpointSpec)]
    newest = {each.run.id: each for each in sorted(checkpoints, key=lambda each: each.cost.iteration)}
    return [CheckpointSpec(each, sims=0) for each in newest.values()]
