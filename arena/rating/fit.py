"""The rating fit: Bradley-Terry on all games at once, with one first-move term. docs/ratings.md gives the reasons."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.special import expit, log_expit, logit

from zero.arena.rating.stakes import stake_of
from zero.registry.records import Outcome, Rating

ELO = 400 / np.log(10)  # Elo points in one unit of log-odds
Z95 = 1.959964
STEP_ELO = 400  # the prior's deviation between consecutive checkpoints, and on the first-move term
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing spreads small numbers over 64 bits
_NO_RUNGS: Mapping[int, float] = MappingProxyType({})


class Games(NamedTuple):
    """An entry for each game, or with more seats for each pair of different players. Players are numbered from 0."""

    first: np.ndarray  # the player in the earlier seat
    second: np.ndarray
    score: np.ndarray  # of the first: 1, 0.5 or 0; or with a stake, anything between
    sample: np.ndarray  # games of one pairing that share this are not independent
    entries_a_game: int = 1
    stake: float | None = None  # see `stake_of`

    @staticmethod
    def of(outcomes: Sequence[Outcome], index: dict[int, int], stake: float | None = None) -> "Games":
        """`index` renumbers the player ids. `stake` defaults to the stake of these outcomes."""
        counts, seats = [len(each.samples) for each in outcomes], len(outcomes[0].players) if outcomes else 2
        players = np.array([index[id_] for each in outcomes for id_ in each.players], int).reshape(-1, seats)
        returns = np.array([value for each in outcomes for value in each.returns], float).reshape(-1, seats)
        samples = np.fromiter(itertools.chain.from_iterable(each.samples for each in outcomes), np.int64)
        earlier, later = np.triu_indices(seats, 1)
        gaps, stake = returns[:, earlier] - returns[:, later], stake or stake_of(returns)
        leads = np.sign(gaps) if stake is None else (gaps / stake).clip(-1, 1)  # a gap can exceed a ladder's stake
        scores = (1 + leads) / 2
        first, second, score = (x.repeat(counts, 0).ravel() for x in (players[:, earlier], players[:, later], scores))
        kept = first != second
        samples = samples.repeat(len(earlier))
        return Games(first[kept], second[kept], score[kept], samples[kept], max(1, seats - 1), stake)

    def cross_table(self, players: int) -> tuple[np.ndarray, np.ndarray]:
        """[players, players] twice: the games between two players, and the first one's points."""
        points = np.zeros((players, players))
        np.add.at(points, (self.first, self.second), self.score)
        np.add.at(points, (self.second, self.first), 1 - self.score)
        return np.round((points + points.T) / self.entries_a_game), points / self.entries_a_game

    def between(self, a: int, b: int) -> np.ndarray:
        """A mask of one pairing's games."""
        return ((self.first == a) & (self.second == b)) | ((self.first == b) & (self.second == a))


class Link(NamedTuple):
    """A prior belief about how far `b` is above `a`."""

    a: int
    b: int
    deviation: float = STEP_ELO
    lead: float = 0.0  # always 0 in a reported rating


class Estimate(NamedTuple):
    elo: np.ndarray  # [players], the anchor at 0
    covariance: np.ndarray  # [players, players]
    first_move: float

    def margins_from(self, origin: int) -> np.ndarray:
        """The half-width of the 95% interval of each player's distance from `origin`."""
        own = self.covariance.diagonal()
        return Z95 * np.sqrt((own + own[origin] - 2 * self.covariance[origin]).clip(min=0))


class Fit(NamedTuple):
    ratings: list[Rating]
    first_move: float  # the first-move advantage in Elo after random openings, not from the game's true start


@dataclass(frozen=True)
class Evidence:
    """Games with repeats merged: a row for each sample and seating, with the weight of one game."""

    first: np.ndarray
    second: np.ndarray
    score: np.ndarray
    sample: np.ndarray  # numbered from 0
    weight: np.ndarray
    spread: float = 1.0  # the variance of a decided game's score, where a whole win or loss has 1

    @staticmethod
    def of(games: Games) -> "Evidence":
        first, second, score, sample = (np.asarray(column)[games.first != games.second] for column in games[:4])
        # Matches with the same seed draw the same sample numbers, so a number counts only within its pairing.
        size = max(first.max(initial=0), second.max(initial=0)) + 1
        pairing = np.minimum(first, second) * size + np.maximum(first, second)
        hashes = sample.astype(np.uint64) + pairing.astype(np.uint64) * _HASH_MULTIPLIER
        _, sample = np.unique(hashes, return_inverse=True)
        _, one, row = distinct(2 * sample + (first < second))
        spread = (np.square(2 * score - 1).sum() + 1) / ((score != 0.5).sum() + 1)
        score = np.bincount(row, score) / np.bincount(row)
        return Evidence(first[one], second[one], score, sample[one], np.ones(len(one)), spread)

    def points_taken(self, players: int, known: Sequence[tuple[int, int]] = ()) -> csr_array:
        """A graph with an edge from each player to every player that it has beaten or drawn with.

        The pairs in `known` count as drawn, since their distance is known without games.
        """
        a, b = np.array(known, int).reshape(-1, 2).T
        takers = np.concatenate([self.first[self.score > 0], self.second[self.score < 1], a, b])
        givers = np.concatenate([self.second[self.score > 0], self.first[self.score < 1], b, a])
        return coo_array((np.ones(len(takers)), (takers, givers)), shape=(players, players)).tocsr()

    def among(self, members: np.ndarray) -> "Evidence":
        """The rows between `members` (a mask of players), who are numbered anew."""
        kept, number = members[self.first] & members[self.second], np.cumsum(members) - 1
        first, second = number[self.first[kept]], number[self.second[kept]]
        return Evidence(first, second, self.score[kept], self.sample[kept], self.weight[kept], self.spread)


