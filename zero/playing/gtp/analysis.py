"""Leela Zero's analysis commands, which Sabaki and Lizzie read."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from zero.playing.gtp.arguments import SEATS, Failure, integer, seat_of
from zero.search.puct import Edge, Search

_SCALE = 10_000  # shares are printed as whole numbers up to this
_LONGEST_LINE = 20  # moves


class AnalysisRequest(NamedTuple):
    seat: int
    interval: float = math.inf  # seconds between reports
    least_moves: int = 0  # report at least this many moves, even if they have no visits

    @staticmethod
    def parse(arguments: Sequence[str], to_move: int) -> "AnalysisRequest":
        """A colour, `[interval] CENTISECONDS` and `minmoves N`, in any order."""
        request, words = AnalysisRequest(to_move), (word.lower() for word in arguments)
        for word in words:
            if word in SEATS:
                request = request._replace(seat=seat_of(word))
            elif word == "minmoves":
                request = request._replace(least_moves=integer(next(words, "")))
            elif word == "interval" or word.isdecimal():
                centiseconds = integer(next(words, "") if word == "interval" else word)
                request = request._replace(interval=centiseconds / 100 or math.inf)
            else:
                raise Failure(f"unsupported option {word[:20]}")
        return request


def reports(searches: Iterable[Search], request: AnalysisRequest, vertices: Sequence[str]) -> Iterator[str]:
    """A report at each interval, and one at the end. `searches` yields the same search as it grows."""
    due, search = time.monotonic() + request.interval, None
    for search in searches:
        if time.monotonic() >= due:
            due = time.monotonic() + request.interval
            yield _report(search, request, vertices)
    if search:
        yield _report(search, request, vertices)


def _report(search: Search, request: AnalysisRequest, vertices: Sequence[str]) -> str:
    def info(order: int, edge: Edge) -> str:
        rate, bound = (max(0, (1 + value) / 2) for value in (search.value(edge), search.lower_bound(edge)))
        shares = {"winrate": rate, "prior": edge.prior, "lcb": bound}
        figures = " ".join(f"{name} {round(_SCALE * share)}" for name, share in shares.items())
        line = " ".join(vertices[move] for move in search.line(edge)[:_LONGEST_LINE])
        return f"info move {vertices[edge.move]} visits {edge.visits} {figures} order {order} pv {line}"

    ranked = enumerate(search.ranked())
    return " ".join(info(order, edge) for order, edge in ranked if edge.visits or order < request.least_moves)
