"""Whether a checkpoint has passed a rating or a player, for `zero train --until`.

A run asks this at checkpoint after checkpoint, and after round after round of games. The chance that it ever gets a
false yes is still under 5%.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import expit, ndtri

from zero.arena.arena import Arena
from zero.arena.rating.fit import ELO, Z95
from zero.arena.schedule.goal import Goal
from zero.arena.schedule.rounds import play_rounds
from zero.players.compiled import batch_size
from zero.players.spec import PlayerSpec
from zero.registry.ratings import Ratings
from zero.registry.records import Rating

_FALSE_ALARM, _USUAL_LOOKS = 0.05, 20
_LEAD = 100  # Elo; the test is quickest to prove a lead of this size
_GIVE_UP = math.log(0.2)
_MOST_GAMES, _FIXED_GAMES = 400, 64
_NEAR = 250  # Elo


def false_alarm(look: int) -> float:
    """The risk that the test of a run's `look`-th checkpoint may take. These sum to _FALSE_ALARM."""
    return _FALSE_ALARM * _USUAL_LOOKS / ((look + _USUAL_LOOKS - 1) * (look + _USUAL_LOOKS))


def log_evidence(scores: np.ndarray, lead: float, first_move: float = 0.0) -> float:
    """Against the claim that the player who made these sample scores leads by at most `lead` Elo.

    It is the log of what betting on each sample has made of a stake of 1. If the claim holds, the bets are at best
    fair, so the chance that the stake ever grows to 1/p is at most p (Ville's inequality). That needs bets whose size
    is fixed beforehand, so `first_move`, which every game moves, sets only the odds.
    """
    claimed, hoped = expit(lead / ELO), expit((lead + _LEAD) / ELO)
    bet = min(2 * (hoped - claimed) / (claimed * (1 - claimed)), 0.75 / max(claimed, 0.5))
    fair = expit((lead + np.array([first_move, -first_move])) / ELO).mean()  # between `claimed` and a half
    return float(np.log1p(bet * (scores - fair)).sum())


def rating_of(arena: Arena, target: float | PlayerSpec) -> Rating:
    """As far as it is known. An engine may be a landmark, and so have a rating without a game."""
    if isinstance(target, PlayerSpec):
        return target.bar(Ratings(arena.registry, arena.rating_list.id))
    return Rating(target, target, target)


def has_passed(arena: Arena, player: int, target: float | PlayerSpec, look: int, stop: Callable[[], bool]) -> bool:
    """Plays the games that it takes to tell. `player` has been rated a little already."""
    rating_list, risk = arena.rating_list, false_alarm(look)
    opponents = arena.pool.enter([target]) if isinstance(target, PlayerSpec) else []
    rating_list.refit()
    most = rating_list.ratings[player].minus(rating_of(arena, target)).high
    if player in opponents or (arena.game.seats > 1 and most is not None and most < 0):
        return False
    if opponents and arena.game.seats > 1:
        return _wins_the_bet(arena, player, {opponents[0]: 0.0}, risk, stop)
    if arena.ladder and not isinstance(target, PlayerSpec):
        leads = {rung: target - elo for rung, elo in rating_list.rungs.items()}
        reach = max(_NEAR, min(map(abs, leads.values())))
        return _wins_the_bet(
            arena, player, {id_: lead for id_, lead in leads.items() if abs(lead) <= reach}, risk, stop
        )
    # With no fixed opponent to bet against, there is one look, with an interval as wide as its risk requires.
    play_rounds(arena, [player, *opponents], Goal(_FIXED_GAMES), list(arena.pool.specs), stop=stop)
    lead = rating_list.ratings[player].minus(rating_of(arena, target))
    return lead.value is not None and lead.value > lead.margin * -ndtri(risk) / Z95


def _wins_the_bet(arena: Arena, player: int, leads: Mapping[int, float], risk: float, stop: Callable[[], bool]) -> bool:
    """`leads` says how far the target is above each opponent."""
    rating_list, block = arena.rating_list, max(1, 2 * batch_size(arena.devices) // arena.sample_games)
    while not stop():
        scores = {id_: rating_list.sample_scores(player, id_) for id_ in leads}
        evidence = sum(log_evidence(scores[id_], lead, rating_list.first_move) for id_, lead in leads.items())
        if evidence >= -math.log(risk):
            return True
        if evidence <= _GIVE_UP or sum(map(len, scores.values())) * arena.sample_games >= _MOST_GAMES:
            break
        pairings = ((player, id_) for id_ in sorted(leads, key=lambda id_: len(scores[id_])))
        rounds = ([(pairing, opening) for opening in arena.new_openings(pairing, block)] for pairing in pairings)
        if not (pairs := next(filter(None, rounds), None)):
            break
        arena.play(pairs, stop)
        rating_list.refit()
    return False
