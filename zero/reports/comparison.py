"""`zero compare`: runs side by side."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from zero.errors import UsageError, choice
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.registry.standings import Standing
from zero.reports.curves import COSTS, RunSummary, cost_of, is_placed, summarize

_OVERSHOOT = 1.02  # `--for` ends a little late, and by a different amount each time


class AtEqualCost(Struct, frozen=True):
    cost: float
    checkpoints: dict[str, Standing | None]  # each run's newest rated checkpoint that cost no more


class Comparison(Struct, frozen=True):
    x: str
    runs: list[RunSummary]
    equal_cost: list[AtEqualCost]
    differences: dict[str, dict[str, Any]]  # by setting, then by run; only settings that all their learners have


def compare(
    registry: Registry, names: Sequence[str], x: str = "time", sims: int = RATED_SIMS, anchor: str | None = None
) -> Comparison:
    x = choice("--x", x, COSTS)
    runs = list({each.run: each for each in (summarize(registry, name, sims, anchor) for name in names)}.values())
    if other := next((each for each in runs if each.game != runs[0].game), None):
        raise UsageError(f"{runs[0].run} plays {runs[0].game} and {other.run} plays {other.game}: they share no scale.")
    if other := next((each for each in runs if each.rules_version != runs[0].rules_version), None):
        raise UsageError(f"{runs[0].run} and {other.run} have different rules versions: they share no scale.")
    curves = {each.run: list(filter(is_placed, each.checkpoints)) for each in runs}
    shared = min((cost_of(curve[-1], x) for curve in curves.values() if curve), default=0)
    equal_cost = [
        AtEqualCost(cost, {run: _newest_within(curve, x, cost) for run, curve in curves.items()})
        for cost in (shared / 4, shared / 2, shared)
        if shared
    ]
    settings = {each.run: _settings(each) for each in runs}
    by_key = {key: {run: own.get(key) for run, own in settings.items()} for each in settings.values() for key in each}
    if len({each.algorithm for each in runs}) > 1:
        by_key = {key: row for key, row in by_key.items() if all(key in own for own in settings.values())}
    return Comparison(
        x, runs, equal_cost, {key: row for key, row in by_key.items() if len(set(map(repr, row.values()))) > 1}
    )


def _newest_within(curve: Sequence[Standing], x: str, cost: float) -> Standing | None:
    limit = cost * (_OVERSHOOT if x in ("time", "device-hours") else 1)
    return next((row for row in reversed(curve) if cost_of(row, x) <= limit), None)


def _settings(run: RunSummary) -> dict[str, Any]:
    device = run.checkpoints[-1].device if run.checkpoints else None
    parent = run.ancestors[0].agent if run.ancestors else None
    facts = {"algorithm": run.algorithm, "seed": run.seed, "device": device, "parent": parent}
    return facts | {"opponents": " ".join(run.opponents) or None} | run.config
