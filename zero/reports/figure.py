"""A comparison as a figure for a paper."""

import io
import logging
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from zero.errors import UsageError
from zero.registry.ratings import scale_text
from zero.reports.curves import RunSummary
from zero.reports.seeds import Curve

_X_TITLES = {"iterations": "Iterations", "games": "Training games", "device-hours": "Device-hours"}
_TIME_UNITS = (("hours", 3600), ("minutes", 60), ("seconds", 1))
# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES, _MARKERS = ("-", "--", "-.", ":"), "os^Dv"
_LABEL_HEIGHT = 0.045  # of the axes
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "zero", "font.size": 9}


def draw_figure(curves: list[Curve], x: str, run: RunSummary, landmarks: dict[str, float], kind: str) -> bytes:
    """`run` is any of those compared, which share a game and a scale. `kind` is svg, png or pdf."""
    curves = [each for each in curves if each.points or each.history]
    if not curves:
        raise UsageError(
            "None of these runs has a rating, so there is nothing to draw. `zero compare` says how to rate them."
        )
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        legend_rows = -(-len(curves) // 2)
        figure = Figure(figsize=(6.4, 3.9 + 0.2 * legend_rows), layout="constrained")
        axes, (title, unit) = figure.subplots(), _x_axis(x, curves)
        lines = [_draw_curve(axes, curve, number, unit) for number, curve in enumerate(curves)]
        if run.scale == "elo":
            strength = f"Elo {scale_text(run.ladder, run.anchor)}"
        else:
            strength = "Mean return" + f" {scale_text(None, run.anchor)}" * bool(run.anchor)
        axes.set(xlabel=title, ylabel=strength)
        axes.set_title(f"{run.game}, with 95% intervals", loc="left", fontsize="medium")
        axes.set_xlim(left=0)
        axes.spines[["top", "right"]].set_visible(False)
        _draw_landmarks(axes, landmarks)
        figure.legend(lines, [each.label for each in curves], loc="outside lower center", ncols=2, frameon=False)
        figure.savefig(data := io.BytesIO(), format=kind, dpi=200)
    if kind != "svg" and any("missing from" in str(each.message) for each in caught):
        logging.getLogger("zero").warning("matplotlib's font lacks some letters of the labels. An SVG file has them.")
    return data.getvalue()


def _x_axis(x: str, curves: list[Curve]) -> tuple[str, int]:
    """The x axis's title, and its unit of cost."""
    if x != "time":
        return _X_TITLES[x], 1
    longest = max(each.cost for curve in curves for each in (*curve.points, *curve.history))
    name, unit = next((each for each in _TIME_UNITS if longest >= 3 * each[1]), _TIME_UNITS[-1])
    return f"Training time without start-up ({name})", unit


def _draw_curve(axes: Any, curve: Curve, number: int, unit: int) -> Any:
    colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
    dashes = _DASHES[number // len(_COLOURS) % len(_DASHES)] if curve.joined else ""
    rated = [each for each in curve.points if each.value is not None]
    costs, values = [each.cost / unit for each in rated], [each.value for each in rated]
    lows, highs = [each.low for each in rated], [each.high for each in rated]
    if curve.joined and len(rated) > 1:
        axes.fill_between(costs, lows, highs, color=colour, alpha=0.15, linewidth=0)
    else:
        axes.vlines(costs, lows, highs, color=colour)
    for bound in (each for each in curve.points if each.value is None):
        arrow = "^" if bound.high is None else "v"
        axes.plot(bound.cost / unit, bound.rating.strength, arrow, color=colour, mfc="none")
    if past := curve.history:
        axes.plot([each.cost / unit for each in past], [each.value for each in past], ":", color=colour)
    return axes.plot(costs, values, color=colour, linestyle=dashes, marker=marker, markersize=3)[0]


def _draw_landmarks(axes: Any, landmarks: dict[str, float]) -> None:
    """Draw the landmarks that are near the curves. Where two labels would collide, only the higher is drawn."""
    bottom, top = axes.get_ylim()
    reach, last = 0.25 * (top - bottom), None
    for name, level in sorted(landmarks.items(), key=lambda each: -each[1]):
        if bottom <= level <= top + reach and (last is None or last - level > _LABEL_HEIGHT * (top + reach - bottom)):
            axes.axhline(level, color="grey", linewidth=0.6, linestyle=":", zorder=0)
            where = {"xy": (1, level), "xycoords": ("axes fraction", "data"), "xytext": (3, 0)}
            axes.annotate(
                name[:40], **where, textcoords="offset points", va="center", color="dimgrey", fontsize="small"
            )
            last = level
