"""`zero match`: one pairing, with a verdict."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np
from msgspec import Struct

from zero.agents.players import batch_size, check_sims
from zero.arena.engines import USUAL_TIMEOUT
from zero.arena.league import League, Pairing
from zero.arena.ratings import Games, fit
from zero.arena.sequential import Outcome, decide
from zero.devices import Platform, use_devices
from zero.errors import UsageError
from zero.games.catalog import make_game
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Rating, score
from zero.registry.selectors import find_agents

USUAL_MARGIN = 50  # Elo


class Match(Struct, frozen=True):
    """From A's side, and from this match's games alone. Fields may be added, never renamed."""

    a: str
    b: str
    games: int
    wins: int
    draws: int
    losses: int
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    verdict: str
    game: str
    sims: int
    distinct_games: int  # fewer than `games` when two players who always answer alike ran out of openings


def run_match(
    registry: Registry,
    a: str,
    b: str,
    *,
    game: str | None = None,
    games: int | None = None,
    precision: float = USUAL_MARGIN,
    sims: int = RATED_SIMS,
    platform: Platform | None = None,
    seed: int | None = None,
    engine_timeout: float = USUAL_TIMEOUT,
    on_round: Callable[[int], None] = lambda games: None,
) -> Match:
    """Play `games` games in pairs, or else until a sequential test finds a lead or rules out one of `precision` Elo."""
    check_sims(sims)
    if games is not None and games < 2:
        raise UsageError(f"--games must be at least 2, not {games}: each opening is played from both seats.")
    if not 1 <= precision <= 1000:
        raise UsageError(f"--precision must be from 1 to 1000 Elo, not {precision:g}.")
    name, agents = find_agents(registry, [a, b], game)
    devices = use_devices(platform)
    league = League(registry, make_game(name), devices, seed, engine_timeout)
    first, second = league.enter(agents, sims)
    openings = _openings(league, (first, second), repeat=games is not None)
    openings = itertools.islice(openings, games and games // 2)

    scores, samples = np.zeros((0, 2)), []  # A's points as first and as second, for each pair
    outcome = None
    try:
        while outcome is None and (chosen := list(itertools.islice(openings, batch_size(devices)))):
            for pair in league.play([((first, second), opening) for opening in chosen]):
                scores = np.vstack([scores, [score(*pair[0].returns), 1 - score(*pair[1].returns)]])
                samples.append(pair[0].sample)
            on_round(2 * len(chosen))
            if games is None:  # only between rounds: short games end first, and they are no fair sample
                outcome = decide(np.bincount((2 * scores.sum(axis=1)).astype(int), minlength=5), precision)
    finally:
        with closing(league):
            league.refit()

    seats = np.tile([1, 0], len(scores))
    first_scores = np.where(seats, scores.ravel(), 1 - scores.ravel())
    rating = fit(Games(seats, 1 - seats, first_scores, np.repeat(samples, 2)), players=2, anchor=0).ratings[1]
    wins, draws, losses = (int((scores == points).sum()) for points in (1, 0.5, 0))
    verdict = _verdict(outcome, rating, precision)
    counts = (scores.size, wins, draws, losses)
    names = (agents[0].name, agents[1].name)
    return Match(*names, *counts, rating.elo, rating.low, rating.high, verdict, name, sims, 2 * len(set(samples)))


def _openings(league: League, pairing: Pairing, repeat: bool) -> Iterator[tuple[int, ...]]:
    """Those that the pool has not seen from this pairing come first. A test never gets the same games twice."""
    fresh = league.new_openings(pairing, len(league.openings))
    every = list(dict.fromkeys([*fresh, *league.openings]))
    return itertools.cycle(every) if repeat or league.is_stochastic(pairing) else iter(every)


def _verdict(outcome: Outcome | None, rating: Rating, margin: float) -> str:
    low, high = -math.inf if rating.low is None else rating.low, math.inf if rating.high is None else rating.high
    if outcome is None:  # a fixed number of games, so the interval may speak
        outcome = "stronger" if low > 0 else "weaker" if high < 0 else "close"
        margin = max(-low, high)
    if outcome != "close":
        return f"{'A' if outcome == 'stronger' else 'B'} is stronger"
    return f"cannot tell within {math.ceil(margin)} Elo" if math.isfinite(margin) else "cannot tell from so few games"
