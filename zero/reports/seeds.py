"""The curves that views draw. Runs that differ only in their seed make one, whose band includes their spread."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict
from scipy.special import stdtrit

from zero.registry.records import Rating
from zero.reports.curves import RunSummary, cost_of, is_placed
from zero.runtime.text import spelled
from zero.storage.manifest import Cost
from zero.storage.recipe import earlier_settings

_MOST_KEYS = 3  # in a label
_MOST_POINTS = 24  # of a mean curve


class Point(Struct, frozen=True):
    """A rating at a cost. A point with only `low` or only `high` is a bound."""

    cost: float
    value: float | None
    low: float | None
    high: float | None
    rated_games: int
    agent: str | None = None  # None for a mean over seeds

    @property
    def rating(self) -> Rating:
        return Rating(self.value, self.low, self.high, self.rated_games)


class Curve(Struct, frozen=True):
    """The strength against cost of one run, or the mean of several seeds."""

    label: str
    runs: list[str]
    settings: dict[str, Any]  # the settings that tell this curve from the others
    points: list[Point]
    joined: bool = True  # false for imported agents, since nothing was measured between them
    history: list[Point] = []  # as an exporter measured it, if that was on this scale
    expected: list[Point] = []  # the forecast for one run, with 80% ranges


def settings_of(run: RunSummary) -> dict[str, Any]:
    device, player = (run.checkpoints[-1].device, run.checkpoints[-1].player) if run.checkpoints else (None, None)
    parent = run.ancestors[0].agent if run.ancestors else None
    facts = {"algorithm": run.algorithm, "seed": run.seed, "device": device, "parent": parent}
    facts |= {"opponents": " ".join(run.opponents) or None, "player": player}
    facts |= {"team": "+".join(run.team.labels) if run.team else None} | (asdict(run.judging) if run.judging else {})
    facts |= {"records": run.records.digest, "records_share": run.records.share} if run.records else {}
    config = run.config if player else earlier_settings(run.game) | run.config
    return facts | {f"settings.{key}" if key in facts else key: value for key, value in config.items()}


def group_seeds(runs: Sequence[RunSummary]) -> list[list[RunSummary]]:
    """Group runs that differ only in seed. An unfinished, unrated or imported run stands alone, as does a repeat."""
    groups: list[list[RunSummary]] = []
    for run in sorted(runs, key=lambda run: run.status == "removed"):  # a seed that was trained again takes its place
        alike = (
            group
            for group in groups
            if _can_join(run) and _can_join(group[0]) and _variant(group[0]) == _variant(run)
            if run.seed not in (each.seed for each in group) and _overlap([*group, run])
        )
        if group := next(alike, None):
            group.append(run)
        else:
            groups.append([run])
    place = {run.run: number for number, run in enumerate(runs)}
    groups = [sorted(group, key=lambda run: place[run.run]) for group in groups]
    return sorted(groups, key=lambda group: place[group[0].run])


def curves_of(groups: Sequence[Sequence[RunSummary]], x: str) -> list[Curve]:
    differing = _differing([_variant(group[0]) for group in groups])
    labels = [_label(group, _against_siblings(group, groups)) for group in groups]
    return [
        Curve(
            label if labels.count(label) == 1 else _label(group, {}),
            [run.run for run in group],
            settings,
            _mean_curve(group, x) if len(group) > 1 else _own_curve(group[0], x),
            joined=group[0].status != "imported",
            history=_history(group[0], x) if len(group) == 1 else [],
            expected=_expected(group[0]) if len(group) == 1 and x == "time" else [],
        )
        for group, settings, label in zip(groups, differing, labels, strict=True)
    ]


def _can_join(run: RunSummary) -> bool:
    """`zero rm` deletes a run's weights, and leaves what was measured of it."""
    cost = Cost(run.checkpoints[-1].iteration or 0, segments=run.hardware) if run.checkpoints else Cost()
    has_finished = run.status == "finished" or (run.status == "removed" and run.budget.is_spent(cost))
    return has_finished and any(row.rating.value is not None for row in run.checkpoints)


def _overlap(runs: Sequence[RunSummary]) -> bool:
    """Whether the runs' rated costs overlap. A mean curve has only the costs that every seed has passed."""
    rated = [[row for row in run.checkpoints if row.rating.value is not None] for run in runs]
    return all(
        max(cost_of(rows[0], x) for rows in rated) <= min(cost_of(rows[-1], x) for rows in rated)
        for x in ("time", "iterations")
    )


