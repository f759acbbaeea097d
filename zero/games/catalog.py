"""Games by name. Names are checked here without importing JAX; only `make_game` loads the rules."""

import pkgutil
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from zero.errors import UsageError, suggest

if TYPE_CHECKING:
    from zero.games.game import Game


@dataclass(frozen=True)
class Entry:
    summary: str
    rules: str  # "module:Class"
    arguments: dict[str, Any]
    options: dict[str, float] = field(default_factory=dict)  # what may follow the name, with the defaults


def _in_a_row(summary: str, rows: int, columns: int, k: int, **more: Any) -> Entry:
    return Entry(summary, "zero.games.k_in_a_row:KInARow", {"rows": rows, "columns": columns, "k": k, **more})


def _caro(size: int, distance: int) -> Entry:
    summary = f"{size}x{size}, five or more in a row, Pro opening at distance {distance}"
    return _in_a_row(summary, size, size, 5, pro_distance=distance)


def _go(size: int) -> Entry:
    return Entry(f"{size}x{size} Go, area scoring, superko", "zero.games.go:Go", {"size": size}, {"komi": 7.5})


GAMES = {
    # Two random moves would already decide most of these two games.
    "tictactoe": _in_a_row("3x3, three in a row", 3, 3, 3, opening_plies=1),
    "connect2": _in_a_row("one row of four cells, two adjacent win", 1, 4, 2, gravity=True, opening_plies=1),
    "connect4": _in_a_row("7 columns of 6, stones fall, four in a row", 6, 7, 4, gravity=True),
    "caro": _caro(9, 3),
    "caro11": _caro(11, 3),
    "caro13": _caro(13, 3),
    "caro15": _caro(15, 4),
    "gomoku": _in_a_row("15x15, five or more in a row, free opening", 15, 15, 5),
    **{f"go{size}": _go(size) for size in (5, 7, 9, 13, 19)},
}


def canonical_name(text: str) -> str:
    """The one spelling of a game with its options: `GO9, komi=7.0` is `go9,komi=7`, and `go9,komi=7.5` is `go9`."""
    base, options = _parse(text)
    changed = [f"{key}={value:g}" for key, value in sorted(options.items()) if value != GAMES[base].options[key]]
    return ",".join([base, *changed])


def base_name(name: str) -> str:
    """A canonical name without its options."""
    return name.partition(",")[0]


@cache
def make_game(text: str) -> "Game":
    base, options = _parse(text)
    return pkgutil.resolve_name(GAMES[base].rules)(canonical_name(text), **GAMES[base].arguments, **options)


def _parse(text: str) -> tuple[str, dict[str, float]]:
    base, *pairs = (part.strip() for part in text.lower().split(","))
    if base not in GAMES:
        raise UsageError(f"Unknown game {base!r}. {suggest(base, GAMES)} `zero games` lists them all.")
    options = dict(GAMES[base].options)
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        if key not in options:
            hint = suggest(key, options) if options else "It has no options."
            raise UsageError(f"{base} has no option {key!r}. {hint}")
        options[key] = _half_points(key, value)
    return base, options


def _half_points(key: str, text: str) -> float:
    try:
        if abs(value := float(text)) <= 400 and value % 0.5 == 0:
            return value + 0.0  # never -0
    except ValueError:
        pass
    raise UsageError(f"{key} must be a multiple of 0.5 between -400 and 400, such as {key}=7.5, not {text!r}.")
