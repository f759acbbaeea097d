"""How much training a run will probably need for a strength that it has not reached."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from zero.registry.standings import Standing
from zero.reports.startup import with_startup
from zero.runtime.durations import format_duration

_FEWEST_RATINGS, _LEAST_SPAN, _LEAST_SECONDS = 5, 3, 10  # the span is the last rating's time over the first's
_MEMORY = 33  # ratings from before so small a part of the training say little of what comes
_RATINGS_TO_FLATTEN, _SECONDS_TO_FLATTEN = 8, 60  # before it says "probably not", since many runs start slowly
_VAGUEST_ANCHOR = 100  # Elo; ratings relative to an anchor all share its error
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
        """Of a ReachStanding."""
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
    """For one run, from the rows of its checkpoints. Its ratings must be Elo on a ladder: forecasts have been tested
    only on those, and without one, a run's ratings share an error that can be larger than all that it gains."""

    def __init__(self, curve: Sequence[Standing]) -> None:
        from zero.reports.extrapolation import Futures  # plain `zero ls` never waits for NumPy

        rated = [row for row in with_startup(curve) if row.elo is not None and row.ladder and _worked(row) > 0]
        self._now = _worked(rated[-1]) if rated else 0
        self._start = (rated[-1].train_seconds or 0) - self._now if rated else 0  # on the run's clock
        recent = [row for row in rated if _MEMORY * _worked(row) > self._now]
        self._futures, self._can_flatten = None, len(recent) >= _RATINGS_TO_FLATTEN and self._now >= _SECONDS_TO_FLATTEN
        if len(recent) >= _FEWEST_RATINGS and self._now >= max(_LEAST_SECONDS, _LEAST_SPAN * _worked(recent[0])):
            times, ratings = [_worked(row) / self._now for row in recent], [row.rating for row in recent]
            if not (curve[0].stake or (curve[0].anchor and min(each.margin for each in ratings) > _VAGUEST_ANCHOR)):
                self._futures = Futures(times, ratings)
        self._has_ladder = any(row.ladder for row in curve)
        self._best = max((row.strength() for row in rated), default=0)

    def forecast(self, target: float, name: str | None = None) -> Forecast:
        name = name or f"{target:.0f}"
        lack = "too few ratings, or too little training," if self._has_ladder else "no ratings on a ladder from which"
        too_little = Forecast(target, "too little", f"has {lack} to forecast {name}")
        if self._futures is None:
            return too_little
        low, middle, high = (self._start + self._now * each for each in self._futures.time_to(target))
        if math.isfinite(high):
            text = (
                f"will probably reach {name} after {_rough(middle)} in all (80% range: {_rough(low)} to {_rough(high)})"
            )
            return Forecast(target, "likely", text, middle, low, high)
        if math.isfinite(middle):
            text = f"may reach {name}, but hardly before {_rough(low)} in all, and perhaps never"
            return Forecast(target, "uncertain", text, seconds_low=low)
        if not self._can_flatten:
            return too_little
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
        found = self.forecast(100 * max(math.ceil(level / 100) + 1, math.floor(self._best / 100) + 1))
        return None if found.outlook == "too little" else found

    def expected(self, seconds: float) -> Expected | None:
        if self._futures is None:
            return None
        return Expected(seconds, *self._futures.elo_at((seconds - self._start) / self._now))

    def fan(self) -> list[Expected]:
        return [each for time in _FAN if (each := self.expected(time * (self._start + self._now)))]


def _worked(row: Standing) -> float:
    """Without start-up, and with the training of the agent that it started from."""
    return (row.train_seconds or 0) - (row.startup_seconds or 0) + (row.inherited_seconds or 0)


def _rough(seconds: float) -> str:
    """Two digits of the largest unit."""
    unit = next((size for size in (86400, 3600, 60) if seconds >= 2 * size), 1)
    count = float(f"{seconds / unit:.2g}")
    return format_duration(unit * (round(2 * count) / 2 if unit > 1 else count))