def fit(
    games: Games,
    players: int,
    anchor: int,
    links: Sequence[Link] = (),
    prior: bool = True,
    rungs: Mapping[int, float] = _NO_RUNGS,
    origin: int | None = None,
) -> Fit:
    """Ratings with 95% intervals. `links` shape ratings but never connect a player; `prior=False` drops all priors.

    The anchor is fixed at 0, and `rungs` at their ratings. Another player gets a number only if chains of points taken
    lead both to and from a fixed one. With one direction it has swept or been swept, and gets a bound.
    Given an `origin`, ratings and intervals are distances from that player.
    """
    evidence, origin = Evidence.of(games), anchor if origin is None else origin
    took = evidence.points_taken(players, known=[(anchor, rung) for rung in rungs])
    group = groups(took)
    if group[origin] != group[anchor]:  # no games connect them, so fit from the origin alone
        return fit(games, players, origin, links, prior)
    reached = (breadth_first_order(graph, anchor, return_predecessors=False) for graph in (took.T, took))
    above, below = (np.isin(np.arange(players), each) for each in reached)
    links = [link for link in links if prior and group[link.a] == group[link.b]]

    def interval(rows: Evidence, members: np.ndarray, robust: bool) -> tuple[np.ndarray, float]:
        number = np.cumsum(members) - 1
        inside = [Link(number[a], number[b], *rest) for a, b, *rest in links if members[a]]
        fixed = {number[rung]: elo for rung, elo in rungs.items()}
        found = estimate(rows.among(members), int(members.sum()), number[anchor], inside, prior, robust, fixed)
        elo, margin = found.elo - found.elo[number[origin]], found.margins_from(number[origin])
        table = np.full((players, 3), np.nan)
        table[members] = np.stack([elo, elo - margin, elo + margin], axis=1)
        return table, found.first_move

    table, first_move = interval(evidence, above & below, robust=True)
    if (above != below).any():
        bounds, _ = interval(_with_pseudo_games(evidence, group), above | below, robust=False)
        table[above & ~below, 1] = bounds[above & ~below, 1]
        table[below & ~above, 2] = bounds[below & ~above, 2]
    entries = np.concatenate([games.first, games.second])[np.tile(games.first != games.second, 2)]
    counts = np.bincount(entries, None, players) // games.entries_a_game
    rows = np.where(np.isnan(table), None, table).tolist()  # type: ignore[call-overload]
    ratings = [Rating(elo, low, high, n) for (elo, low, high), n in zip(rows, counts.tolist(), strict=True)]
    return Fit(ratings, first_move)


def groups(points_taken: csr_array) -> np.ndarray:
    """A label for each player. Games fix the distance between two players only if their labels are equal."""
    return connected_components(points_taken, connection="strong")[1]


