"""Strength against cost: a run's curve, and all else that is known of the run."""

import math
from typing import Any

from msgspec import Struct

from zero.arena.rating.relative import home_ratings
from zero.registry import Registry
from zero.registry.ratings import Ratings
from zero.registry.records import Rated, Rating, Run, Scale, scale_of
from zero.registry.selectors import find_run, newest_run
from zero.registry.standings import Standing, checkpoint_standing
from zero.reports.forecasts import Expected, Forecast, Forecaster, can_forecast
from zero.reports.health import metric_warnings, rating_warnings, self_play_warnings
from zero.reports.milestones import Milestone, milestones
from zero.reports.startup import share_after_startup, with_startup
from zero.storage.manifest import Ancestor, Budget, Cost, Judging, PastRating, Records, Segment, Team

# The measures of cost, and the field of a Standing that holds each.
COSTS = {"time": "train_seconds", "iterations": "iteration", "games": "train_games", "device-hours": "device_hours"}
TIMES = ("time", "device-hours")

Metrics = list[dict[str, float]]  # for each iteration


class ImportedRating(Rated, frozen=True):
    """A point of a run's curve, as measured in the home that exported the run."""

    cost: Cost
    sims: int
    rated_games: int
    ladder: str | None

    @property
    def rating(self) -> Rating:
        return Rating.from_fields(self, games=self.rated_games)

    def cost_of(self, x: str) -> float:
        cost, share = self.cost, share_after_startup(self.cost.seconds, self.cost.startup_seconds)
        costs = (share * cost.seconds, cost.iteration, cost.games, share * cost.device_hours)
        return dict(zip(COSTS, costs, strict=True))[x]


class RunSummary(Struct, frozen=True):
    """All that `zero show` knows of a run. Fields may be added, never renamed."""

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
    metrics: Metrics
    warnings: list[str]  # signs that the run is not learning
    scale: Scale
    rules_version: int
    opponents: list[str]
    budget: Budget
    ladder: str | None  # as in a Standing
    anchor: str | None
    forecast: Forecast | None = None  # for the next round rating
    expected: list[Expected] = []  # the forecast strength, up to twice the training so far
    judging: Judging | None = None
    records: Records | None = None
    team: Team | None = None
    stake: float | None = None  # these four are as in a Standing
    ladder_margin: int | None = None
    improving: bool | None = None
    last_doubling: str | None = None

    def rows(self) -> Metrics:
        return self.metrics


def cost_of(row: Standing, x: str) -> float:
    """A checkpoint's cost in the measure `x`. Times leave out start-up."""
    cost = getattr(row, COSTS[x])
    return cost * share_after_startup(row.train_seconds, row.startup_seconds) if x in TIMES else cost


def is_placed(row: Standing) -> bool:
    """Whether a row has a rating, or at least a bound on one."""
    return math.isfinite(row.strength())


def summarize(registry: Registry, name: str, sims: int, anchor: str | None) -> RunSummary:
    run = newest_run(registry) if name.lower() == "latest" else find_run(registry, name)
    return summarize_run(registry, run, home_ratings(registry, anchor, [run], run.game, sims).of(run), sims)


def metrics_of(registry: Registry, run: Run) -> Metrics:
    return [{"iteration": iteration, **values} for iteration, values in registry.runs.metrics(run).items()]


def summarize_run(
    registry: Registry, run: Run, ratings: Ratings, sims: int, metrics: Metrics | None = None
) -> RunSummary:
    checkpoints, info = registry.runs.checkpoints(run), run.info
    curve = with_startup([checkpoint_standing(ratings, each, sims) for each in checkpoints])
    metrics = metrics_of(registry, run) if metrics is None else metrics
    warnings = rating_warnings(curve) | self_play_warnings(metrics[-1] if metrics else {}, info)
    warnings |= metric_warnings(metrics)
    scale, imported = scale_of(info.seats), checkpoints[-1].imported_ratings if checkpoints else ()
    forecaster = Forecaster(curve if can_forecast(run.status) else [])
    return RunSummary(
        *(run.name, run.game, info.algorithm, run.status, run.note or None, info.seed),
        *(info.zero_version, info.jax_version, info.config, info.ancestors),
        hardware=checkpoints[-1].cost.segments if checkpoints else (),
        sims=run.sims(sims),
        checkpoints=curve,
        milestones=milestones(checkpoints, ratings, sims),
        imported_ratings=tuple(_imported(past, scale) for past in imported),
        metrics=metrics,
        warnings=list(warnings.values()),
        scale=scale,
        rules_version=info.rules_version,
        opponents=[each.agent for each in info.opponents],
        budget=run.budget,
        **ratings.context(),
        forecast=forecaster.next_forecast(),
        expected=forecaster.fan(),
        judging=info.judging,
        records=info.records,
        team=info.team,
        improving=curve[-1].improving if curve else None,
        last_doubling=curve[-1].last_doubling if curve else None,
    )


def _imported(past: PastRating, scale: Scale) -> ImportedRating:
    """An export file keeps a mean return in its `elo` fields."""
    fields = Rating.recorded(past, scale).as_fields()
    return ImportedRating(past.cost, past.sims, past.rated_games, past.ladder, scale=scale, **fields)
