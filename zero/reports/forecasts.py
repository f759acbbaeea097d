"""How much training a run will probably need for a strength that it has not reached."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from zero.registry.standings import Standing
from zero.reports.startup import with_startup
from zero.runtime.durations import format_duration

_FEWEST_RATINGS, _LEAST_SPAN, _LEAST_SECONDS = 5, 3, 10  # the span is the last rating's time over the first's
_LONGEST_SPAN = 33  # ratings from before 1/33 of the training say little about the future
_RATINGS_TO_FLATTEN, _SECONDS_TO_FLATTEN = 8, 60  # needed for "probably not", since many runs start slowly
_VAGUEST_ANCHOR = 100  # Elo; ratings relative to an anchor all share its error
_FLAT = 50  # a run has flattened if twice the training gains less Elo than this
_FORECAST_TIMES = (1, 1.25, 1.5, 2)  # times the training so far

Outlook = Literal["likely", "uncertain", "flattened", "far", "too little"]


class Forecast(Struct, frozen=True):
    """The total training time to a target, with an 80% range. An outlook other than `likely` has at most a bound."""

    target: float
    outlook: Outlook
    text: str  # follows the run's name
    seconds: float | None = None
    seconds_low: float | None = None
    seconds_high: float | None = None

    def as_fields(self) -> dict[str, Any]:
        """The forecast as fields of a ReachStanding."""
        times = {f"forecast_{key}": getattr(self, key) for key in ("seconds", "seconds_low", "seconds_high")}
        return {"outlook": self.outlook, "forecast": self.text, **times}


class Expected(Struct, frozen=True):
    """The forecast strength after `seconds` of training in all, with an 80% range."""

    seconds: float
    elo_low: float
    elo: float
    elo_high: float


def can_forecast(status: str) -> bool:
    """An imported agent's curve was not measured here, and a diverged or removed run will not go on."""
    return status not in ("imported", "diverged", "removed")


class Forecaster:
    """Forecasts one run's strength from the rows of its checkpoints.

    The ratings must be Elo on a calibrated ladder. Forecasts have been tested only on those. On any other scale, the
    error of the distance between a run's ratings can be as large as all that the run gains.
    """

    def __init__(self, curve: Sequence[Standing]) -> None:
        from zero.reports.extrapolation import CurvePosterior  # plain `zero ls` never waits for NumPy

        self._has_ladder = any(row.ladder and row.ladder_margin is None for row in curve)
        rated = [
            row for row in with_startup(curve) if row.elo is not None and self._has_ladder and _net_seconds(row) > 0
        ]
        self._now = _net_seconds(rated[-1]) if rated else 0
        self._start = (rated[-1].train_seconds or 0) - self._now if rated else 0  # on the run's clock
        recent = [row for row in rated if _LONGEST_SPAN * _net_seconds(row) > self._now]
        self._posterior = None
        self._can_flatten = len(recent) >= _RATINGS_TO_FLATTEN and self._now >= _SECONDS_TO_FLATTEN
        if len(recent) >= _FEWEST_RATINGS and self._now >= max(_LEAST_SECONDS, _LEAST_SPAN * _net_seconds(recent[0])):
            times, ratings = [_net_seconds(row) / self._now for row in recent], [row.rating for row in recent]
            if not (curve[0].stake or (curve[0].anchor and min(each.margin for each in ratings) > _VAGUEST_ANCHOR)):
                self._posterior = CurvePosterior(times, ratings)
        self._best = max((row.strength() for row in rated), default=0)

    def forecast(self, target: float, name: str | None = None) -> Forecast:
        name = name or f"{target:.0f}"
        lack = (
            "too few ratings, or too little training,"
            if self._has_ladder
            else "no ratings on a calibrated ladder from which"
        )
        too_little = Forecast(target, "too little", f"has {lack} to forecast {name}")
        if self._posterior is None:
            return too_little
        low, middle, high = (self._start + self._now * each for each in self._posterior.time_to(target))
        if math.isfinite(high):
            interval = f"80% range: {_rough(low)} to {_rough(high)}"
            text = f"will probably reach {name} after {_rough(middle)} in all ({interval})"
            return Forecast(target, "likely", text, middle, low, high)
        if math.isfinite(middle):
            text = f"may reach {name}, but hardly before {_rough(low)} in all, and perhaps never"
            return Forecast(target, "uncertain", text, seconds_low=low)
        if not self._can_flatten:
            return too_little
        _, gain, _ = self._posterior.gain_by(2)
        pace = f"twice the training adds about {round(gain, -1):.0f} Elo"
        if gain < _FLAT:
            return Forecast(target, "flattened", f"has flattened, and will probably not reach {name}: {pace}")
        text = f"will probably not reach {name} within {self._posterior.horizon} times its training: {pace}"
        return Forecast(target, "far", text)

    def next_forecast(self) -> Forecast | None:
        """The forecast for the first round rating well above the run's, unless there is too little to go by."""
        if self._posterior is None:
            return None
        _, level, _ = self._posterior.elo_at(1)
        found = self.forecast(100 * max(math.ceil(level / 100) + 1, math.floor(self._best / 100) + 1))
        return None if found.outlook == "too little" else found

    def expected(self, seconds: float) -> Expected | None:
        if self._posterior is None:
            return None
        return Expected(seconds, *self._posterior.elo_at((seconds - self._start) / self._now))

    def fan(self) -> list[Expected]:
        return [each for time in _FORECAST_TIMES if (each := self.expected(time * (self._start + self._now)))]


def _net_seconds(row: Standing) -> float:
    """Training time without start-up, plus that of the agent that the run started from."""
    return (row.train_seconds or 0) - (row.startup_seconds or 0) + (row.inherited_seconds or 0)


def _rough(seconds: float) -> str:
    """A duration rounded to two digits of its largest unit."""
    unit = next((size for size in (86400, 3600, 60) if seconds >= 2 * size), 1)
    count = float(f"{seconds / unit:.2g}")
    return format_duration(unit * (round(2 * count) / 2 if unit > 1 else count))
