"""Signs that a run is not learning, each with its likely cause."""

import statistics
from collections.abc import Mapping, Sequence

from zero.registry.standings import Standing
from zero.runtime.durations import format_duration
from zero.storage.manifest import RunInfo

_FEWEST_DISTINCT, _MOST_CAPPED = 0.2, 0.5  # shares of recent self-play games
_LEAST_GAIN, _NEAR_RANDOM = 30, 150  # Elo
_LONG_SECONDS, _LONG_CHECKPOINTS = 120, 3


def self_play_warnings(metrics: Mapping[str, float], run: RunInfo) -> dict[str, str]:
    """Warnings by kind, from one iteration's metrics. In a single-player game, reaching the cap can be the aim."""
    warnings = dict[str, str]()
    if "record_passes" in metrics:  # its games are recorded ones
        return warnings
    metrics = {key: value for key, value in metrics.items() if value is not None}
    if (distinct := metrics.get("distinct_share", 1)) < _FEWEST_DISTINCT:
        warnings["alike"] = (
            f"Self-play games are nearly all alike: {1 - distinct:.0%} of the recent ones repeat another. The policy "
            f"has probably collapsed onto one line. Raise {_exploration(run)}, or lower learning_rate."
        )
    if (capped := metrics.get("capped_share", 0)) > _MOST_CAPPED and run.seats > 1:
        advice = "raise sims or lower random_later" if run.searches else "lower discount, so that a quick win pays more"
        warnings["capped"] = (
            f"{capped:.0%} of recent self-play games reach the move cap, so their results teach little. The agent has "
            f"probably not learned to finish a game. If that does not pass, {advice}."
        )
    return warnings


def metric_warnings(metrics: Sequence[Mapping[str, float | None]]) -> dict[str, str]:
    """A tracked run stores a metric that is not finite as null."""
    first = {key: row["iteration"] for row in metrics[::-1] for key, value in row.items() if value is None}
    listed = ", ".join(f"{key} (first at iteration {iteration})" for key, iteration in first.items())
    return {"not finite": f"Some metrics were not finite, so it has probably diverged: {listed}."} if first else {}


def _exploration(run: RunInfo) -> str:
    return next(
        (key for key in ("entropy_weight", "uniform_weight", "epsilon_low") if key in run.config), "random_early"
    )


def rating_warnings(curve: Sequence[Standing]) -> dict[str, str]:
    """Warn if a run is no stronger than at a third of its training time. One that learns gains hundreds of Elo."""
    points = ((row.train_seconds, row.rating.value) for row in curve)
    rated = [(seconds, value) for seconds, value in points if seconds is not None and value is not None]
    early = [point for point in rated if 3 * point[0] <= rated[-1][0]]
    if not early or len(rated) - len(early) < _LONG_CHECKPOINTS:
        return {}
    (then, before), now = early[-1], statistics.fmean(elo for _, elo in rated[-2:])
    is_elo = curve[0].scale == "elo" and not curve[0].stake  # a return has no known size
    if (stretch := rated[-1][0] - then) < _LONG_SECONDS or now - before > is_elo * _LEAST_GAIN:
        return {}
    if is_elo and now < _NEAR_RANDOM and not curve[0].anchor:
        cause = "It is little better than random play, so learning_rate is probably far too high or too low."
    else:
        what = "network or search: raise channels or sims" if curve[0].searches else "network: raise channels"
        cause = f"Either the game is as good as solved, or it has outgrown its {what} in a new run."
    facts = f"{before:.0f} Elo then, and {now:.0f} now" if is_elo else f"{before:.3g} then, and {now:.3g} now"
    return {"flat": f"Rated strength has not risen in the last {format_duration(stretch)}: {facts}. {cause}"}
