"""Playing the games that choose a ladder's rungs and fix their ratings.

Each round is planned from the stored games alone, so a build that was killed goes on where it was.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from zero.arena.arena import Arena, Pairing
from zero.arena.ladders.candidates import TOP_SIMS, filler, variants_among
from zero.arena.ladders.selection import MAX_GAP, choose_rungs, games_left, games_needed
from zero.arena.rating.fit import STEP_ELO, Evidence, Link, estimate
from zero.players.compiled import batch_size
from zero.players.spec import CheckpointSpec

Progress = Callable[[str, int, int], None]  # called with a stage's name, its games so far, and its estimated total

_BLOCK, _SURVEY_GAMES = 16, 80  # games of one pairing in the survey, and of each candidate
_MOST_A_ROUND = 256  # games for one link
_PAST_A_RUNG = 0.25  # the share of a link's games that are played against the next rung beyond it
_MOST_GAMES = 2  # the limit for a pairing, as a multiple of what a link should need
_VAGUE, _EXPECTED_STEP = 5000, 200  # Elo
_WIDEST_PAIRING = 480  # Elo
_MET_BEFORE = 200  # Elo; in the survey, each block that two have played counts as this much more distance


class Calibrated(NamedTuple):
    spec: CheckpointSpec
    elo: float
    margin: float  # of its gap to the rung below


class CandidateFit(NamedTuple):
    """Ratings of the existing rungs and the candidates, indexed from 0."""

    ids: list[int]  # the player id at each index
    elo: np.ndarray  # [players]
    margins: np.ndarray  # [players, players], of the gap between two
    games: np.ndarray  # [players, players]

    @property
    def gaps(self) -> np.ndarray:
        """[players, players]: how far the second is above the first."""
        return self.elo[None] - self.elo[:, None]


class Calibration:
    """`base` maps the existing rungs' player ids to their ratings. A path is a list of indices into a CandidateFit."""

    def __init__(self, arena: Arena, base: Mapping[int, float], precision: float, progress: Progress) -> None:
        self._arena, self._base, self._precision, self._progress = arena, base, precision, progress
        self._candidates: dict[int, CheckpointSpec] = {}
        self._out_of_openings: set[Pairing] = set()

    def run(self, candidates: Sequence[CheckpointSpec]) -> tuple[list[Calibrated], int]:
        """The new rungs, weakest first, and the number of games that they were fitted to."""
        rating_list = self._arena.rating_list
        played = (rating_list.players[id_] for id_, rating in rating_list.ratings.items() if rating.games)
        fit = self._survey([*candidates, *variants_among(played, candidates)])
        if any(spec.sims for spec in candidates):
            strongest = sorted(self._candidates, key=lambda id_: fit.elo[fit.ids.index(id_)])[-2:]
            self._survey([replace(self._candidates[id_], sims=TOP_SIMS, epsilon=0) for id_ in strongest])
        while True:
            fit = self._fit()
            path = self._path(fit)
            if fillers := list(self._fillers(fit, path)):
                self._survey(fillers)
            elif not (self._challenge(fit, path[-1]) or self._calibrate(fit, path)):
                links = itertools.pairwise(path)
                rungs = [Calibrated(self._candidates[fit.ids[b]], fit.elo[b], fit.margins[a, b]) for a, b in links]
                return rungs, int(fit.games.sum() // 2)

    def _fit(self, guess: bool = False) -> CandidateFit:
        """Fit only the games among the candidates and the base. `guess` adds priors that steer the first games."""
        rating_list, base, candidates = self._arena.rating_list, self._base, self._candidates
        rating_list.read()
        is_member = np.isin(list(rating_list.index), [*base, *candidates])
        ids = list(itertools.compress(rating_list.index, is_member))
        random, number = next(iter(base)), {id_: n for n, id_ in enumerate(ids)}
        links = [Link(random, id_, _VAGUE) for id_ in candidates] + _expectations(random, candidates) * guess
        found = estimate(
            Evidence.of(rating_list.games).among(is_member),
            len(ids),
            number[random],
            [link._replace(a=number[link.a], b=number[link.b]) for link in links],
            robust=True,
            rungs={number[id_]: elo for id_, elo in base.items()},
        )
        margins = np.stack([found.margins_from(n) for n in range(len(ids))])
        return CandidateFit(ids, found.elo, margins, rating_list.points(ids, ids)[0])

    def _survey(self, specs: Sequence[CheckpointSpec]) -> CandidateFit:
        """A Swiss tournament: each candidate meets one whose rating is near its own, and whom it has not met yet."""
        self._candidates |= dict(zip(self._arena.pool.enter(specs), specs, strict=True))
        while True:
            fit = self._fit(guess=True)
            short = (_SURVEY_GAMES - fit.games.sum(axis=1)).clip(min=0) * np.isin(fit.ids, list(self._candidates))
            waiting, is_open, pairings = short > 0, self._open_pairings(fit), {}
            for a in np.argsort(fit.elo):
                distance = np.abs(fit.gaps[a]) + _MET_BEFORE * (fit.games[a] / _BLOCK + ~waiting / 2)
                if waiting[a] and is_open[a].any():
                    b = int(np.where(is_open[a], distance, np.inf).argmin())
                    pairings[a, b], waiting[[a, b]] = _BLOCK, False
            if not pairings:
                return fit
            self._play(fit, pairings, "Surveying the candidates", int(short.sum() * 0.6))

    def _path(self, fit: CandidateFit) -> list[int]:
        specs = [self._candidates.get(id_) for id_ in fit.ids]
        sims = np.array([spec.sims if spec else 0 for spec in specs])
        runs = np.array([spec.checkpoint.run.id if spec else -1 for spec in specs])
        margins = fit.margins * self._open_pairings(fit)  # a gap that its own games cannot narrow counts as known
        return choose_rungs(fit.elo, margins, fit.ids.index(list(self._base)[-1]), sims, runs, self._precision)

    def _fillers(self, fit: CandidateFit, path: Sequence[int]) -> Iterator[CheckpointSpec]:
        """New candidates for the gaps that games have shown to be too wide."""
        for a, b in itertools.pairwise(path):
            if fit.gaps[a, b] > MAX_GAP and fit.games[a, b]:
                lower = itertools.compress(fit.ids, fit.gaps[a] < fit.gaps[a, b] / 2)
                below = [self._candidates[id_] for id_ in lower if id_ in self._candidates]
                if found := filler(self._candidates[fit.ids[b]], below, self._candidates.values()):
                    yield found

    def _challenge(self, fit: CandidateFit, top: int) -> bool:
        """The survey is too short to show a small lead, so the strongest candidate gets more games against the top."""
        best = int(fit.elo.argmax())
        if not self._open_pairings(fit)[top, best] or fit.games[top, best] >= _MOST_A_ROUND:
            return False
        games_left = int(_MOST_A_ROUND - fit.games[top, best])
        self._play(fit, {(top, best): 4 * _BLOCK}, "Looking for a higher rung", games_left)
        return True

    def _calibrate(self, fit: CandidateFit, path: Sequence[int]) -> bool:
        """Play one round, or return False if no link can be measured better.

        A link's games at most double in a round, since the next fit may choose other rungs.
        """
        left, is_open = games_left(fit.gaps, fit.margins, self._precision), self._open_pairings(fit)
        rungs, pairings = [*map(fit.ids.index, list(self._base)[-2:-1]), *path], Counter[tuple[int, int]]()
        for n in range(len(rungs) - len(path), len(rungs) - 1):
            a, b = rungs[n : n + 2]
            games = np.clip(min(left[a, b], fit.games[a, b]), 2 * _BLOCK, _MOST_A_ROUND) * (left[a, b] > 0)
            around = [(rungs[n - 1], b)] * (n > 0) + [(a, above) for above in rungs[n + 2 : n + 3]]
            around = [pairing for pairing in around if is_open[pairing] and fit.gaps[pairing] < _WIDEST_PAIRING]
            pairings[a, b] += int(games * (1 - _PAST_A_RUNG)) * is_open[a, b]
            # When two neighbours have played all their openings, this pairing gets all the games.
            for pairing in around[:1]:
                pairings[pairing] += int(games * (_PAST_A_RUNG if is_open[a, b] else 1))
        self._play(fit, +pairings, f"Calibrating {len(path) - 1} rungs", int(left[path[:-1], path[1:]].sum()))
        return bool(+pairings)

    def _open_pairings(self, fit: CandidateFit) -> np.ndarray:
        """[players, players]: whether two can and should play more."""
        is_open = fit.games < _MOST_GAMES * games_needed(MAX_GAP, self._precision)
        for a, b in (map(fit.ids.index, pairing) for pairing in self._out_of_openings):
            is_open[a, b] = is_open[b, a] = False
        return is_open & ~np.eye(len(is_open), dtype=bool)

    def _play(self, fit: CandidateFit, pairings: Mapping[tuple[int, int], int], stage: str, left: int) -> None:
        arena, pairs, stored = self._arena, [], int(fit.games.sum() // 2)
        for (a, b), games in pairings.items():
            openings = arena.new_openings(pairing := (fit.ids[a], fit.ids[b]), math.ceil(games / arena.sample_games))
            pairs += [(pairing, opening) for opening in openings]
            if not openings:
                self._out_of_openings.add(pairing)
        at_once, total = 16 * batch_size(arena.devices), stored + max(left, len(pairs) * arena.sample_games)
        for first in range(0, len(pairs), at_once):
            self._progress(stage, stored + first * arena.sample_games, total)
            arena.play(pairs[first : first + at_once])


def _expectations(random: int, candidates: Mapping[int, CheckpointSpec]) -> list[Link]:
    """More training, more search and fewer random moves should each make a candidate stronger."""
    runs: dict[int, list[int]] = {}
    weights: dict[int, list[int]] = {}
    order = {id_: (-spec.epsilon, spec.checkpoint.cost.iteration, spec.sims) for id_, spec in candidates.items()}
    for id_ in sorted(order, key=order.__getitem__):
        spec = candidates[id_]
        weights.setdefault(spec.checkpoint.id, []).append(id_)
        if not (spec.sims or spec.epsilon):
            runs.setdefault(spec.checkpoint.run.id, [random]).append(id_)
    chains = (*runs.values(), *weights.values())
    return [Link(a, b, STEP_ELO, _EXPECTED_STEP) for chain in chains for a, b in itertools.pairwise(chain)]
