"""Measuring well-known players against the rungs, so that a rating can be read as "scores 70% against GNU Go"."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from zero.arena.arena import Arena, Line, Pairing
from zero.arena.ladders.calibration import Progress
from zero.arena.ladders.selection import games_needed
from zero.arena.rating.fit import ELO, Z95
from zero.arena.schedule.goal import Goal
from zero.arena.schedule.limits import Limits
from zero.arena.schedule.rounds import play_rounds
from zero.errors import UsageError
from zero.players.spec import AnchorSpec, EngineSpec, PlayerSpec
from zero.storage.ladder import Landmark

_MAX_NAME = 60
_LOPSIDED = 0.05  # a curve is measured out to the first rung that scores this little, or concedes this little
_RUNGS_THAT_PLACE = 4  # each rung plays a quarter of the games that the precision takes
_SLOPE_DEVIATION = 1.0  # of the prior on the slope's logarithm, which keeps the slope finite


def checked_landmark(name: str) -> str:
    if not ((name := name.strip()).isprintable() and 0 < len(name) <= _MAX_NAME):
        raise UsageError(f"A landmark's name is one line of up to {_MAX_NAME} characters, not {name[:80]!r}.")
    return name


def rate_landmarks(
    arena: Arena, players: Mapping[str, PlayerSpec], precision: float, progress: Progress
) -> dict[str, Landmark]:
    """The landmarks, by name. Stored games count, so a second call plays none."""
    ids, rounds, each_rung = arena.pool.enter(list(players.values())), list[int](), games_needed(0, precision)

    def count(games: int) -> None:
        rounds.append(games)
        progress("Rating landmarks", sum(rounds), max(sum(rounds), int(3 * len(ids) * each_rung)))

    play_rounds(arena, ids, Goal(precision=2 * precision), limits=Limits(on_round=count))
    for id_ in ids:
        while pairs := _next_rung(arena, id_, math.ceil(each_rung / _RUNGS_THAT_PLACE)):
            count(arena.sample_games * len(arena.play(pairs)))
            arena.rating_list.refit()
    return {name: _landmark_of(arena, name, id_) for name, id_ in zip(players, ids, strict=True)}


def _next_rung(arena: Arena, player: int, games: int) -> list[tuple[Pairing, Line]]:
    """The player's missing games against the nearest rung, going outward until results are lopsided."""
    rungs, rating = arena.rating_list.rungs, arena.rating_list.ratings[player]
    (played,), (scored,) = arena.rating_list.points([player], list(rungs))
    is_above = np.array(list(rungs.values())) > rating.strength
    for numbers, of_weaker in ((np.flatnonzero(is_above), scored), (np.flatnonzero(~is_above)[::-1], played - scored)):
        for n in numbers:
            pairing, samples = (player, list(rungs)[n]), math.ceil((games - played[n]) / arena.sample_games)
            if samples > 0 and (openings := arena.new_openings(pairing, samples)):
                return [(pairing, opening) for opening in openings]
            if of_weaker[n] <= _LOPSIDED * played[n]:
                break
    return []


def _landmark_of(arena: Arena, name: str, player: int) -> Landmark:
    """A landmark from the player's stored games. A player that won or lost them all has a bound, and no curve."""
    spec, rating, rungs = arena.pool.specs[player], arena.rating_list.ratings[player], arena.rating_list.rungs
    is_in_every_home = isinstance(spec, AnchorSpec) or (isinstance(spec, EngineSpec) and spec.kind == "gnugo")
    elo, low, high = (None if each is None else round(each) for each in (rating.value, rating.low, rating.high))
    (played,), (scored,) = arena.rating_list.points([player], list(rungs))
    found = Landmark(name, spec.name if is_in_every_home else None, elo, low, high, int(played.sum()))
    if not 0 < scored.sum() < played.sum():
        return found
    even, margin, slope = fit_curve(np.array(list(rungs.values()), float), played, played - scored)
    return replace(found, elo=round(even), elo_low=round(even - margin), elo_high=round(even + margin), slope=slope)


def fit_curve(elo: np.ndarray, played: np.ndarray, scored: np.ndarray) -> tuple[float, float, float]:
    """A logistic curve through the rungs' scores: the rating that scores a half, its margin, and the slope."""

    def odds(x: np.ndarray) -> np.ndarray:
        return np.exp(x[1]) * (elo / ELO - x[0])

    def loss(x: np.ndarray) -> float:
        return (
            (x[1] / _SLOPE_DEVIATION) ** 2 / 2 - scored @ log_expit(odds(x)) - (played - scored) @ log_expit(-odds(x))
        )

    x = minimize(loss, [np.average(elo, weights=played) / ELO, 0.0]).x
    slopes = np.stack([np.full_like(elo, -np.exp(x[1])), odds(x)])  # [2, rungs], of the odds by each parameter
    variance = played * expit(odds(x)) * expit(-odds(x))
    information = slopes * variance @ slopes.T + np.diag([0, _SLOPE_DEVIATION**-2])
    # Some rungs suit a landmark more than others, and more games do not average that out (Pearson's dispersion).
    mismatch = np.square(scored - played * expit(odds(x))) / variance.clip(min=0.5)
    dispersion = max(1.0, mismatch.sum() / max(1, np.count_nonzero(played) - 2))
    margin = Z95 * ELO * math.sqrt(dispersion * np.linalg.inv(information)[0, 0])
    return float(ELO * x[0]), min(margin, 1e4), round(min(10.0, max(0.01, math.exp(x[1]))), 3)
