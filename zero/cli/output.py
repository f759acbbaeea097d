"""Printing JSON, tables and progress."""

import time
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from rich.cells import cell_len

from zero.runtime.console import columns, say, tell

if TYPE_CHECKING:
    from zero.upkeep.checks import Finding

_QUIET_SECONDS = 10


def print_json(value: Any) -> None:
    say(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_finding(finding: "Finding") -> None:
    say(f"{'ok' if finding.ok else 'PROBLEM':8}{finding.check:15}{finding.detail}")


def print_table(rows: Sequence[Sequence[str]], right: Collection[str] = ()) -> None:
    """The first row is the header; `right` names the columns that align right.

    Nothing is ever cut. Where the terminal is too narrow, a long first cell takes a line of its own.
    """
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    spare = columns() - sum(widths) - (len(widths) - 1)
    gap = "  " if spare >= len(widths) - 1 else " "
    widths[0] = max(len(rows[0][0]), widths[0] + min(spare, 0))
    aligned = [title in right for title in rows[0]]
    lines = []
    for first, *rest in rows:
        if cell_len(first) > widths[0]:
            lines.append(first)
            first = ""
        pads = [(cell, " " * (width - cell_len(cell))) for cell, width in zip((first, *rest), widths, strict=True)]
        lines.append(
            gap.join(pad + cell if r else cell + pad for (cell, pad), r in zip(pads, aligned, strict=True)).rstrip()
        )
    say("\n".join(lines))


def games_counter() -> Callable[[int], None]:
    """A callback that adds up the games played, and occasionally prints the total."""
    last, played = time.monotonic(), 0

    def report(games: int) -> None:
        nonlocal last, played
        played += games
        if time.monotonic() - last > _QUIET_SECONDS:
            last = time.monotonic()
            tell(f"{played:,} games played...")

    return report


def capped_share(capped: int, games: int) -> str:
    return f" {capped / games:.0%} reached the move cap." if capped else ""
