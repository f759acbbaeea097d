"""A model card's picture: strength against training time."""

import itertools
from collections import Counter

from zero.registry.records import SCALE_TITLES, scale_of
from zero.reports.svg import Drawing
from zero.runtime.durations import format_duration
from zero.storage.archive import Contents

_WIDTH, _HEIGHT = 640, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 600, 44, 290
_INK, _FAINT = "#1f57ae", "#d5d9e0"


def draw_curve(contents: Contents) -> bytes:
    """The curve as SVG, for the commonest simulation count and ladder. Ratings that are only bounds are left out."""
    drawing = Drawing(_WIDTH, _HEIGHT)
    if not (rated := [past for past in contents.ratings if past.elo is not None]):
        drawing.add("text", "Not rated.", x=_WIDTH / 2, y=_HEIGHT / 2, text_anchor="middle")
        return bytes(drawing)
    sims, ladder = Counter((past.sims, past.ladder) for past in reversed(rated)).most_common(1)[0][0]
    rated = [past for past in rated if (past.sims, past.ladder) == (sims, ladder)]
    points = [(p.cost.seconds, p.elo or 0, p.elo_low or 0, p.elo_high or 0) for p in rated]
    longest = max(seconds for seconds, *_ in points) or 1
    ticks = _ticks(min(0, *(low for *_, low, _ in points)), max(0, *(high for *_, high in points)))

    def x(seconds: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * seconds / longest

    def y(strength: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (strength - ticks[0]) / (ticks[-1] - ticks[0])

    title = SCALE_TITLES[scale_of(contents.checkpoint.run.seats)]
    if title == "Elo":
        title += f" on the ladder {ladder}," if ladder else " on its exporter's own scale,"
    search = f"with {sims} simulations" if sims else "without search"
    drawing.add("text", f"{title} {search}, and its 95% interval", x=_LEFT, y=24, font_weight="bold")
    for tick in ticks:
        drawing.add("line", x1=_LEFT, x2=_RIGHT, y1=y(tick), y2=y(tick), stroke=_FAINT)
        drawing.add("text", f"{tick:g}", x=_LEFT - 8, y=y(tick) + 4, text_anchor="end")
    for seconds in (longest * quarter / 4 for quarter in range(5)):
        drawing.add("text", format_duration(seconds), x=x(seconds), y=_BOTTOM + 18, text_anchor="middle")
    drawing.add("text", "training time", x=(_LEFT + _RIGHT) / 2, y=_BOTTOM + 38, text_anchor="middle")
    line = " ".join(f"{x(seconds):.1f},{y(elo):.1f}" for seconds, elo, *_ in points)
    drawing.add("polyline", points=line, fill="none", stroke=_INK, stroke_width=2)
    for seconds, elo, low, high in points:
        drawing.add("line", x1=x(seconds), x2=x(seconds), y1=y(low), y2=y(high), stroke=_INK, opacity=0.4)
        drawing.add("circle", cx=x(seconds), cy=y(elo), r=3.5, fill=_INK)
    return bytes(drawing)


def _ticks(low: float, high: float) -> list[float]:
    """Axis ticks: a few round numbers that enclose `low` and `high`."""
    steps = (size * 10.0**power for power in itertools.count(-2) for size in (1, 2, 5))
    step = next(step for step in steps if (high - low) / step <= 6)
    return [step * n for n in range(int(low // step), int(high // step) + 2)]
