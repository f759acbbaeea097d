"""Start-up time. Runs are compared without it, since compiling takes a minute or a second, depending on the cache."""

from collections.abc import Sequence

from msgspec.structs import replace

from zero.registry.standings import Standing


def with_startup(curve: Sequence[Standing]) -> list[Standing]:
    """Fill in unrecorded start-up times, by extrapolating the first two checkpoints' times back to iteration 0."""
    estimate = 0.0
    if len(curve) > 1:
        (first, then), (second, later) = ((row.iteration or 0, row.train_seconds or 0) for row in curve[:2])
        estimate = max(0, then - first * (later - then) / (second - first))
    return [replace(row, startup_seconds=estimate) if row.startup_seconds is None else row for row in curve]


def share_after_startup(seconds: float | None, startup_seconds: float | None) -> float:
    return 1 - (startup_seconds or 0) / seconds if seconds else 1