def estimate(
    evidence: Evidence,
    players: int,
    anchor: int,
    links: Sequence[Link],
    prior: bool = True,
    robust: bool = False,
    rungs: Mapping[int, float] = _NO_RUNGS,
) -> Estimate:
    """The most probable ratings, by Newton's method. Games and links together must pin every player down."""
    seatings, _, seating = distinct(evidence.first * players + evidence.second)
    first, second = np.divmod(seatings, players)
    played = np.bincount(seating, evidence.weight)
    scored = np.bincount(seating, evidence.weight * evidence.score)
    # The parameters are the ratings, then the first-move term. A row of `design` gives one seating's log-odds.
    design = _differences(first, second, players, first_move=1.0)
    a, b, deviation, lead = np.array(links, float).reshape(-1, 4).T
    tied = _differences(b.astype(int), a.astype(int), players, first_move=0.0)
    belief, pull = _gram(tied, (ELO / deviation) ** 2), tied.T @ (lead * ELO / deviation**2)
    belief[-1, -1] = (ELO / STEP_ELO) ** 2 if prior else 1e-9
    is_free = ~np.isin(np.arange(players + 1), [anchor, *rungs])
    free = np.ix_(is_free, is_free)

    def loss(x: np.ndarray) -> float:
        odds = design @ x
        return x @ (belief @ x / 2 - pull) - scored @ log_expit(odds) - (played - scored) @ log_expit(-odds)

    # Far from the answer the likelihood is flat, so start from least squares on each seating's own log-odds.
    x, step = np.zeros((2, players + 1))
    x[list(rungs)] = np.array(list(rungs.values())) / ELO
    gradient = design.T @ (played * (logit((scored + 0.5) / (played + 1)) - design @ x)) - belief @ x + pull
    x[is_free] = cho_solve(cho_factor((_gram(design, played) + belief)[free]), gradient[is_free])
    for _ in range(100):
        expected = expit(design @ x)
        information = played * expected * (1 - expected)
        factor = cho_factor((_gram(design, information) + belief)[free])
        gradient = design.T @ (scored - played * expected) - belief @ x + pull
        step[is_free] = cho_solve(factor, gradient[is_free])
        if np.abs(step).max() < 1e-7:
            break
        worst = loss(x) + 1e-9 * (1 + played.sum())  # rounding must not look like a step too far
        while loss(x + step) > worst:
            step /= 2
        x += step

    covariance = np.zeros_like(belief)
    covariance[free] = cho_solve(factor, np.eye(is_free.sum()))
    if robust and len(seatings):
        dispersion = _dispersion(evidence, expected[seating], covariance)[first, second]
        covariance = covariance @ (_gram(design, information * dispersion) + belief) @ covariance
    return Estimate(ELO * x[:-1], ELO**2 * covariance[:-1, :-1], float(ELO * x[-1]))


def _dispersion(evidence: Evidence, expected: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """[players, players]: each pairing's overdispersion, its observed variance over that of independent games.

    Draws and openings that cancel make it less than 1. A few samples say little about their variance, so each
    pairing shrinks toward the pooled value. That has a floor, so that all draws still give an interval some width.
    """
    size = len(covariance)
    low, high = np.minimum(evidence.first, evidence.second), np.maximum(evidence.first, evidence.second)
    pairings, _, pairing = distinct(low * size + high)
    low, high = np.divmod(pairings, size)
    _, one, sample = distinct(evidence.sample)
    residual = np.bincount(sample, np.sign(evidence.second - evidence.first) * (evidence.score - expected))

    samples, seen = np.bincount(pairing[one]), np.bincount(pairing[one], residual**2)
    model = np.bincount(pairing, expected * (1 - expected)) + 1e-12
    # The fit has absorbed part of each pairing's noise: up to one sample's worth.
    absorbed = model * (covariance[low, low] + covariance[high, high] - 2 * covariance[low, high])
    left = model * (1 - absorbed.clip(max=1) / samples)
    pooled = max(0.2 * evidence.spread, (seen.sum() + evidence.spread) / (left.sum() + 1))
    dispersion = np.zeros((size, size))
    dispersion[low, high] = (seen + 4 * pooled) / (left + 4)
    return dispersion + dispersion.T


def _with_pseudo_games(evidence: Evidence, group: np.ndarray) -> Evidence:
    """One more win and one more loss in each sweep between two groups, which makes every rating finite.

    For n wins in n, the lower limit is then close to log(n / 7), safely below the exact one of log(n / 3.7).
    """
    a, b = group[evidence.first].astype(np.int64), group[evidence.second].astype(np.int64)
    _, sweep = np.unique(np.minimum(a, b) * len(group) + np.maximum(a, b), return_inverse=True)
    extra = np.where(a == b, 0, 2 / np.bincount(sweep)[sweep])
    return replace(evidence, score=(evidence.score + extra / 2) / (1 + extra), weight=1 + extra)


def distinct(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`np.unique` with an index and an inverse. Small whole numbers need no sorting, which would take most of a fit."""
    where = np.full(codes.max(initial=-1) + 1, -1)
    where[codes] = np.arange(len(codes))
    values = np.flatnonzero(where >= 0)
    return values, where[values], (np.cumsum(where >= 0) - 1)[codes]


def _differences(plus: np.ndarray, minus: np.ndarray, players: int, first_move: float) -> csr_array:
    rows = np.tile(np.arange(len(plus)), 3)
    columns = np.concatenate([plus, minus, np.full(len(plus), players)])
    values = np.repeat([1.0, -1.0, first_move], len(plus))
    return coo_array((values, (rows, columns)), shape=(len(plus), players + 1)).tocsr()


def _gram(design: csr_array, weights: np.ndarray) -> np.ndarray:
    return (design.T @ design.multiply(weights[:, None])).toarray()
