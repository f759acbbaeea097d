"""From the games between a run's checkpoints to what each doubling of training gained."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from zero.arena.rating.fit import ELO, Games
from zero.arena.rating.mean_return import mean_of
from zero.registry.gains import Gain, nearest_to_half
from zero.registry.records import Rating

Chain = Mapping[int, int]  # a run's players at one search, by iteration

WORTHWHILE = 75  # Elo; a doubling that surely gained less is not worth repeating
_WORTHWHILE_SHARE = 0.05  # likewise in a single-player game: of the lead on random play
_YOUNG = 32  # iterations; learning can take so long to start, so a flat doubling from before then is no plateau
_FEWEST_GAMES, _FEWEST_OF_ALL = 16, 8  # for a gain at all, and if no other games are possible


def gains_from_games(games: Games, chains: Sequence[Chain], complete: Collection[tuple[int, int]]) -> dict[int, Gain]:
    """By player. The `complete` pairings have played every game that they can, so their scores have no error."""
    size = 1 + max((player for chain in chains for player in chain.values()), default=0)
    low, high = np.minimum(games.first, games.second), np.maximum(games.first, games.second)
    codes = {(a, b): min(a, b) * size + max(a, b) for a, b, _ in _doublings(chains)}
    rows = np.flatnonzero(np.isin(pairings := np.where(high < size, low * size + high, -1), list(codes.values())))
    pairings, gains = pairings[rows], dict[int, Gain]()
    met = set(np.unique(pairings).tolist())
    for player, earlier, since in _doublings(chains):
        if player not in gains and (code := codes[player, earlier]) in met:
            own, is_complete = rows[pairings == code], (player, earlier) in complete
            if (count := len(own) // games.entries_a_game) >= (_FEWEST_OF_ALL if is_complete else _FEWEST_GAMES):
                leads = np.where(games.first[own] == player, 1, -1) * (2 * games.score[own] - 1)
                gains[player] = _gain(since, leads, games.sample[own], count, is_complete)
    return gains


def gains_in_return(chains: Sequence[Chain], means: Sequence[Rating], of_random: Rating) -> dict[int, Gain]:
    """By player, for a single-player game."""
    gains: dict[int, Gain] = {}
    for player, earlier, since in _doublings(chains):
        own, lead = means[player], means[player].minus(means[earlier])
        if player not in gains and own.value is not None and min(own.games, means[earlier].games) >= _FEWEST_GAMES:
            worthwhile = _WORTHWHILE_SHARE * abs(own.value - (of_random.value or 0))
            gains[player] = Gain(since, lead, _is_improving(lead, worthwhile, since))
    return gains


def _doublings(chains: Sequence[Chain]) -> Iterator[tuple[int, int, int]]:
    """Each player, with each one that had about half of its training and that one's iteration."""
    for chain in chains:
        for iteration, player in chain.items():
            yield from ((player, chain[since], since) for since in nearest_to_half(iteration, chain))


def _gain(since: int, leads: np.ndarray, samples: np.ndarray, games: int, is_complete: bool) -> Gain:
    """`leads` run from -1 for a whole loss to 1 for a whole win. With stakes, a typical game has less."""
    typical = math.sqrt(np.square(leads).sum() / np.count_nonzero(leads)) if leads.any() else 1.0
    _, sample = np.unique(samples, return_inverse=True)
    means = np.bincount(sample, leads) / np.bincount(sample)
    mean = float(means.mean().round(9))
    lead = Rating(mean, mean, mean) if is_complete else mean_of(means, mean + typical)
    value, low, high = (_elo(each) for each in (mean, lead.low, lead.high))
    if value is not None and low is not None and high is not None:  # the same width both ways, to print with ±
        low, high = value - (high - low) / 2, value + (high - low) / 2
    elif (low or 0) > 0 or (high or 0) < 0:
        value = None
    else:
        low = high = None
    improving = _is_improving(lead, typical * math.tanh(WORTHWHILE / ELO / 2), since)
    return Gain(since, Rating(value, low, high, games), improving, (1 + mean) / 2)


def _elo(lead: float | None) -> float | None:
    return float(2 * ELO * math.atanh(lead)) if lead is not None and abs(lead) < 1 else None


def _is_improving(lead: Rating, worthwhile: float, since: int) -> bool | None:
    if lead.low is None or lead.high is None:
        return None
    return True if lead.low > 0 else False if lead.high < worthwhile and since >= _YOUNG else None
