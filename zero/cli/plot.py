"""Strength against cost, drawn in the terminal."""

import itertools
import string
from collections.abc import Sequence

import plotille

from zero.cli.standings import count, hours
from zero.registry.ratings import scale_text
from zero.registry.records import SCALE_TITLES
from zero.reports.curves import RunSummary
from zero.reports.seeds import Curve
from zero.runtime.console import columns, say
from zero.runtime.durations import format_duration

_HEIGHT, _MARGIN = 16, 7
_BLANK = "\u2800"  # the Braille pattern with no dots


def show_cost(cost: float, x: str) -> str:
    return format_duration(cost) if x == "time" else hours(cost) if x == "device-hours" else count(cost)


def print_plot(curves: Sequence[Curve], run: RunSummary, x: str) -> None:
    """Plot curves on the scale of `run`: one as dots, or several with a letter each. ^ and v mark bounds."""
    if not (points := [each for curve in curves for each in curve.points]):
        return
    width = max(20, min(columns(), 100) - _MARGIN - 1)
    right = max(each.cost for each in points) or 1
    strengths = [0, *(each.rating.strength for each in points)]
    step, bottom, top = _rows(min(strengths), max(strengths), finest=0 if run.scale == "elo" else -3)
    # Each line of text is centred on a multiple of `step`. The canvas leaves out its right edge, so keep inside it.
    canvas = plotille.Canvas(
        width, top - bottom + 1, 0, (bottom - 0.5) * step, right * (1 + 0.5 / width), (top + 0.5) * step
    )
    marks = string.ascii_uppercase * len(curves) if len(curves) > 1 else "●"
    for curve in curves:
        rated = [(each.cost, each.value) for each in curve.points if each.value is not None and curve.joined]
        for start, end in itertools.pairwise(rated):
            canvas.line(*start, *end)
    for mark, curve in zip(marks, curves, strict=False):
        for each in curve.points:
            bound = "^" if each.high is None else "v"
            canvas.point(each.cost, each.rating.strength, marker=bound if each.value is None else mark)

    scale = scale_text(run.ladder, run.anchor) if run.scale == "elo" or run.anchor else ""
    say(f"{SCALE_TITLES[run.scale]:>6} {scale}".rstrip())
    for level, line in zip(range(top, bottom - 1, -1), canvas.plot().splitlines(), strict=True):
        axis = "│" if level % 2 else f"{level * step:g} ┤"
        say(f"{axis:>{_MARGIN + 1}}{line.replace(_BLANK, ' ').rstrip()}")
    say(f"{'└':>{_MARGIN + 1}}{'─' * width}")
    middle = f"{show_cost(right / 2, x)}".center(width - 16)
    say(f"{'':{_MARGIN + 1}}{'0':8}{middle}{show_cost(right, x):>8}")
    title, legend = "training time without start-up" if x == "time" else x, []
    if len(curves) > 1 or len(curves[0].runs) > 1:
        legend = [f"{mark}: {curve.label}" for mark, curve in zip(marks, curves, strict=False)]
    line = "   ".join([title, *legend])
    lines = [line.center(width)] if len(line) <= width else [title.center(width), *legend]
    say(*(f"{'':{_MARGIN + 1}}{each.rstrip()}" for each in lines))


def _rows(low: float, high: float, finest: int) -> tuple[float, int, int]:
    """A round step for each line, and the lowest and highest line as multiples of it."""
    steps = (size * 10**power for power in itertools.count(finest) for size in (10, 15, 20, 25, 50))
    step = next(step for step in steps if (high - low) / step < _HEIGHT)
    return step, round(low / step), round(high / step)
