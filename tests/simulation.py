"""Simulated games between players of known strength."""

import itertools
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
from msgspec.structs import replace

from helpers import add_run, made_up_ladder
from zero.arena.arena import Arena
from zero.arena.matches import seatings
from zero.arena.rating.fit import ELO, Games, Link, fit
from zero.arena.schedule.partners import enter_partners
from zero.arena.schedule.rounds import play_rounds
from zero.arena.sprt import decide
from zero.arena.threshold import alpha_at, log_e_value
from zero.games.catalog import make_game
from zero.players.spec import CheckpointSpec
from zero.registry.ladders import LadderFile
from zero.registry.records import Outcome, PlayedGame
from zero.studies import verdict

CONDITIONS = [{}, {"draws": 0.7}, {"first_move": 400}, {"draws": 0.6, "first_move": 300}, {"opening_spread": 150}]


def simulate(elo, pairings, pairs, rng, first_move=0.0, draws=0.0, opening_spread=0.0):
    """Made-up games between players of known strength: `pairs` openings from both seats for each pairing.

    `draws` is the share of draws between equals. Each opening favours one seat, with deviation `opening_spread`.
    """
    a, b = np.repeat(pairings, pairs, axis=0).T
    first, second = np.concatenate([a, b]), np.concatenate([b, a])
    lead = elo[first] - elo[second] + first_move + np.tile(rng.normal(0, opening_spread, len(a)), 2)
    expected = 1 / (1 + 10 ** (-lead / 400))
    half_drawn = draws * np.minimum(expected, 1 - expected)
    luck = rng.random(len(first))
    score = ((luck < expected - half_drawn).astype(float) + (luck < expected + half_drawn)) / 2
    return Games(first, second, score, np.tile(rng.integers(2**62, size=len(a)), 2))


def coverage(trials, **conditions):
    """How often intervals hold the truth: six players 80 Elo apart, with 48 games against each near neighbour."""
    rng, elos = np.random.default_rng(0), np.arange(6) * 80.0
    pairings = [(a, b) for a, b in itertools.combinations(range(6), 2) if b - a <= 2]
    links, truth = [Link(a, a + 1) for a in range(1, 5)], elos
    if "opening_spread" in conditions:  # uneven openings flatten every score, so the truth is what endless games show
        truth = [each.value for each in fit(simulate(elos, pairings, 20_000, rng, **conditions), 6, 0).ratings]
    fits = (fit(simulate(elos, pairings, 24, rng, **conditions), 6, 0, links).ratings for _ in range(trials))
    pairs = (pair for ratings in fits for pair in zip(ratings[1:], truth[1:], strict=True))
    return np.mean([rating.value is not None and rating.low <= elo <= rating.high for rating, elo in pairs])


def coverage_with_seats(seats, trials):
    """How often intervals hold a true lead of 150 Elo, and the mean error. Finishing orders are Plackett-Luce, an
    earlier seat is worth 50 Elo more than the next, and a sample's games share a stroke of luck for each seat."""
    rng, roles = np.random.default_rng(0), np.array(seatings((0, 1), seats))
    ratings = []
    for _ in range(trials):
        luck = np.where(
            rng.random((16, 1, seats)) < 0.3, rng.gumbel(size=(16, 1, seats)), rng.gumbel(size=(16, *roles.shape))
        )
        returns = ((150 * roles - 50 * np.arange(seats)) / ELO + luck).argsort().argsort()
        outcomes = [
            Outcome(tuple(roles[game]), tuple(returns[n, game]), (n,)) for n, game in np.ndindex(returns.shape[:2])
        ]
        ratings.append(fit(Games.of(outcomes, {0: 0, 1: 1}), 2, 0).ratings[1])
    return np.mean([each.low <= 150 <= each.high for each in ratings]), np.mean([each.value for each in ratings]) - 150


def chain(step, players, rng):
    """Ratings of a run's checkpoints, each with 64 games against the two before it."""
    pairings = [(a, a + back) for back in (1, 2) for a in range(players - back)]
    links = [Link(a, a + 1) for a in range(players - 1)]
    return fit(simulate(np.arange(players) * step, pairings, 32, rng), players, 0, links).ratings


def verdicts(lead, trials, **conditions):
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(trials):
        counts, outcome = np.zeros(5), None
        while outcome is None:
            scores = simulate(np.array([lead, 0.0]), [(0, 1)], 16, rng, **conditions).score
            counts += np.bincount((2 * (scores[:16] + 1 - scores[16:])).astype(int), minlength=5)
            outcome = decide(counts, 50)
        found[outcome] += 1 / trials
    return found


