"""Which seat a game favours, whether that holds as play improves, and which of several games is fairest."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from zero.arena.rating.fit import Z95
from zero.arena.rating.mean_return import mean_of
from zero.games.traits import Traits
from zero.registry.records import Rating
from zero.storage.studies import Balance, Level
from zero.studies.balance.games import Played

_FAIR = 0.2  # an edge; in a game of wins and losses, a score of 60%
_STEADY = 0.25  # two levels agree if their edges are surely this close
_ALWAYS, _NEARLY_ALWAYS, _MOSTLY = 0.97, 0.9, 0.8  # shares of games
_FEWEST_DISTINCT = 8  # games
_LEAST_CHANGE = 0.1  # of an edge between levels, that matters
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"


class Edges(NamedTuple):
    """Each seat's lead on the mean of the seats, as a share of what a typical decided game pays."""

    means: np.ndarray  # [seats]
    margins: np.ndarray  # [seats], which hold together
    results: Counter[int | None]  # by winner

    @staticmethod
    def of(played: Sequence[Played]) -> "Edges":
        returns = np.array([each.returns for each in played])
        halves, seats = np.ptp(returns, axis=1) / 2, returns.shape[1]
        typical = math.sqrt(np.square(halves).sum() / np.count_nonzero(halves)) if halves.any() else 1.0
        leads = (returns - returns.mean(axis=1, keepdims=True)) / typical
        margins = np.array([mean_of(each, each.mean() + 1).margin for each in leads.T])
        together = 1 if seats == 2 else -ndtri(0.025 / seats) / Z95  # two seats' leads are one number
        return Edges(leads.mean(axis=0), margins * together, Counter(each.winner for each in played))

    @property
    def leader(self) -> int:
        return int(self.means.argmax())

    @property
    def favours(self) -> int | None:
        return self.leader if self.means[self.leader] > self.margins[self.leader] else None

    def share(self, winner: int | None) -> float:
        return self.results[winner] / self.results.total()


def seat_names(game: Traits) -> list[str]:
    colours = (" (Black)", " (White)") if game.go_komi is not None else [""] * game.seats
    return [f"the {ordinal} seat{colour}" for ordinal, colour in zip(_ORDINALS.split(), colours, strict=False)]


def verdict_on(
    names: Sequence[str], top: Level, edges: Sequence[Edges], against_random: Rating, distinct_games: int
) -> tuple[str, bool | None]:
    """The verdict, and whether it is settled. `edges` are those of each level, from random play to `top`."""
    if (against_random.low or 0) <= 0.5:
        settled, why = None, "The agent is not clearly stronger than random play, so it says little about good play."
    elif distinct_games < _FEWEST_DISTINCT:
        settled, why = None, f"Those games repeat each other, with {distinct_games} distinct, so that says little."
    else:
        settled, why = _trend(names, edges)
    return f"{_finding(names, top, edges[-1])} {why}", settled


def _finding(names: Sequence[str], top: Level, edges: Edges) -> str:
    if top.draw_share >= _NEARLY_ALWAYS:
        return f"It is a draw: {top.draw_share:.0%} of the games end so."
    if (seat := edges.favours) is not None:
        own, others = top.seats[seat], [each for n, each in enumerate(top.seats) if n != seat]
        rival = max(others, key=lambda each: each.mean_return)
        figures = f"wins {own.win_share:.0%} of the games against {rival.win_share:.0%}"
        if abs((own.win_share - rival.win_share) - (own.mean_return - rival.mean_return) / 2) > 0.01:
            figures = f"has a mean return of {own.mean_return:+.2f} against {rival.mean_return:+.2f}"
        slightly = " slightly" * bool(edges.means[seat] < _FAIR)
        return f"It{slightly} favours {names[seat]}, which {figures}{' for the next' * (len(others) > 1)}."
    if (np.abs(edges.means) + edges.margins).max() < _FAIR:
        return "It is fair: no seat has a clear edge, and a large one is ruled out."
    return f"No seat has a clear edge, but {top.games:,} games cannot rule one out."


def _trend(names: Sequence[str], levels: Sequence[Edges]) -> tuple[bool | None, str]:
    agents = levels[1:]
    top, seat = agents[-1], agents[-1].leader
    if len(agents) < 2:
        return None, "With one level of play, nothing shows whether that would hold for a stronger one."
    usual, before = top.results.most_common(1)[0][0], agents[-2]
    if top.share(usual) >= _ALWAYS and before.share(usual) >= _MOSTLY:
        return True, "The two strongest levels of play agree on that."
    others = [each.favours for each in levels[:-1] if each.favours not in (None, top.favours)]
    if top.favours is not None and others and (other := others[-1]) is not None:
        whose = "random" if all(each.favours != other for each in agents) else "weaker"
        return False, f"That is unsettled: {whose} play favours {names[other]}, and stronger play may flip it again."
    for earlier in agents[-2:-4:-1]:  # a steady rise can show over two steps, where one is too short
        change, last = top.means[seat] - earlier.means[seat], top.means[seat] - before.means[seat]
        if (
            abs(change) > max(_LEAST_CHANGE, math.hypot(top.margins[seat], earlier.margins[seat]))
            and last / change > 1 / 3
        ):
            is_growing = abs(top.means[seat]) > abs(earlier.means[seat])
            return (
                False,
                f"That is unsettled: the edge is still {'growing' if is_growing else 'shrinking'} as play improves.",
            )
    if math.hypot(top.margins[seat], before.margins[seat]) > _STEADY:
        return None, "There were too few games to tell whether that holds as play improves."
    return True, "The two strongest levels of play agree on that."


def fairest_of(balances: Sequence[Balance]) -> tuple[Balance | None, str]:
    """The fairest game, unless the games cannot tell it from the next, and a sentence on that."""
    best, second, *_ = sorted(balances, key=lambda each: each.edge)
    both, edges = f"{best.game} and {second.game}", f"{_edge_text(best)} and {_edge_text(second)}"
    if second.edge - best.edge <= math.hypot(best.edge_margin, second.edge_margin):
        how = "unfair" if best.edge - best.edge_margin > _FAIR else "fair"
        return None, f"{both} are about equally {how}, with edges of {edges}{_caveat(best, second)}."
    still = ", though not fair" * (best.edge - best.edge_margin > _FAIR)
    against = f"its edge is {_edge_text(best)}, against {_edge_text(second)} for {second.game}"
    return best, f"{best.game} is fairest{still}: {against}{_caveat(best, second)}."


def _edge_text(balance: Balance) -> str:
    return f"{balance.edge:.2f} ±{balance.edge_margin:.2f}"


def _caveat(*balances: Balance) -> str:
    return ", but stronger play may change that" * (not all(each.settled for each in balances))
