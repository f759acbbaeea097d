"""Playing the games that choose a ladder's rungs and fix their ratings.

Each round is planned from the stored games alone, so a build that was killed goes on where it was.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from zero.arena.arena import Arena
from zero.arena.ladders.candidates import TOP_SIMS, filler, variants_among
from zero.arena.ladders.selection import MAX_GAP, choose_rungs, games_left, games_needed
from zero.arena.rating.fit import Evidence, Link, estimate
from zero.players.compiled import batch_size
from zero.players.spec import CheckpointSpec

Progress = Callable[[str, int, int], None]  # hears a stage's name, its games so far, and about how many it takes

_BLOCK, _SURVEY_GAMES = 16, 80  # games of one pairing in the survey, and of each candidate
_MOST_A_ROUND = 256  # games for one link
_PAST_A_RUNG = 0.25  # the share of a link's games that reach down to the next rung but one
_MOST_GAMES = 2  # times what a link should need
_VAGUE, _STEP = 5000, 200  # Elo


class Calibrated(NamedTuple):
    spec: CheckpointSpec
    elo: float
    margin: float  # of its gap to the rung below


class Calibration:
    """`base` has the player ids and ratings of the rungs that are there already. Players are numbered by their ids."""

    def __init__(self, arena: Arena, base: Mapping[int, float], precision: float, progress: Progress) -> None:
        self._arena, self._base, self._precision, self._progress = arena, base, precision, progress
        self._candidates: dict[int, CheckpointSpec] = {}
        self._out_of_openings: set[frozenset[int]] = set()

    @property
    def games(self) -> int:
        """All that are stored among the rungs and the candidates."""
        return int(self._met.sum() // 2)

    def run(self, candidates: Sequence[CheckpointSpec]) -> list[Calibrated]:
        """The new rungs, weakest first."""
        rating_list = self._arena.rating_list
        played = (rating_list.players[id_] for id_, rating in rating_list.ratings.items() if rating.games)
        self._survey([*candidates, *variants_among(played, candidates)])
        if any(spec.sims for spec in candidates):
            strongest = sorted(self._candidates, key=lambda id_: self._elo[self._number[id_]])[-2:]
            self._survey([replace(self._candidates[id_], sims=TOP_SIMS, epsilon=0) for id_ in strongest])
        while True:
            path = self._path()
            if fillers := list(self._fillers(path)):
                self._survey(fillers)
            elif not self._calibrate(path):
                links = itertools.pairwise(path)
                return [Calibrated(self._candidates[self._ids[b]], self._elo[b], self._margins[a, b]) for a, b in links]

    def _survey(self, specs: Sequence[CheckpointSpec]) -> None:
        """A Swiss tournament: each candidate meets one whose rating is near its own, and whom it has not met yet."""
        self._candidates |= dict(zip(self._arena.pool.enter(specs), specs, strict=True))
        while True:
            self._estimate(self._expectations())
            short = (_SURVEY_GAMES - self._met.sum(axis=1)).clip(min=0) * np.isin(self._ids, list(self._candidates))
            waiting, pairings = short > 0, {}
            for a in np.argsort(self._elo):
                unfit = np.abs(self._elo - self._elo[a]) + _STEP * self._met[a] / _BLOCK + _STEP / 2 * ~waiting
                others = (b for b in np.argsort(unfit) if b != a and frozenset((a, b)) not in self._exhausted())
                if waiting[a] and (b := next(others, None)) is not None:
                    pairings[a, b], waiting[[a, b]] = _BLOCK, False
            if not pairings:
                return
            self._play(pairings, "Surveying the candidates", int(short.sum() * 0.6))

    def _path(self) -> list[int]:
        self._estimate()
        specs = [self._candidates.get(id_) for id_ in self._ids]
        sims = np.array([spec.sims if spec else 0 for spec in specs])
        family = np.array([2 * spec.checkpoint.run.id + (spec.sims > 0) if spec else -1 for spec in specs])
        foot = self._number[list(self._base)[-1]]
        return choose_rungs(self._elo, self._open_margins(), foot, sims, family, self._precision)

    def _fillers(self, path: Sequence[int]) -> Iterator[CheckpointSpec]:
        """New candidates for the gaps that games have shown to be too wide."""
        for a, b in itertools.pairwise(path):
            if self._elo[b] - self._elo[a] > MAX_GAP and self._met[a, b]:
                middle = (self._elo[a] + self._elo[b]) / 2
                below = [spec for id_, spec in self._candidates.items() if self._elo[self._number[id_]] < middle]
                if found := filler(self._candidates[self._ids[b]], below, self._candidates.values()):
                    yield found

    def _calibrate(self, path: Sequence[int]) -> bool:
        """Plays one round, unless every link is measured well enough. A link's games at most double, since the next
        look may choose another."""
        left = games_left(self._elo[None] - self._elo[:, None], self._open_margins(), self._precision)
        pairings: dict[tuple[int, int], float] = {}
        below = [None, *(self._number[id_] for id_ in list(self._base)[-2:-1]), *path[:-2]]
        for lower, (a, b) in zip(below[1 - len(path) :], itertools.pairwise(path), strict=False):
            if left[a, b]:
                games = np.clip(min(left[a, b], self._met[a, b]), 2 * _BLOCK, _MOST_A_ROUND)
                pairings[a, b] = games * (1 - _PAST_A_RUNG)
                if lower is not None and self._elo[b] - self._elo[lower] < 1.6 * MAX_GAP:
                    pairings[lower, b] = games * _PAST_A_RUNG
        self._play(pairings, f"Calibrating {len(path) - 1} rungs", int(left[path[:-1], path[1:]].sum()))
        return bool(pairings)

    def _open_margins(self) -> np.ndarray:
        """A gap that more games cannot narrow counts as known."""
        margins = np.where(self._met < _MOST_GAMES * games_needed(MAX_GAP, self._precision), self._margins, 0)
        for a, b in self._exhausted():
            margins[a, b] = margins[b, a] = 0
        return margins

    def _exhausted(self) -> set[frozenset[int]]:
        return {frozenset(self._number[id_] for id_ in pairing) for pairing in self._out_of_openings}

    def _play(self, pairings: Mapping[tuple[int, int], float], stage: str, left: int) -> None:
        arena, pairs = self._arena, []
        for (a, b), games in pairings.items():
            pairing, samples = (self._ids[a], self._ids[b]), math.ceil(games / arena.sample_games)
            openings = arena.new_openings(pairing, samples)
            pairs += [(pairing, opening) for opening in openings]
            if not openings:
                self._out_of_openings.add(frozenset(pairing))
        at_once, total = 16 * batch_size(arena.devices), self.games + max(left, len(pairs) * arena.sample_games)
        for first in range(0, len(pairs), at_once):
            self._progress(stage, self.games + first * arena.sample_games, total)
            arena.play(pairs[first : first + at_once])

    def _expectations(self) -> list[Link]:
        """More training, more search and fewer random moves should each make a candidate stronger."""
        ordered = sorted(self._candidates.items(), key=lambda item: (item[1].checkpoint.cost.iteration, item[1].sims))
        runs: dict[int, list[int]] = {}
        weights: dict[int, list[int]] = {}
        for id_, spec in sorted(ordered, key=lambda item: -item[1].epsilon):
            weights.setdefault(spec.checkpoint.id, []).append(id_)
            if not (spec.sims or spec.epsilon):
                runs.setdefault(spec.checkpoint.run.id, [next(iter(self._base))]).append(id_)
        chains = (*runs.values(), *weights.values())
        return [Link(a, b, 2 * _STEP, _STEP) for chain in chains for a, b in itertools.pairwise(chain)]

    def _estimate(self, expectations: Sequence[Link] = ()) -> None:
        """Fits the games among the rungs and the candidates. `expectations` are between player ids."""
        (rating_list := self._arena.rating_list).read()
        is_member = np.isin(list(rating_list.index), [*self._base, *self._candidates])
        self._ids = np.array(list(rating_list.index))[is_member].tolist()
        self._number = number = {id_: n for n, id_ in enumerate(self._ids)}
        fixed = {number[id_]: elo for id_, elo in self._base.items()}
        anchor, size = next(iter(fixed)), len(self._ids)
        links = [link._replace(a=number[link.a], b=number[link.b]) for link in expectations]
        links += [Link(anchor, number[id_], _VAGUE) for id_ in self._candidates]
        evidence = Evidence.of(rating_list.games).among(is_member)
        found = estimate(evidence, size, anchor, links, robust=True, rungs=fixed)
        self._elo, self._margins = found.elo, np.stack([found.margins_from(n) for n in range(size)])
        self._met = rating_list.points(self._ids, self._ids)[0]
