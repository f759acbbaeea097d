"""Strength against cost: a run's curve and its milestones."""

import math
from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Rating, Run, Scale, scale_of
from zero.registry.selectors import find_run, newest_run
from zero.registry.standings import Ratings, Standing
from zero.reports.health import rating_warnings, self_play_warnings
from zero.runtime.durations import format_duration
from zero.storage.manifest import Ancestor, PastRating, Segment

# The measures of cost, and the field of a Standing that holds each.
COSTS = {"time": "train_seconds", "iterations": "iteration", "games": "train_games", "device-hours": "device_hours"}


class Milestone(Struct, frozen=True):
    opponent: str
    opponent_elo: float
    checkpoint: Standing | None  # the first that is rated above it
    text: str
    opponent_mean_return: float | None  # in a game for one player, where `opponent_elo` repeats it


class ImportedRating(PastRating, frozen=True):
    """As with a Standing, these are null unless the game is for one player, and then the `elo` fields repeat them."""

    mean_return: float | None = None
    mean_return_low: float | None = None
    mean_return_high: float | None = None


class RunSummary(Struct, frozen=True):
    run: str
    game: str
    algorithm: str
    status: str
    note: str | None
    seed: int
    zero_version: str
    jax_version: str
    config: dict[str, Any]
    ancestors: tuple[Ancestor, ...]
    hardware: tuple[Segment, ...]
    sims: int
    checkpoints: list[Standing]
    milestones: list[Milestone]
    imported_ratings: tuple[ImportedRating, ...]  # the curve as its exporter measured it
    metrics: list[dict[str, float]]  # for each iteration
    warnings: list[str]  # signs that it is not learning
    scale: Scale
    rules_version: int
    opponents: list[str]


def cost_of(row: Standing, x: str) -> float:
    return getattr(row, COSTS[x])


def is_placed(row: Standing) -> bool:
    """It has a rating, or at least a bound."""
    return math.isfinite(row.strength())


def summarize(registry: Registry, name: str, sims: int = RATED_SIMS) -> RunSummary:
    run = newest_run(registry) if name.lower() == "latest" else find_run(registry, name)
    return summarize_run(registry, run, list_ratings(registry, run), sims)


def summarize_run(registry: Registry, run: Run, ratings: Ratings, sims: int) -> RunSummary:
    checkpoints, origin = registry.runs.checkpoints(run), run.origin
    curve = [ratings.standing(each, sims) for each in checkpoints]
    opponents = sorted((bar, name) for name, rating in ratings.named().items() if (bar := bar_of(rating)) is not None)
    metrics = [{"iteration": iteration, **values} for iteration, values in registry.runs.metrics(run).items()]
    warnings = rating_warnings(curve) | self_play_warnings(metrics[-1] if metrics else {}, origin)
    scale, imported = scale_of(origin.seats), checkpoints[-1].imported_ratings if checkpoints else ()
    return RunSummary(
        *(run.name, run.game, origin.algorithm, run.status, run.note or None, origin.seed),
        *(origin.zero_version, origin.jax_version, origin.config, origin.ancestors),
        hardware=checkpoints[-1].cost.segments if checkpoints else (),
        sims=run.sims(sims),
        checkpoints=curve,
        milestones=[_milestone(curve, name, bar) for bar, name in opponents] if any(map(is_placed, curve)) else [],
        imported_ratings=tuple(
            ImportedRating(**asdict(past) | Rating.recorded(past, scale).as_fields()) for past in imported
        ),
        metrics=metrics,
        warnings=list(warnings.values()),
        scale=scale,
        rules_version=origin.rules_version,
        opponents=[each.agent for each in origin.opponents],
    )


def list_ratings(registry: Registry, run: Run) -> Ratings:
    return Ratings(registry, registry.results.list_of(run.game, run.origin.rules_version))


def bar_of(rating: Rating) -> float | None:
    """What it takes to be above a player. One that has only ever won sets no bar that we know of."""
    return rating.high if rating.value is None else rating.value


def first_at(curve: Sequence[Standing], bar: float) -> Standing | None:
    return next((row for row in curve if row.rating.low is not None and row.strength() >= bar), None)


def _milestone(curve: Sequence[Standing], opponent: str, bar: float) -> Milestone:
    mean_return = bar if curve[0].scale == "return" else None
    if (row := first_at(curve, bar)) is None:
        return Milestone(opponent, bar, None, f"has not beaten {opponent} yet", mean_return)
    spent = " + ".join(
        f"{hours:.2g} {'core' if device == 'cpu' else device}-hours"
        for device, hours in (row.hours_by_device or {}).items()
    )
    when = f"at iteration {row.iteration}, after {format_duration(cost_of(row, 'time'), gap=' ')} ({spent})"
    return Milestone(opponent, bar, row, f"first beat {opponent} {when}", mean_return)
