"""How much training a run will probably need for a strength that it has not reached."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from zero.registry.standings import Standing
from zero.runtime.durations import format_duration

_FEWEST_RATINGS, _LEAST_SPAN, _LEAST_SECONDS = 5, 3, 10  # the span is the last rating's time over the first's
_MEMORY = 33  # ratings from before so small a part of the training say little of what comes
_FLAT = 50  # Elo for twice the training
_FAN = (1, 1.25, 1.5, 2)  # times the training so far

Outlook = Literal["likely", "uncertain", "flattened", "far", "too little"]


class Forecast(Struct, frozen=True):
    """Totals of training time, with an 80% range. Unless the outlook is `likely`, there is at most a bound."""

    target: float
    outlook: Outlook
    text: str  # follows the run's name
    seconds: float | None = None
    seconds_low: float | None = None
    seconds_high: float | None = None

    def as_fields(self) -> dict[str, Any]:
        """Of a Standing."""
        times = {f"forecast_{key}": getattr(self, key) for key in ("seconds", "seconds_low", "seconds_high")}
        return {"outlook": self.outlook, "forecast": self.text, **times}


class Expected(Struct, frozen=True):
    """The strength after so much training in all, with an 80% range."""

    seconds: float
    elo_low: float
    elo: float
    elo_high: float


def can_forecast(status: str) -> bool:
    """An imported agent's curve was not measured here, and the others will not go on."""
    return status not in ("imported", "diverged", "removed")


class Forecaster:
    """For one run, from the rows of its checkpoints. A mean return has no known size or limit, so it gets none."""

    def __init__(self, curve: Sequence[Standing]) -> None:
        from zero.reports.extrapolation import Futures  # plain `zero ls` never waits for NumPy

        self._start = _start_of(curve)
        rated = [row for row in curve if row.elo is not None and row.scale == "elo" and self._worked(row) > 0]
        self._now = self._worked(rated[-1]) if rated else 0
        recent = [row for row in rated if _MEMORY * self._worked(row) > self._now]
        self._futures = None
        if len(recent) >= _FEWEST_RATINGS and self._now >= max(_LEAST_SECONDS, _LEAST_SPAN * self._worked(recent[0])):
            times = [self._worked(row) / self._now for row in recent]
            self._futures = Futures(
                times, [row.rating for row in recent], bool(curve[0].ladder and not curve[0].anchor)
            )
        self._best = max((row.strength() for row in rated), default=0)

    def forecast(self, target: float, name: str | None = None) -> Forecast:
        name = name or f"{target:.0f}"
        if self._futures is None:
            return Forecast(target, "too little", f"has too few ratings, or too little training, to forecast {name}")
        low, middle, high = (self._start + self._now * each for each in self._futures.time_to(target))
        if math.isfinite(high):
            text = (
                f"will probably reach {name} after {_rough(middle)} in all (80% range: {_rough(low)} to {_rough(high)})"
            )
            return Forecast(target, "likely", text, middle, low, high)
        if math.isfinite(middle):
            text = f"may reach {name}, but hardly before {_rough(low)} in all, and perhaps never"
            return Forecast(target, "uncertain", text, seconds_low=low)
        _, gain, _ = self._futures.gain_by(2)
        pace = f"twice the training adds about {round(gain, -1):.0f} Elo"
        if gain < _FLAT:
            return Forecast(target, "flattened", f"has flattened, and will probably not reach {name}: {pace}")
        text = f"will probably not reach {name} within {self._futures.horizon} times its training: {pace}"
        return Forecast(target, "far", text)

    def next_forecast(self) -> Forecast | None:
        """For the first round rating that is well above the run, unless there is too little to go by."""
        if self._futures is None:
            return None
        _, level, _ = self._futures.elo_at(1)
        return self.forecast(100 * max(math.ceil(level / 100) + 1, math.floor(self._best / 100) + 1))

    def expected(self, seconds: float) -> Expected | None:
        if self._futures is None:
            return None
        return Expected(seconds, *self._futures.elo_at((seconds - self._start) / self._now))

    def fan(self) -> list[Expected]:
        return [each for time in _FAN if (each := self.expected(time * (self._start + self._now)))]

    def _worked(self, row: Standing) -> float:
        return (row.train_seconds or 0) - self._start


def _start_of(curve: Sequence[Standing]) -> float:
    """When learning began, on the run's clock: after compiling, or before 0 if it started from another agent."""
    if len(curve) < 2:
        return 0
    (first, then), (second, later) = ((row.iteration or 0, row.train_seconds or 0) for row in curve[:2])
    start_up = then - first * (later - then) / (second - first)
    return max(0, start_up) - (curve[0].inherited_seconds or 0)


def _rough(seconds: float) -> str:
    """Two digits of the largest unit."""
    unit = next((size for size in (86400, 3600, 60) if seconds >= 2 * size), 1)
    count = float(f"{seconds / unit:.2g}")
    return format_duration(unit * (round(2 * count) / 2 if unit > 1 else count))