def _variant(run: RunSummary) -> dict[str, Any]:
    """What the seeds of one curve share. That includes the budget, since the learning rate decays toward its end."""
    budget = {"budget_seconds": run.budget.seconds, "budget_iterations": run.budget.iterations}
    budget |= {"budget_counts_startup": run.budget.counts_startup or not run.budget.seconds}
    return {key: value for key, value in settings_of(run).items() if key != "seed"} | budget


def _differing(variants: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Learners have different presets anyway, so a setting counts only where it differs within one learner."""

    def differs(key: str, own: dict[str, Any]) -> bool:
        peers = (each for each in variants if key == "algorithm" or each["algorithm"] == own["algorithm"])
        return any(each.get(key) != own[key] for each in peers if each["device"])  # None without a checkpoint

    return [{key: value for key, value in own.items() if differs(key, own)} for own in variants]


def _against_siblings(group: Sequence[RunSummary], groups: Sequence[Sequence[RunSummary]]) -> dict[str, Any]:
    """The settings that tell several seeds from the curves that are nearly like them, as a sweep's variants are."""
    if len(group) == 1:
        return {}

    def told(others: Sequence[Sequence[RunSummary]]) -> dict[str, Any]:
        own = _differing([_variant(each[0]) for each in (group, *others)])[0]
        return {key: value for key, value in own.items() if value is not None and not _is_limit(key, own)}

    near = sorted((each for each in groups if 0 < len(told([each])) <= _MOST_KEYS), key=lambda each: len(told([each])))
    siblings: list[Sequence[RunSummary]] = []
    for each in [each for each in near if len(each) > 1] or near[:1]:
        siblings += [each] * (len(told([*siblings, each])) <= _MOST_KEYS)
    return told(siblings)


def _label(group: Sequence[RunSummary], settings: dict[str, Any]) -> str:
    if len(group) == 1:
        return group[0].run
    return f"{spelled(settings) or f'{group[0].run} to {group[-1].run}'} ({len(group)} seeds)"


def _is_limit(key: str, settings: dict[str, Any]) -> bool:
    """Whether `key` is the growth limit of a size in `settings`. A chosen size is its own limit, so labels omit it."""
    return key.startswith("max_") and key.removeprefix("max_") in settings


def _own_curve(run: RunSummary, x: str) -> list[Point]:
    rated = ((row, row.rating) for row in filter(is_placed, run.checkpoints))
    return [Point(cost_of(row, x), each.value, each.low, each.high, each.games, row.agent) for row, each in rated]


def _history(run: RunSummary, x: str) -> list[Point]:
    comparable = (run.ladder or run.scale == "return") and not run.anchor
    rated = ((past, past.rating) for past in run.imported_ratings if (past.ladder, past.sims) == (run.ladder, run.sims))
    return [
        Point(past.cost_of(x), each.value, each.low, each.high, each.games, f"{run.run}@{past.cost.iteration}")
        for past, each in rated
        if comparable and each.value is not None
    ]


def _expected(run: RunSummary) -> list[Point]:
    startup = max((row.startup_seconds or 0 for row in run.checkpoints), default=0)
    return [Point(each.seconds - startup, each.elo, each.elo_low, each.elo_high, 0) for each in run.expected]


def _mean_curve(group: Sequence[RunSummary], x: str) -> list[Point]:
    """The mean over seeds, at the costs that all have passed. Each seed's curve is interpolated linearly."""
    seeds = [[each for each in _own_curve(run, x) if each.value is not None] for run in group]
    first, last = max(seed[0].cost for seed in seeds), min(seed[-1].cost for seed in seeds)
    if first > last:
        return []
    costs = np.unique([first, last, *(each.cost for each in max(seeds, key=len) if first < each.cost < last)])
    costs = costs[np.unique(np.linspace(0, len(costs) - 1, _MOST_POINTS).round().astype(int))]
    measured = [
        np.array([(each.cost, each.value, each.rating.margin, each.rated_games) for each in seed]) for seed in seeds
    ]
    values, margins, games = (
        np.array([np.interp(costs, seed[:, 0], seed[:, n]) for seed in measured]) for n in (1, 2, 3)
    )
    count, mean = len(seeds), values.mean(axis=0)
    of_seeds = stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(count)
    # Seeds can agree by luck. Without a ladder they also share most of the error of their games.
    independent = group[0].ladder or group[0].scale == "return"
    of_games = np.sqrt(np.square(margins).mean(axis=0) / (count if independent else 1))
    margin = np.maximum(of_seeds, of_games)
    columns = (costs, mean, mean - margin, mean + margin, games.sum(axis=0).round().astype(int))
    return [Point(*row) for row in zip(*(each.tolist() for each in columns), strict=True)]
