"""Elo against cost, drawn in the terminal."""

import itertools
import shutil
import string
from collections.abc import Sequence

import plotille

from zero.cli.standings import count, hours
from zero.durations import format_duration
from zero.reports.curves import RunSummary, cost_of, is_placed

_HEIGHT, _MARGIN = 14, 7


def show_cost(cost: float, x: str) -> str:
    return format_duration(cost) if x == "time" else hours(cost) if x == "device-hours" else count(cost)


def print_plot(runs: Sequence[RunSummary], x: str) -> None:
    """One run's checkpoints are dots; with several, each run has a letter. ^ and v are bounds."""
    curves = [list(filter(is_placed, run.checkpoints)) for run in runs]
    if not (rows := [row for curve in curves for row in curve]):
        return
    width = max(20, min(shutil.get_terminal_size().columns, 100) - _MARGIN - 1)
    right = max(cost_of(row, x) for row in rows) or 1
    low, high = min(0, *(row.strength() for row in rows)), max(1, *(row.strength() for row in rows))
    # The canvas leaves out its own upper edges, so keep the points a hair inside them.
    canvas = plotille.Canvas(width, _HEIGHT, 0, low, right * (1 + 0.5 / width), high + (high - low) * 0.25 / _HEIGHT)
    marks = string.ascii_uppercase * len(runs) if len(runs) > 1 else "●"
    for curve in curves:
        rated = [(cost_of(row, x), row.elo) for row in curve if row.elo is not None]
        for start, end in itertools.pairwise(rated):
            canvas.line(*start, *end)
    for mark, curve in zip(marks, curves, strict=False):
        for row in curve:
            bound = "^" if row.elo_high is None else "v"
            canvas.point(cost_of(row, x), row.strength(), marker=bound if row.elo is None else mark)

    print("   Elo")
    for number, line in enumerate(canvas.plot().splitlines()):
        level = canvas.ymax - (canvas.ymax - low) * (number + 0.5) / _HEIGHT
        labelled = number % 3 == 1
        print(f"{f'{round(level)} ┤' if labelled else '│':>{_MARGIN + 1}}{line.replace(chr(0x2800), ' ').rstrip()}")
    print(f"{'└':>{_MARGIN + 1}}{'─' * width}")
    middle = f"{show_cost(right / 2, x)}".center(width - 16)
    print(f"{'':{_MARGIN + 1}}{'0':8}{middle}{show_cost(right, x):>8}")
    legend = [f"{mark}: {run.run}" for mark, run in zip(marks, runs, strict=False)] if len(runs) > 1 else []
    print(f"{'':{_MARGIN + 1}}{'   '.join(['training time' if x == 'time' else x, *legend]).center(width).rstrip()}")
