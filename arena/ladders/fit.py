"""Ratings from the games among a ladder's candidates alone, whatever else their rating list holds."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from zero.arena.rating.fit import STEP_ELO, Evidence, Link, estimate
from zero.arena.rating.rating_list import RatingList
from zero.players.spec import CheckpointSpec

_VAGUE, _EXPECTED_STEP = 5000, 200  # Elo


class CandidateFit(NamedTuple):
    """Its players are the rungs that are there already, and the candidates. It numbers them from 0."""

    ids: list[int]  # the player id of each
    elo: np.ndarray  # [players]
    margins: np.ndarray  # [players, players], of the gap between two
    games: np.ndarray  # [players, players]

    @property
    def gaps(self) -> np.ndarray:
        """[players, players]: how far the second is above the first."""
        return self.elo[None] - self.elo[:, None]


def fit_candidates(
    rating_list: RatingList, base: Mapping[int, float], candidates: Mapping[int, CheckpointSpec], guess: bool = False
) -> CandidateFit:
    """Both are by player id. A `guess` also counts what is expected of the candidates, to steer the first games."""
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
