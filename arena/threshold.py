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
from zero.arena.schedule.limits import Limits
from zero.arena.schedule.rounds import play_rounds
from zero.players.compiled import batch_size
from zero.players.spec import PlayerSpec
from zero.registry.ratings import Ratings
from zero.registry.records import Rating

_ALPHA, _USUAL_LOOKS = 0.05, 20
_LEAD = 100  # Elo; the test is quickest to prove a lead of this size
_GIVE_UP = math.log(0.2)
_MOST_GAMES, _FIXED_GAMES = 400, 64
_NEAR = 250  # Elo


def alpha_at(look: int) -> float:
    """The significance level of the test of a run's `look`-th checkpoint. The levels sum to _ALPHA."""
    return _ALPHA * _USUAL_LOOKS / ((look + _USUAL_LOOKS - 1) * (look + _USUAL_LOOKS))


def log_e_value(scores: np.ndarray, lead: float, first_move: float = 0.0) -> float:
    """The log e-value against the hypothesis that the player with these sample scores leads by at most `lead` Elo.

    Under the hypothesis, the chance that the e-value ever reaches 1/alpha is at most alpha (Ville's inequality). That
    needs a bet size that is fixed beforehand, so `first_move`, which changes with every game, sets only the odds.
    """
    claimed, hoped = expit(lead / ELO), expit((lead + _LEAD) / ELO)
    bet = min(2 * (hoped - claimed) / (claimed * (1 - claimed)), 0.75 / max(claimed, 0.5))
    fair = expit((lead + np.array([first_move, -first_move])) / ELO).mean()  # between `claimed` and a half
    return float(np.log1p(bet * (scores - fair)).sum())


def rating_of(arena: Arena, target: float | PlayerSpec) -> Rating:
    """The target's rating, as far as it is known. An engine that is a landmark has one without playing."""
    if isinstance(target, PlayerSpec):
        return target.bar(Ratings(arena.registry, arena.rating_list.id))
    return Rating(target, target, target)


def has_passed(arena: Arena, player: int, target: float | PlayerSpec, look: int, stop: Callable[[], bool]) -> bool:
    """Play until the test can tell whether `player` is above `target`. `player` must have a first rating."""
    rating_list, alpha = arena.rating_list, alpha_at(look)
    opponents = arena.pool.enter([target]) if isinstance(target, PlayerSpec) else []
    rating_list.refit()
    most = rating_list.ratings[player].minus(rating_of(arena, target)).high
    if player in opponents or (arena.game.seats > 1 and most is not None and most < 0):
        return False
    if opponents and arena.game.seats > 1:
        return _passes_test(arena, player, {opponents[0]: 0.0}, alpha, stop)
    if arena.ladder and not isinstance(target, PlayerSpec):
        leads = {rung: target - elo for rung, elo in rating_list.rungs.items()}
        reach = max(_NEAR, min(map(abs, leads.values())))
        near = {id_: lead for id_, lead in leads.items() if abs(lead) <= reach}
        return _passes_test(arena, player, near, alpha, stop)
    # With no fixed opponent there is no e-value, so test once, with a confidence interval at level alpha.
    play_rounds(arena, [player, *opponents], Goal(_FIXED_GAMES), list(arena.pool.specs), limits=Limits(stop))
    lead = rating_list.ratings[player].minus(rating_of(arena, target))
    return lead.value is not None and lead.value > lead.margin * -ndtri(alpha) / Z95


def _passes_test(arena: Arena, player: int, leads: Mapping[int, float], alpha: float, stop: Callable[[], bool]) -> bool:
    """Play until the e-value reaches 1/alpha, or give up. `leads` is the target's lead on each opponent."""
    rating_list, block = arena.rating_list, max(1, 2 * batch_size(arena.devices) // arena.sample_games)
    while not stop():
        scores = {id_: rating_list.sample_scores(player, id_) for id_ in leads}
        evidence = sum(log_e_value(scores[id_], lead, rating_list.first_move) for id_, lead in leads.items())
        if evidence >= -math.log(alpha):
            return True
        if evidence <= _GIVE_UP or sum(map(len, scores.values())) * arena.sample_games >= _MOST_GAMES:
            break
        pairings = ((player, id_) for id_ in sorted(leads, key=lambda id_: len(scores[id_])))
        rounds = ([(pairing, opening) for opening in arena.new_openings(pairing, block)] for pairing in pairings)
        if not (pairs := next(filter(None, rounds), None)):
            break
        arena.play(pairs, Limits(stop))
        rating_list.refit()
    return False
