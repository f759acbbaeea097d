"""`zero match`: one pairing, with a verdict."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np
from msgspec import Struct

from zero import usercode
from zero.agents.players import batch_size, check_sims
from zero.arena.engines import USUAL_TIMEOUT
from zero.arena.league import League, Pairing
from zero.arena.loading import open_game
from zero.arena.matches import seatings
from zero.arena.ratings import Games, fit
from zero.arena.returns import mean_of
from zero.arena.sequential import Decision, decide
from zero.devices import Platform, use_devices
from zero.errors import UsageError
from zero.games.game import CAPPED
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Outcome, Rating, Scale
from zero.registry.selectors import find_agents

USUAL_MARGIN = 50  # Elo
USUAL_LONE_GAMES = 128


class Match(Struct, frozen=True):
    """One pairing's result: from A's side, and from this match's games alone. Fields may be added, never renamed."""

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
    sims: int | None  # None between anchors and engines
    distinct_games: int  # fewer than `games` when two players who always answer alike ran out of openings
    capped_games: int
    scale: Scale  # of the `elo` fields; in a game for one player they are A's lead in mean return


@usercode.pinned()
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
    """Play `games` games, or else until a sequential test finds a lead or rules out one of `precision` Elo.

    In a game for one player, both play the same seeds, and a seed counts as one game, which the higher return wins.
    """
    check_sims(sims)
    if games is not None and games < 2:
        raise UsageError(f"--games must be at least 2, not {games}: each opening is played from both seats.")
    if not 1 <= precision <= 1000:
        raise UsageError(f"--precision must be from 1 to 1000 Elo, not {precision:g}.")
    name, agents = find_agents(registry, [a, b], game)
    devices = use_devices(platform)
    rules = open_game(registry, name, game)
    lone, roles = rules.seats == 1, np.array(seatings((0, 1), rules.seats))  # A is 0
    size = 1 if lone else len(roles)
    if games is not None and games < size:
        raise UsageError(f"--games must be at least {size}, not {games}: each player sits alone in every seat.")
    games = games or (USUAL_LONE_GAMES if lone else None)
    league = League(registry, rules, devices, seed, engine_timeout)
    registry.sources.remember(registry.sources.locate(name, game))
    pairing = tuple(league.enter(agents, sims))
    openings = itertools.islice(_openings(league, pairing, repeat=games is not None), games and games // size)

    returns, samples = np.zeros((0, *roles.shape)), []  # [samples, seatings, seats]
    decision, capped = None, 0
    try:
        while decision is None and (chosen := list(itertools.islice(openings, batch_size(devices)))):
            played = league.play([(pairing, opening) for opening in chosen])
            returns = np.vstack([returns, [[each.returns for each in sample] for sample in played]])
            samples += [sample[0].sample for sample in played]
            endings = [[each.ending == CAPPED for each in sample] for sample in played]
            capped += sum(map(any if lone else sum, endings))
            on_round(size * len(chosen))
            if games is None:  # only between rounds: short games end first, and they are no fair sample
                steps = 2 * size * (rules.seats - 1)
                totals = np.round(steps * _scores(returns, roles).mean(axis=1)).astype(int)
                decision = decide(np.bincount(totals, minlength=steps + 1), precision)
    finally:
        with closing(league):
            league.refit()

    if lone:
        leads = returns[:, 0, 0] - returns[:, 1, 0]
        rating, scores = mean_of(leads, 0), (1 + np.sign(leads)) / 2
    else:
        rating, scores = _lead(returns, roles, samples), _scores(returns, roles)
    wins, draws, losses = (int((np.sign(scores - 0.5) == sign).sum()) for sign in (1, 0, -1))
    result = (
        scores.size,
        wins,
        draws,
        losses,
        rating.elo,
        rating.low,
        rating.high,
        _verdict(decision, rating, precision),
    )
    played_with = max((each.checkpoint.run.sims(sims) for each in agents if each.checkpoint), default=None)
    details = (name, played_with, size * len(set(samples)), capped, rating.scale)
    return Match(agents[0].name, agents[1].name, *result, *details)


def _scores(returns: np.ndarray, roles: np.ndarray) -> np.ndarray:
    """[samples, seatings]: the share of points that A's seats take from B's, by finishing order."""
    points = (1 + np.sign(returns[..., :, None] - returns[..., None, :])) / 2
    opposed = (roles[:, :, None] == 0) & (roles[:, None] == 1)
    return (points * opposed).sum(axis=(2, 3)) / opposed.sum(axis=(1, 2))


def _lead(returns: np.ndarray, roles: np.ndarray, samples: list[int]) -> Rating:
    results = [
        Outcome(tuple(seats), tuple(paid), (sample,))
        for sample, each in zip(samples, returns.tolist(), strict=True)
        for seats, paid in zip(roles.tolist(), each, strict=True)
    ]
    return fit(Games.of(results, {0: 0, 1: 1}), players=2, anchor=1).ratings[0]


def _openings(league: League, pairing: Pairing, repeat: bool) -> Iterator[tuple[int, ...]]:
    """Those that the pool has not seen from this pairing come first. A test never gets the same games twice."""
    fresh = league.new_openings(pairing, len(league.openings))
    every = list(dict.fromkeys([*fresh, *league.openings]))
    return itertools.cycle(every) if repeat or league.is_stochastic(pairing) else iter(every)


def _verdict(decision: Decision | None, rating: Rating, margin: float) -> str:
    low, high = -math.inf if rating.low is None else rating.low, math.inf if rating.high is None else rating.high
    if decision is None:  # a fixed number of games, so the interval may speak
        decision = "stronger" if low > 0 else "weaker" if high < 0 else "close"
        margin = max(-low, high)
    if decision != "close":
        return f"{'A' if decision == 'stronger' else 'B'} is stronger"
    if not math.isfinite(margin):
        return "cannot tell from so few games"
    return "cannot tell within " + (f"{math.ceil(margin)} Elo" if rating.scale == "elo" else f"{margin:.3g} of return")
