"""What to expect of games not yet played. These priors steer the schedule, and enter no rating."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from zero.arena.rating.fit import Link
from zero.arena.rating.rating_list import RatingList
from zero.arena.schedule.planner import Planner, rough_estimate

_CHECKPOINT_STEP, _ANCHOR_STEP, _DEVIATION = 150, 250, 250  # Elo
_TELLING_GAMES = 64  # those of the top anchor against its strongest opponents


def planner_for(
    rating_list: RatingList, anchors: Sequence[int], origin: int, focus: Sequence[int], among_themselves: float
) -> Planner:
    index = rating_list.index
    numbers = [index[id_] for id_ in anchors]
    guess = rough_estimate(rating_list.games, len(index), index[origin], _links(rating_list, numbers))
    widest = _widest_gaps(rating_list, numbers[-1], guess.elo)
    return Planner(guess, [index[id_] for id_ in focus], among_themselves, widest)


def _links(rating_list: RatingList, anchors: Sequence[int]) -> list[Link]:
    """Each anchor is above the last, a run starts near the top one and climbs on, and the same weights gain from less
    fading and more search."""
    same_weights: dict[int, list[int]] = {}  # weakest first
    ranks = {id_: (not each.is_weakened, each.is_timed, each.sims or 0) for id_, each in rating_list.players.items()}
    for id_, each in sorted(rating_list.players.items(), key=lambda item: ranks[item[0]]):
        if each.checkpoint_id:
            same_weights.setdefault(each.checkpoint_id, []).append(rating_list.index[id_])
    is_weakened, steps = [each.is_weakened for each in rating_list.players.values()], rating_list.links
    firsts = {link.a for link in steps} - {link.b for link in steps}
    firsts |= {group[0] for group in same_weights.values() if is_weakened[group[0]]}
    return [
        *(Link(anchors[-1], first) for first in firsts),
        *(Link(link.a, link.b, _DEVIATION, _CHECKPOINT_STEP) for link in steps),
        *(
            Link(a, b, _DEVIATION, _ANCHOR_STEP)
            for group in (anchors, *same_weights.values())
            for a, b in itertools.pairwise(group)
        ),
    ]


def _widest_gaps(rating_list: RatingList, top: int, elo: np.ndarray) -> np.ndarray:
    """Wins over a run's own past overstate its lead on outsiders, and a schedule that trusted them would never find
    out. So a rated player is expected to beat the top anchor no more often than its strongest opponents did."""
    games = rating_list.games
    first = games.first == top
    met = np.flatnonzero(first != (games.second == top))
    met = met[np.argsort(elo[np.where(first, games.second, games.first)[met]])[-_TELLING_GAMES:]]
    taken = np.where(first, games.score, 1 - games.score)[met].sum()
    above = (elo > elo[top]) & np.array([rating.value is not None for rating in rating_list.ratings.values()])
    widest = np.full((len(elo), len(elo)), np.inf)
    if taken or len(met) < _TELLING_GAMES:
        widest[top, above] = widest[above, top] = abs(logit((taken + 0.5) / (len(met) + 1)))
    return widest