def false_stops(runs, checkpoints=30, **conditions):
    """The share of runs that `--until` would stop, though each checkpoint only equals the target. None gives up."""
    rng, stopped = np.random.default_rng(0), 0
    for _ in range(runs):
        scores = simulate(np.zeros(2), [(0, 1)], 200 * checkpoints, rng, **conditions).score.reshape(2, checkpoints, -1)
        looks = enumerate((scores[0] + 1 - scores[1]) / 2, 1)
        rounds = ((look, [log_e_value(each, 0) for each in own.reshape(-1, 20)]) for look, own in looks)
        stopped += any(np.cumsum(gains).max() >= -np.log(alpha_at(look)) for look, gains in rounds)
    return stopped / runs


class SimulatedArena(Arena):
    """The real registry, fit and schedule, for one run of connect4 whose games are decided by dice.

    It has a ladder only if `rungs` gives their ratings.
    """

    def __init__(self, registry, devices, elos, seed, without_search=None, rungs=(), self_built=False):
        checkpoints = add_run(registry, "simulated", iterations=range(1, len(elos) + 1))
        ladder = LadderFile(replace(made_up_ladder(rungs), self_built=self_built), Path()) if len(rungs) else None
        with mock.patch("zero.arena.arena.usable_ladder", return_value=ladder):
            super().__init__(registry, make_game("connect4"), devices, seed)
        self.pool.can_play = lambda id_: True
        self.run = self.pool.enter([CheckpointSpec(each) for each in checkpoints])
        self.truth = np.zeros(self.run[-1] + 1 + len(elos))
        self.truth[self.anchors] = [0, 150, 350, 650, 850, 950]
        self.truth[self.rungs] = rungs
        self.truth[self.run] = elos
        self.truth[self.run[-1] + 1 :] = (
            elos if without_search is None else without_search
        )  # the ids that they will get

    @property
    def ratings(self):
        return self.rating_list.ratings

    def rate(self, focus, goal, most_games=None):
        partners = enter_partners(self, [self.pool.specs[id_] for id_ in focus])
        return play_rounds(self, focus, goal, partners, most_games)

    def new_openings(self, pairing, most):
        return [()] * most

    def play(self, pairs, limits=None):
        games = simulate(self.truth, [pairing for pairing, _ in pairs], 1, self._rng, first_move=50)
        rows = zip(*(column.tolist() for column in games[:4]), strict=True)
        played = [PlayedGame((a, b), sample, "", "", (score, 1 - score), "") for a, b, score, sample in rows]
        self.rating_list.add_games(played)
        return list(zip(played[: len(pairs)], played[len(pairs) :], strict=True))

    def round_robin(self, players):
        """One pair of games for each pairing. Returns their number."""
        games = 2 * len(self.play([(pairing, ()) for pairing in itertools.combinations(players, 2)]))
        self.rating_list.refit()
        return games

    def error(self):
        """The root mean square of the run's true errors."""
        return np.sqrt(np.mean([(self.ratings[id_].value - self.truth[id_]) ** 2 for id_ in self.run]))

    def mean_interval(self):
        return np.mean([self.ratings[id_].high - self.ratings[id_].value for id_ in self.run])


def simulated_sweep(rng, truths, spreads, seeds):
    """Each seed's strength is drawn around its variant's, and is then measured by even games, as a sweep asks for them.

    Returns the ranking, and each variant's mean and margin.
    """
    strengths = rng.normal(np.array(truths)[:, None], np.array(spreads)[:, None], (len(truths), seeds))
    played, errors, focus = np.zeros(len(truths)), np.zeros_like(strengths), range(len(truths))
    for games in verdict.GAMES:
        for each in focus:
            errors[each] += rng.normal(0, 2 * ELO * np.sqrt(games - played[each]), seeds)
            played[each] = games
        ratings = strengths + errors / played[:, None]
        variants = [verdict.Seeds(own, 4 * ELO**2 / count) for own, count in zip(ratings, played, strict=True)]
        ranking = verdict.rank(variants)
        if not (focus := ranking.needs_games):
            break
    return ranking, ratings.mean(axis=1), verdict.margins(variants)


def finds_a_winner_by_looking_again(rng, spreads, most_seeds):
    """Among equal variants, with a verdict after each further seed, and after each further round of games."""
    shape = (len(spreads), most_seeds)
    strengths, luck = rng.normal(0, np.array(spreads)[:, None], shape), rng.normal(size=(len(verdict.GAMES), *shape))
    errors = np.cumsum(luck * 2 * ELO * np.sqrt(np.diff([0, *verdict.GAMES]))[:, None, None], axis=0)
    for seeds in range(2, most_seeds + 1):
        for games, error in zip(verdict.GAMES, errors, strict=True):
            ratings = strengths + error / games
            ranking = verdict.rank([verdict.Seeds(own[:seeds], 4 * ELO**2 / games) for own in ratings])
            if ranking.is_decided:
                return True
            if not ranking.needs_games:
                break
    return False
