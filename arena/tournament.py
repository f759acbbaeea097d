"""`zero arena`: rate a pool of agents."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from zero import usercode
from zero.agents.players import check_sims
from zero.arena.cycles import find_cycles
from zero.arena.engines import USUAL_TIMEOUT
from zero.arena.league import League
from zero.arena.loading import open_game
from zero.arena.rounds import Goal, play_rounds
from zero.devices import Platform, use_devices
from zero.errors import UsageError
from zero.games.catalog import canonical_name
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Agent
from zero.registry.selectors import find_pool
from zero.registry.standings import Ratings, Standing

USUAL_GAMES = 64  # for each player, when no other goal is given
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
    pools: Sequence[str],
    *,
    games: int | None = None,
    precision: float | None = None,
    sims: int = RATED_SIMS,
    platform: Platform | None = None,
    seed: int | None = None,
    engine_timeout: float = USUAL_TIMEOUT,
    on_round: Callable[[int], None] = lambda games: None,
) -> Tournament:
    """Play until every interval in the pool is within `precision` Elo, or `games` new games are spent.

    With neither, until each agent has USUAL_GAMES stored games. Stored games always count.
    """
    check_sims(sims)
    if games is not None and games < 0:
        raise UsageError(f"--games must be 0 or more, not {games}.")
    if precision is not None and not precision > 0:
        raise UsageError(f"--precision must be more than 0, not {precision:g}.")
    agents, name, devices = find_pool(registry, pools, game), canonical_name(game), use_devices(platform)
    rules = open_game(registry, name, game)
    if precision and precision < 1 < rules.seats:
        raise UsageError(f"--precision must be at least 1 Elo, not {precision:g}.")
    with closing(League(registry, rules, devices, seed, engine_timeout)) as league:
        registry.sources.remember(registry.sources.locate(name, game))
        focus = [id_ for id_ in league.enter(agents, sims) if id_ != league.anchors[0]] or league.anchors[1:2]
        stages = [(focus, Goal(precision=precision))]
        if games is None and precision is None:
            trained = sorted(
                (agent.checkpoint for agent in agents if agent.checkpoint), key=lambda each: each.cost.iteration
            )
            newest = {each.run.id: Agent(each.name, each) for each in trained}
            alone = league.enter(list(newest.values()), sims=0)
            stages = [(league.anchors[1:], Goal(_FEW_GAMES)), (focus, Goal(USUAL_GAMES)), (alone, Goal(_FEW_GAMES))]
        played = 0
        for players, goal in stages:
            played += play_rounds(league, players, sims, goal, games, on_round=on_round)

    names = registry.results.player_names(league.pool_id)
    unsettled = [names[id_] for id_ in focus if Goal(1, precision).wants(league.ratings[id_], patient=True)]
    ids = list(league.index)
    cycles = [tuple(names[ids[number]] for number in cycle) for cycle in find_cycles(league.games, len(ids))]
    ratings = Ratings(registry, league.pool_id)
    shown = (*agents, *(Agent(names[id_]) for id_ in league.anchors))
    rows = {agent.name: ratings.standing(agent, league.game.name, sims) for agent in shown}
    standings = sorted(rows.values(), key=Standing.strength, reverse=True)
    return Tournament(standings, played, league.first_move, unsettled, cycles, league.capped_games, league.sample_games)
