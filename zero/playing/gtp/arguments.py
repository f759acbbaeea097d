"""Reading the arguments of commands."""

import math
import re
from contextlib import suppress

from zero.games.grid import go_move_names

SEATS = {"b": 0, "black": 0, "w": 1, "white": 1}
_LARGEST = 2**31  # of the specification's numbers


class Failure(Exception):
    """A command has failed. The message is sent to the controller."""


def seat_of(colour: str) -> int:
    if colour.lower() not in SEATS:
        raise Failure("syntax error")
    return SEATS[colour.lower()]


def move_of(vertex: str, size: int) -> int | None:
    """The move at a vertex, or None if the vertex is off the board."""
    if not re.fullmatch(r"pass|[a-hj-z][0-9]{1,2}", vertex.lower()):
        raise Failure("syntax error")
    return {name.lower(): move for move, name in enumerate(go_move_names(size))}.get(vertex.lower())


def number(text: str, least: float = -math.inf) -> float:
    with suppress(ValueError):
        if least <= (found := float(text)) and abs(found) < _LARGEST:
            return found
    raise Failure("syntax error")


def integer(text: str) -> int:
    if not (text.isascii() and text.isdecimal()):
        raise Failure("syntax error")
    return int(number(text))
