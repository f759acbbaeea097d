"""Finding players' places on a ladder, by games against the rungs that are near them."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_expit, softmax

from zero.arena.arena import Arena, Line, Pairing
from zero.arena.rating.fit import ELO, Z95
from zero.arena.schedule.goal import Goal
from zero.players.spec import CheckpointSpec

_BEYOND = 1000  # Elo; how far the posterior's grid extends past each end of the ladder
_PRIOR_SCALE = 200  # Elo; the scale of the prior around a neighbouring checkpoint's rating
_STEP = 100  # Elo; the expected gain from one checkpoint to the next
_LOCATED = 110  # Elo; below this posterior deviation, a player's games are spread over several rungs
_NEARLY_AS_GOOD = 0.7  # of the best rung's information; rungs up to about 210 Elo away have that much
_FOREGONE = 0.04  # the variance of a game's result, at a gap of about 550 Elo
_PATIENCE = 32  # games against an end of the ladder, before the result there counts as foregone
_MOST_BEYOND = 2  # times the usual games, for a player beyond an end of the ladder


class Placement:
    """Keeps a posterior over each player's Elo, from its games against rungs and its neighbours' ratings.

    The posterior only steers the schedule. Ratings come from the fit.
    """

    def __init__(self, arena: Arena, focus: Sequence[int], goal: Goal, block: int) -> None:
        self._arena, self._goal, self._block = arena, goal, block  # in samples
        rungs = arena.rating_list.rungs
        self._focus = [id_ for id_ in focus if id_ not in rungs and id_ != arena.rating_list.anchor]
        self._rungs, self._elo = list(rungs), np.array(list(rungs.values()), float)
        self._grid = np.arange(-_BEYOND, self._elo[-1] + _BEYOND, 10)
        self._odds = (self._grid[:, None] - self._elo[None]) / ELO  # [grid, rungs]
        self._out_of_openings: set[Pairing] = set()

    def next_round(self, max_samples: int) -> list[tuple[Pairing, Line]]:
        """Up to `max_samples` openings with their pairings; none when there is nothing more to do."""
        ratings, pairs = self._arena.rating_list.ratings, list[tuple[Pairing, Line]]()
        played, scored = self._arena.rating_list.points(self._focus, self._rungs)
        waiting = sorted(range(len(self._focus)), key=lambda n: (-ratings[self._focus[n]].margin, played[n].sum()))
        share = max(self._block, max_samples // max(1, len(waiting)))  # when there is no other limit
        for n in waiting:
            most = max_samples - len(pairs)
            if most <= 0:
                break
            pairs += self._games_of(self._focus[n], played[n], scored[n], min(most, share), most)
        return pairs

    def _games_of(
        self, player: int, played: np.ndarray, scored: np.ndarray, share: int, most: int
    ) -> list[tuple[Pairing, Line]]:
        """The player's next games. `played` and `scored` are its games and points against each rung."""
        rating, goal = self._arena.rating_list.ratings[player], self._goal
        if played.sum() >= (goal.games or 1) and not goal.needs_games(rating, patient=True):
            return []
        likelihood = log_expit(self._odds) @ scored + log_expit(-self._odds) @ (played - scored)
        posterior = softmax(self._log_prior(player) + likelihood)
        mean = posterior @ self._grid
        information = posterior @ (expit(self._odds) * expit(-self._odds))  # of one game against each rung
        is_located = posterior @ (self._grid - mean) ** 2 < _LOCATED**2
        while (usable := information * [(player, rung) not in self._out_of_openings for rung in self._rungs]).any():
            best = int(usable.argmax())
            wanted = share if goal == Goal() else self._wanted(player, mean, played, usable[best], played[best])
            if not wanted:
                break
            near = np.flatnonzero(usable >= _NEARLY_AS_GOOD * usable[best]) if is_located else np.array([best])
            samples = min(most, wanted if is_located else self._block)
            if pairs := self._spread(player, near[np.argsort(played[near] / usable[near] ** 2)], samples):
                return pairs
        return []

    def _wanted(self, player: int, mean: float, played: np.ndarray, information: float, met: float) -> int:
        """The samples that the player still needs. `information` and `met` are for its best playable rung."""
        rating, goal, games = self._arena.rating_list.ratings[player], self._goal, played.sum()
        short = (goal.games or 1) - games
        if information < _FOREGONE and met >= _PATIENCE:
            return 0
        if rating.value is None:
            short = max(short, 1)
        elif goal.precision and rating.margin > goal.precision:
            needed = (Z95 * ELO / goal.precision) ** 2
            if 0 <= mean <= self._elo[-1] or games < _MOST_BEYOND * 4 * needed:
                # The estimate is still rough, so at most treble the games before the next fit.
                short = max(short, 1, min(2 * games, games * ((rating.margin / goal.precision) ** 2 - 1)))
        return self._block * math.ceil(max(0, short) / self._arena.sample_games / self._block)

    def _spread(self, player: int, rungs: np.ndarray, samples: int) -> list[tuple[Pairing, Line]]:
        """Deal `samples` to `rungs` in turn, a block at a time."""
        turns = np.arange(samples) // self._block % len(rungs)
        pairs: list[tuple[Pairing, Line]] = []
        for rung, count in zip(rungs, np.bincount(turns).tolist(), strict=False):
            openings = self._arena.new_openings(pairing := (player, self._rungs[rung]), count)
            pairs += [(pairing, opening) for opening in openings]
            if len(openings) < count:
                self._out_of_openings.add(pairing)
        return pairs

    def _log_prior(self, player: int) -> np.ndarray:
        """The prior has heavy tails, so that one lopsided block overrules a poor guess."""
        if (guess := self._guess(player)) is None:
            return -np.abs(self._grid - self._grid.clip(0, self._elo[-1])) / _PRIOR_SCALE
        return -2 * np.log1p(((self._grid - guess) / _PRIOR_SCALE) ** 2 / 3)

    def _guess(self, player: int) -> float | None:
        """A prior mean, from the run's nearest rated checkpoint, here or in its export, or else the player's rating."""
        rating_list, specs = self._arena.rating_list, self._arena.pool.specs
        if not isinstance(spec := specs[player], CheckpointSpec):
            return rating_list.ratings[player].value
        known = [
            (other.sims, other.checkpoint.cost.iteration, rating.value)
            for id_, other in specs.items()
            if isinstance(other, CheckpointSpec) and other.checkpoint.run.id == spec.checkpoint.run.id and id_ != player
            if (rating := rating_list.ratings.get(id_)) and rating.value is not None
        ]
        title = rating_list.ladder and rating_list.ladder.title
        past = spec.checkpoint.imported_ratings
        known += [(each.sims, each.cost.iteration, each.elo) for each in past if each.ladder == title and each.elo]
        if not known:
            return rating_list.ratings[player].value
        own = spec.checkpoint.cost.iteration
        sims, iteration, elo = min(known, key=lambda each: (each[0] != spec.sims, abs(each[1] - own)))
        return elo + _STEP * (np.sign(own - iteration) + 3 * np.sign(spec.sims - sims))
