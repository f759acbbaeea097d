"""A run's metrics, thinned to what a chart can show."""

import statistics

from zero.registry import Registry
from zero.registry.records import Run
from zero.reports.curves import Metrics, metrics_of

_MOST_ROWS = 120
_TOTALS = ("iteration", "train_seconds", "train_games", "comparisons")


class ThinnedMetrics:
    """A cache of thinned metrics. A run's metrics are read again only when the run has logged more."""

    def __init__(self, registry: Registry) -> None:
        self._registry, self._known = registry, dict[int, tuple[object, Metrics]]()

    def of(self, run: Run) -> Metrics:
        state = (run.info.uid, self._registry.runs.metrics(run, newest=1))
        if run.id not in self._known or self._known[run.id][0] != state:
            self._known[run.id] = state, thinned(metrics_of(self._registry, run))
        return self._known[run.id][1]


def thinned(metrics: Metrics) -> Metrics:
    """Each row is the mean of a stretch of iterations, with the totals at its end. The newest stays as it is."""
    size = -(-len(metrics) // _MOST_ROWS) or 1
    earlier = metrics[:-1]
    return [_mean(earlier[first : first + size]) for first in range(0, len(earlier), size)] + metrics[-1:]


def _mean(rows: Metrics) -> dict[str, float]:
    def mean(key: str) -> float:
        return float(f"{statistics.fmean(row[key] for row in rows if row.get(key) is not None):.4g}")

    newest = {key: value for row in rows for key, value in row.items() if value is not None}  # some are rarely logged
    not_finite: dict = {key: None for row in rows for key, value in row.items() if value is None}
    return {key: value if key in _TOTALS else mean(key) for key, value in newest.items()} | not_finite
