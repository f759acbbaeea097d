"""`zero match`: one pairing, with a verdict."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from zero.arena.arena import Arena, Line, Pairing
from zero.arena.matches import seatings
from zero.arena.rating.fit import ELO, Games, fit
from zero.arena.rating.mean_return import mean_of
from zero.arena.rating.stakes import stake_of
from zero.arena.sprt import Decision, decide, decide_on_payoff
from zero.errors import UsageError
from zero.games.game import CAPPED
from zero.players.compiled import batch_size
from zero.players.parse import parse_players
from zero.players.rules import open_for, rules_of
from zero.players.spec import DEFAULTS, PlayerDefaults, PlayerSpec
from zero.registry import Registry
from zero.registry.records import Outcome, PlayedGame, Rated, Rating
from zero.runtime import usercode
from zero.runtime.devices import Platform, use_devices

DEFAULT_MARGIN = 50  # Elo
DEFAULT_EPISODES = 128


class Match(Rated, frozen=True):
    """One pairing's result: from A's side, and from this match's games alone.

    `mean_return` is A's mean payoff in a game with stakes, and A's lead in a single-player game.
    """

    a: str
    b: str
    games: int
    wins: int
    draws: int
    losses: int
    verdict: str
    game: str
    distinct_games: int  # fewer than `games` when two deterministic players ran out of openings
    capped_games: int
    a_sims: int | None = None  # None for a player that has no network
    b_sims: int | None = None

    @property
    def lead(self) -> Rating:
        return Rating.from_fields(self, games=self.games)

    @property
    def payoff(self) -> Rating | None:
        """A's mean, if the game has stakes."""
        if self.scale == "return" or self.mean_return is None:
            return None
        return Rating(self.mean_return, self.mean_return_low, self.mean_return_high, self.games, "return")


class _Played(NamedTuple):
    """A match's results as compact arrays, since there can be millions of games."""

    returns: np.ndarray  # [samples, seatings, seats]
    samples: np.ndarray  # [samples]
    capped: np.ndarray  # [samples, seatings] bool

    @staticmethod
    def of(samples: Sequence[tuple[PlayedGame, ...]]) -> "_Played":
        return _Played(
            np.array([[each.returns for each in sample] for sample in samples]),
            np.array([sample[0].sample for sample in samples]),
            np.array([[each.ending == CAPPED for each in sample] for sample in samples]),
        )

    @staticmethod
    def joined(rounds: Sequence["_Played"]) -> "_Played":
        return _Played(*map(np.concatenate, zip(*rounds, strict=True)))


class _Payoffs(NamedTuple):
    """The mean payoff of each distinct sample, in a game with stakes."""

    own: np.ndarray  # A's
    leads: np.ndarray  # half of A's less B's, which in a zero-sum game is A's again
    typical: float  # the root mean square of a decided game's lead
    bound: float  # on the size of any lead

    @staticmethod
    def of(arena: Arena, played: _Played) -> "_Payoffs | None":
        game, roles = arena.game, _roles(arena)
        stake = stake_of(played.returns.reshape(-1, game.seats)) or arena.rating_list.games.stake
        if game.seats == 1 or not (stake or game.max_return != 1):
            return None
        returns = played.returns[np.unique(played.samples, return_index=True)[1]]
        own, other = (returns[:, roles == role].mean(axis=1) for role in (0, 1))
        halves = np.ptp(returns, axis=2) / 2
        typical = math.sqrt(np.square(halves).sum() / np.count_nonzero(halves)) if halves.any() else 1.0
        bound = max(halves.max(), (stake or 0) / 2, game.return_unit if math.isfinite(game.max_return) else typical)
        return _Payoffs(own, (own - other) / 2, typical, max(bound, typical))

    def margin(self, elo: float) -> float:
        """The payoff lead that is as hard to detect as a lead of `elo` in a game of wins and losses."""
        return self.typical * math.tanh(elo / ELO / 2)

    def mean(self, values: np.ndarray) -> Rating:
        """The mean with its interval. The variance counts one extra typical sample, since a few may agree by luck."""
        mean = float(values.mean())
        return replace(mean_of(values, mean + self.typical), value=mean)  # one sample has a mean, and no interval


@usercode.pinned()
def run_match(
    registry: Registry,
    a: str,
    b: str,
    *,
    game: str | None = None,
    games: int | None = None,
    precision: float = DEFAULT_MARGIN,
    defaults: PlayerDefaults = DEFAULTS,
    platform: Platform | None = None,
    seed: int | None = None,
    on_round: Callable[[int], None] = lambda games: None,
) -> Match:
    """Play `games` games, or else until an SPRT finds a lead or rules out one of `precision` Elo.

    In a single-player game both play the same seeds, and a seed counts as one game, which the higher return wins.
    """
    if games is not None and games < 2:
        raise UsageError(f"--games must be at least 2, not {games}: each opening is played from both seats.")
    if not 1 <= precision <= 1000:
        raise UsageError(f"--precision must be from 1 to 1000 Elo, not {precision:g}.")
    name, specs = parse_players(registry, [a, b], game, defaults)
    with ExitStack() as stack:
        stack.enter_context(registry.using_weights(name))
        devices = use_devices(platform)
        rules = open_for(registry, name, game, specs)
        if rules.rules_digest:  # `best` and `latest` are of the rules as they are now
            _, specs = parse_players(registry, [a, b], name, defaults, rules_of(rules))
        arena = stack.enter_context(closing(Arena(registry, rules, devices, seed)))
        if games is not None and games < (size := arena.sample_games):
            raise UsageError(f"--games must be at least {size}, not {games}: each player sits alone in every seat.")
        registry.sources.remember(*[registry.sources.locate(name, game)] * bool(game))
        pairing = tuple(arena.pool.enter(specs))
        try:
            count = games or (DEFAULT_EPISODES if rules.seats == 1 else None)
            played, decision = _play(arena, pairing, count, precision, on_round)
        finally:
            arena.rating_list.refit()  # the games that did finish count
    return _result(arena, specs, played, decision, precision)


