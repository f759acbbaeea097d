"""`zero compare`: runs side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from zero.arena.rating.relative import home_ratings
from zero.errors import UsageError, choice
from zero.registry import Registry
from zero.registry.selectors import find_runs, newest_run
from zero.registry.standings import Standing
from zero.reports.curves import COSTS, TIMES, RunSummary, cost_of, is_placed, summarize_run
from zero.reports.seeds import Curve, curves_of, group_seeds, settings_of
from zero.reports.tables import Row, to_csv, with_settings
from zero.runtime.extras import require
from zero.storage.folders import write_file

_FIGURES = (".svg", ".png", ".pdf")
_OVERSHOOT = 1.02  # `--for` ends a little late, and by a different amount each time
_COLUMNS = "agent game algorithm iteration train_games train_seconds device device_hours sims scale ladder anchor"
_COLUMNS += " elo elo_low elo_high rated_games startup_seconds mean_return mean_return_low mean_return_high"
_COLUMNS += " exploitability"


class AtEqualCost(Struct, frozen=True):
    cost: float
    checkpoints: dict[str, Standing | None]  # each run's newest rated checkpoint that cost no more


class Comparison(Struct, frozen=True):
    """Runs of one game, side by side. Fields may be added, never renamed."""

    x: str
    runs: list[RunSummary]
    equal_cost: list[AtEqualCost]
    differences: dict[str, dict[str, Any]]  # by setting, then by run; only settings that all their learners have
    curves: list[Curve]
    landmarks: dict[str, float]

    def rows(self) -> list[Row]:
        """A table row for each checkpoint, with the settings that differ."""
        labels = {run: curve.label for curve in self.curves for run in curve.runs}
        varied = {key: row for key, row in self.differences.items() if key not in ("seed", "algorithm", "device")}
        return [
            with_settings(
                {"run": run.run, "variant": labels[run.run], "seed": run.seed}
                | {key: getattr(each, key) for key in _COLUMNS.split()},
                {key: row[run.run] for key, row in varied.items()},
                after="seed",
            )
            for run in self.runs
            for each in run.checkpoints
        ]

    def save(self, path: Path | str) -> None:
        """Write a table or a figure, as the suffix says: .csv, .svg, .png or .pdf."""
        path = Path(path)
        if (suffix := path.suffix.lower()) == ".csv":
            write_file(path, to_csv(self.rows()).encode())
        elif suffix in _FIGURES:
            require("plots", "A figure", "matplotlib")
            from zero.reports.figure import draw_figure

            write_file(path, draw_figure(self.curves, self.x, self.runs[0], self.landmarks, suffix[1:]))
        else:
            raise UsageError(f"The suffix decides what is written, so end {path.name!r} in .csv, .svg, .png or .pdf.")


def compare(registry: Registry, names: Sequence[str], x: str, sims: int, anchor: str | None) -> Comparison:
    x = choice("--x", x, COSTS)
    found = find_runs(registry, (newest_run(registry).name if name.lower() == "latest" else name for name in names))
    if not found:
        raise UsageError("Name the runs to compare.")
    first = found[0]
    if other := next((each for each in found if each.game != first.game), None):
        raise UsageError(f"{first.name} plays {first.game} and {other.name} plays {other.game}: they share no scale.")
    if other := next((each for each in found if each.rules != first.rules), None):
        raise UsageError(f"{first.name} and {other.name} have different rules: they share no scale.")
    ratings = home_ratings(registry, anchor, [first], first.game, sims).of(first)
    runs = [summarize_run(registry, run, ratings, sims) for run in found]
    landmarks = {name: each.value for name, each in ratings.references().items() if each.value is not None}
    return Comparison(x, runs, _at_equal_cost(runs, x), _differences(runs), curves_of(group_seeds(runs), x), landmarks)


def _at_equal_cost(runs: Sequence[RunSummary], x: str) -> list[AtEqualCost]:
    curves = {each.run: list(filter(is_placed, each.checkpoints)) for each in runs}
    shared = min((cost_of(curve[-1], x) for curve in curves.values() if curve), default=0)
    return [
        AtEqualCost(cost, {run: _newest_within(curve, x, cost) for run, curve in curves.items()})
        for cost in (shared / 4, shared / 2, shared)
        if shared
    ]


def _newest_within(curve: Sequence[Standing], x: str, cost: float) -> Standing | None:
    limit = cost * (_OVERSHOOT if x in TIMES else 1)
    return next((row for row in reversed(curve) if cost_of(row, x) <= limit), None)


def _differences(runs: Sequence[RunSummary]) -> dict[str, dict[str, Any]]:
    settings = {each.run: settings_of(each) for each in runs}
    by_key = {key: {run: own.get(key) for run, own in settings.items()} for each in settings.values() for key in each}
    if len({each.algorithm for each in runs}) > 1:
        by_key = {key: row for key, row in by_key.items() if all(key in own for own in settings.values())}
    return {key: row for key, row in by_key.items() if len(set(map(repr, row.values()))) > 1}
