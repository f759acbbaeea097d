"""From arguments as Python programs give them to what the library takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from zero.errors import choice
from zero.runtime.durations import parse_duration

Home = Path | str | None
Device = Literal["cpu", "gpu", "tpu"] | None


def as_seconds(duration: str | float) -> float:
    return parse_duration(duration) if isinstance(duration, str) else duration


def as_list(names: Sequence[str] | str) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def as_platform(device: Device) -> Any:
    return device and choice("device", device, ("cpu", "gpu", "tpu"))