def _play(
    arena: Arena, pairing: Pairing, games: int | None, precision: float, on_round: Callable[[int], None]
) -> tuple[_Played, Decision | None]:
    """Returns the games, and the SPRT's decision if it ran and reached one."""
    size, seats, roles = arena.sample_games, arena.game.seats, _roles(arena)
    openings = itertools.islice(_openings(arena, pairing, repeat=games is not None), games and games // size)
    rounds, decision, totals = list[_Played](), None, np.zeros((steps := 2 * size * (seats - 1)) + 1, int)
    while decision is None and (chosen := list(itertools.islice(openings, batch_size(arena.devices)))):
        rounds.append(new := _Played.of(arena.play([(pairing, opening) for opening in chosen])))
        on_round(size * len(chosen))
        if games is None:  # only between rounds: short games end first, and they are a biased sample
            np.add.at(totals, np.round(steps * _scores(new.returns, roles).mean(axis=1)).astype(int), 1)
            if paid := _Payoffs.of(arena, _Played.joined(rounds)):
                decision = decide_on_payoff(paid.leads, paid.bound, paid.margin(precision))
            else:
                decision = decide(totals, precision)
    return _Played.joined(rounds), decision


def _result(
    arena: Arena, specs: Sequence[PlayerSpec], played: _Played, decision: Decision | None, precision: float
) -> Match:
    (a, b), returns, roles = specs, played.returns, _roles(arena)
    if arena.game.seats == 1:
        leads = returns[:, 0, 0] - returns[:, 1, 0]
        lead, scores, capped = mean_of(leads, 0), (1 + np.sign(leads)) / 2, played.capped.any(axis=1)
    else:
        lead, scores, capped = _lead(arena, played), _scores(returns, roles), played.capped
    fields, verdict = lead.as_fields(), _verdict(decision, lead, precision)
    if paid := _Payoffs.of(arena, played):
        fields = paid.mean(paid.own).as_fields() | fields
        verdict = _verdict(decision, paid.mean(paid.leads), paid.margin(precision))
    return Match(
        a=a.name,
        b=b.name,
        a_sims=a.sims,
        b_sims=b.sims,
        game=arena.game.name,
        games=scores.size,
        distinct_games=arena.sample_games * len(np.unique(played.samples)),
        capped_games=int(capped.sum()),
        wins=int((scores > 0.5).sum()),
        draws=int((scores == 0.5).sum()),
        losses=int((scores < 0.5).sum()),
        verdict=verdict,
        scale=lead.scale,
        **fields,
    )


def _roles(arena: Arena) -> np.ndarray:
    """[seatings, seats]: 0 where A sits, and 1 where B does."""
    return np.array(seatings((0, 1), arena.game.seats))


def _scores(returns: np.ndarray, roles: np.ndarray) -> np.ndarray:
    """[samples, seatings]: the share of points that A's seats take from B's, by finishing order."""
    points = (1 + np.sign(returns[..., :, None] - returns[..., None, :])) / 2
    opposed = (roles[:, :, None] == 0) & (roles[:, None] == 1)
    return (points * opposed).sum(axis=(2, 3)) / opposed.sum(axis=(1, 2))


def _lead(arena: Arena, played: _Played) -> Rating:
    (returns, samples, _), results = played, []
    for seating, seats in enumerate(_roles(arena).tolist()):
        paid, which = np.unique(returns[:, seating], axis=0, return_inverse=True)
        alike = np.split(samples[np.argsort(which, kind="stable")], np.cumsum(np.bincount(which))[:-1])
        results += [Outcome(tuple(seats), tuple(a), tuple(b.tolist())) for a, b in zip(paid, alike, strict=True)]
    return fit(Games.of(results, {0: 0, 1: 1}, arena.rating_list.games.stake), players=2, anchor=1).ratings[0]


def _openings(arena: Arena, pairing: Pairing, repeat: bool) -> Iterator[Line]:
    """The openings to play, unplayed ones first. An SPRT never gets the same games twice."""
    fresh = arena.new_openings(pairing, len(arena.openings))
    every = list(dict.fromkeys([*fresh, *arena.openings]))
    return itertools.cycle(every) if repeat or arena.is_stochastic(pairing) else iter(every)


def _verdict(decision: Decision | None, rating: Rating, margin: float) -> str:
    low, high = -math.inf if rating.low is None else rating.low, math.inf if rating.high is None else rating.high
    if decision is None:  # a fixed number of games, so the confidence interval is valid
        decision = "stronger" if low > 0 else "weaker" if high < 0 else "close"
        margin = max(-low, high)
    if decision != "close":
        return f"{'A' if decision == 'stronger' else 'B'} is stronger"
    if not math.isfinite(margin):
        return "cannot tell from so few games"
    return "cannot tell within " + (f"{math.ceil(margin)} Elo" if rating.scale == "elo" else f"{margin:.3g} of return")
