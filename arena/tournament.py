"""`zero arena`: rate a pool of agents."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from zero.agents.players import check_sims
from zero.arena.league import League
from zero.arena.rounds import Goal, play_rounds
from zero.devices import Platform, use_devices
from zero.errors import UsageError
from zero.games.catalog import make_game
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Agent
from zero.registry.selectors import find_pool
from zero.registry.standings import Ratings, Standing

USUAL_GAMES = 64  # for each player, when no other goal is given
_ANCHOR_GAMES = 16


class Tournament(NamedTuple):
    standings: list[Standing]  # the pool and the anchors, strongest first
    new_games: int
    first_move: float  # what moving first is worth, in Elo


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
    on_round: Callable[[int], None] = lambda played: None,
) -> Tournament:
    """Play until every interval in the pool is within `precision` Elo, or `games` new games are spent.

    With neither, until each agent has USUAL_GAMES stored games. Stored games always count.
    """
    check_sims(sims)
    if games is not None and games < 0:
        raise UsageError(f"--games must be 0 or more, not {games}.")
    if precision is not None and not precision >= 1:
        raise UsageError(f"--precision must be at least 1 Elo, not {precision:g}.")
    agents = find_pool(registry, pools, game)
    devices = use_devices(platform)
    league = League(registry, make_game(game), devices, seed)
    focus = [id_ for id_ in league.enter(agents, sims) if id_ != league.anchors[0]] or league.anchors[1:2]
    goal = Goal(USUAL_GAMES if games is None and precision is None else None, precision)
    played = play_rounds(league, league.anchors[1:], sims, Goal(_ANCHOR_GAMES)) if goal.games else 0
    played += play_rounds(league, focus, sims, goal, games, on_round=on_round)

    anchors = [Agent(league.entrants[id_].name or "") for id_ in league.anchors]
    ratings = Ratings(registry, league.pool_id)
    rows = {agent.name: ratings.standing(agent, league.game.name, sims) for agent in (*agents, *anchors)}
    return Tournament(sorted(rows.values(), key=Standing.strength, reverse=True), played, league.first_move)
