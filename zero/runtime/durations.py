"""Durations as people type and read them."""

import re

from zero.errors import UsageError

_SECONDS_IN = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
MAX_LENGTH = 64
_PART = r"(\d{1,9}(?:\.\d+)?|\.\d+)\s*([a-z]+)\s*"


def parse_duration(text: str) -> float:
    """Seconds in `90s`, `10m`, `1h30m`, `1.5h` or `2d`."""
    if len(typed := text.strip().lower()) > MAX_LENGTH:
        raise UsageError(f"The duration {text[:20]!r}... is longer than the limit of {MAX_LENGTH} characters.")
    parts = re.findall(_PART, typed) if re.fullmatch(f"(?:{_PART})+", typed) else []
    if not parts or any(unit not in _SECONDS_IN for _, unit in parts):
        raise UsageError(f"Cannot read the duration {text!r}. Give a number and a unit: 90s, 10m, 1h30m, 1.5h or 2d.")
    seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)
    if seconds <= 0:
        raise UsageError(f"The duration {text!r} is zero. Give a longer one, such as 90s.")
    return seconds


def format_duration(seconds: float, gap: str = "") -> str:
    """The two largest units: `42s`, `3m10s`, `2h`, `1d4h`."""
    whole = round(seconds)
    for large, size, small, step in (("d", 86400, "h", 3600), ("h", 3600, "m", 60), ("m", 60, "s", 1)):
        if whole >= size:
            count, rest = divmod(round(whole / step), size // step)
            return f"{count}{large}{gap}{rest:02}{small}" if rest else f"{count}{large}"
    return f"{whole}s"
