"""Strength against cost, drawn in the terminal."""

import itertools
import string
from collections.abc import Sequence

import plotille

from zero.cli.standings import count, hours
from zero.registry.ratings import scale_text
from zero.registry.records import SCALE_TITLES
from zero.reports.curves import RunSummary, cost_of, is_placed
from zero.runtime.console import columns, say
from zero.runtime.durations import format_duration

_HEIGHT, _MARGIN = 16, 7
_BLANK = "\u2800"  # the Braille pattern with no dots


def show_cost(cost: float, x: str) -> str:
    return format_duration(cost) if x == "time" else hours(cost) if x == "device-hours" else count(cost)


def print_plot(runs: Sequence[RunSummary], x: str) -> None:
    """One run's checkpoints are dots; with several, each run has a letter. ^ and v are bounds."""
    curves = [list(filter(is_placed, run.checkpoints)) for run in runs]
    if not (rows := [row for curve in curves for row in curve]):
        return
    width = max(20, min(columns(), 100) - _MARGIN - 1)
    right = max(cost_of(row, x) for row in rows) or 1
    strengths = [0, *(row.strength() for row in rows)]
    step, bottom, top = _rows(min(strengths), max(strengths), finest=0 if rows[0].scale == "elo" else -3)
    # Each line of text is centred on a multiple of `step`. The canvas leaves out its right edge, so keep inside it.
    canvas = plotille.Canvas(
        width, top - bottom + 1, 0, (bottom - 0.5) * step, right * (1 + 0.5 / width), (top + 0.5) * step
    )
    marks = string.ascii_uppercase * len(runs) if len(runs) > 1 else "●"
    for curve in curves:
        rated = [(cost_of(row, x), row.rating.value) for row in curve if row.rating.value is not None]
        for start, end in itertools.pairwise(rated):
            canvas.line(*start, *end)
    for mark, curve in zip(marks, curves, strict=False):
        for row in curve:
            bound = "^" if row.rating.high is None else "v"
            canvas.point(cost_of(row, x), row.strength(), marker=bound if row.rating.value is None else mark)

    scale = scale_text(rows[0].ladder, rows[0].anchor) if rows[0].scale == "elo" or rows[0].anchor else ""
    say(f"{SCALE_TITLES[rows[0].scale]:>6} {scale}".rstrip())
    for level, line in zip(range(top, bottom - 1, -1), canvas.plot().splitlines(), strict=True):
        axis = "│" if level % 2 else f"{level * step:g} ┤"
        say(f"{axis:>{_MARGIN + 1}}{line.replace(_BLANK, ' ').rstrip()}")
    say(f"{'└':>{_MARGIN + 1}}{'─' * width}")
    middle = f"{show_cost(right / 2, x)}".center(width - 16)
    say(f"{'':{_MARGIN + 1}}{'0':8}{middle}{show_cost(right, x):>8}")
    legend = [f"{mark}: {run.run}" for mark, run in zip(marks, runs, strict=False)] if len(runs) > 1 else []
    say(f"{'':{_MARGIN + 1}}{'   '.join(['training time' if x == 'time' else x, *legend]).center(width).rstrip()}")


def _rows(low: float, high: float, finest: int) -> tuple[float, int, int]:
    """A round step for each line, and the lowest and highest line as multiples of it."""
    steps = (size * 10**power for power in itertools.count(finest) for size in (10, 15, 20, 25, 50))
    step = next(step for step in steps if (high - low) / step < _HEIGHT)
    return step, round(low / step), round(high / step)
