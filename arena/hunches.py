"""What to expect of games not yet played. These beliefs steer the schedule, and enter no rating."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from zero.arena.league import League
from zero.arena.ratings import Link
from zero.arena.schedule import Planner, forecast

_USUAL_STEP, _USUAL_RUNG, _DOUBT = 150, 250, 250  # Elo
_TELLING_GAMES = 64  # those of the top rung against its strongest opponents


def planner_for(league: League, aimed_at: Sequence[int], among_themselves: float) -> Planner:
    guess = forecast(league.games, len(league.index), league.index[league.anchors[0]], _links(league))
    focus = [league.index[id_] for id_ in aimed_at]
    return Planner(guess, focus, among_themselves, _widest_gaps(league, guess.elo))


def _links(league: League) -> list[Link]:
    """Rungs climb, a run starts near the top one and climbs on, and the same weights gain from less fading and more
    search."""
    same_weights: dict[int, list[int]] = {}  # weakest first
    for id_, each in sorted(league.entrants.items(), key=lambda item: (item[1].name is None, item[1].sims or 0)):
        if each.checkpoint_id:
            same_weights.setdefault(each.checkpoint_id, []).append(league.index[id_])
    rungs = [league.index[id_] for id_ in league.anchors]
    stones = [each.name is not None for each in league.entrants.values()]
    firsts = {link.a for link in league.links} - {link.b for link in league.links}
    firsts |= {group[0] for group in same_weights.values() if stones[group[0]]}
    return [
        *(Link(rungs[-1], first) for first in firsts),
        *(Link(link.a, link.b, _DOUBT, _USUAL_STEP) for link in league.links),
        *(Link(a, b, _DOUBT, _USUAL_RUNG) for a, b in itertools.pairwise(rungs)),
        *(Link(a, b, _DOUBT, _USUAL_RUNG) for group in same_weights.values() for a, b in itertools.pairwise(group)),
    ]


def _widest_gaps(league: League, elo: np.ndarray) -> np.ndarray:
    """Wins over a run's own past overstate its lead on outsiders, and a schedule that trusted them would never find
    out. So a rated player is expected to beat the top rung no more often than that rung's strongest opponents did."""
    top, games = league.index[league.anchors[-1]], league.games
    first = games.first == top
    met = np.flatnonzero(first != (games.second == top))
    met = met[np.argsort(elo[np.where(first, games.second, games.first)[met]])[-_TELLING_GAMES:]]
    taken = np.where(first, games.score, 1 - games.score)[met].sum()
    above = (elo > elo[top]) & np.array([rating.elo is not None for rating in league.ratings.values()])
    widest = np.full((len(elo), len(elo)), np.inf)
    if taken or len(met) < _TELLING_GAMES:
        widest[top, above] = widest[above, top] = abs(logit((taken + 0.5) / (len(met) + 1)))
    return widest
