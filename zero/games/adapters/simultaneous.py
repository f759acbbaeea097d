"""A Python game whose seats choose at once, as one in which they choose in turn.

The choices wait here until the last is made. The game's own object never holds one, so it cannot show one to a seat.
"""

import copy
import inspect
from typing import Any

from zero.errors import BrokenCode

_SIGNATURES = {"legal_moves": "seat", "observe": "seat", "play": "moves"}


class InTurn:
    hidden_information = True

    def __init__(self, rules: Any) -> None:
        for name, argument in _SIGNATURES.items():
            if hasattr(rules, name) and not has_method(rules, name, 1):
                kind = type(rules).__name__
                raise BrokenCode(f"{kind} is simultaneous, so it needs `{name}(self, {argument})`. See docs/cards.md.")
        self.rules, self.seats = rules, getattr(rules, "seats", 2)
        self.max_plies = rules.max_plies * self.seats

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "rules"), name)

    def copy(self) -> "InTurn":
        twin = object.__new__(InTurn)
        try:
            vars(twin).update(vars(self), rules=getattr(type(self.rules), "copy", copy.deepcopy)(self.rules))
        except Exception as error:
            if hasattr(self.rules, "copy"):
                raise
            raise TypeError("it cannot be copied") from error
        return twin

    def reset(self) -> None:
        self.rules.reset()
        self._begin_round()

    @property
    def seat(self) -> int:
        return len(self._chosen)

    def legal_moves(self) -> list[int]:
        return self._legal[self.seat] if self.seat < self.seats else []

    def observe(self) -> Any:
        return self.rules.observe(self.seat % self.seats)

    def play(self, move: int) -> Any:
        self._chosen += (move,)
        self._skip_idle_seats()
        if self.seat < self.seats:
            return None
        rewards = self.rules.play(list(self._chosen))
        self._begin_round()
        return rewards

    def describe_move(self, before: "InTurn", move: int, seat: int) -> str | None:
        """Nothing until the round is complete. Then all is told, unless the game has secrets of its own."""
        if any(before._legal[before.seat + 1 :]):
            return None
        moves = [*before._chosen, move, *[None] * (self.seats - before.seat - 1)]
        if has_method(self.rules, "describe_move", 3):
            return self.rules.describe_move(before.rules, moves, seat)
        if getattr(self.rules, "hidden_information", False):
            return None
        names = list(self.rules.move_names)
        return " ".join(f"Seat {each} plays {names[own]}." for each, own in enumerate(moves) if own is not None)

    def _begin_round(self) -> None:
        is_over = self.rules.is_over()
        self._legal = [[] if is_over else list(self.rules.legal_moves(seat)) for seat in range(self.seats)]
        self._chosen: tuple[int | None, ...] = ()
        self._skip_idle_seats()

    def _skip_idle_seats(self) -> None:
        while self.seat < self.seats and not self._legal[self.seat]:
            self._chosen += (None,)


def has_method(game: Any, name: str, arguments: int) -> bool:
    """Whether the method exists and takes that many arguments. A class may have another use for the name."""
    try:
        inspect.signature(getattr(game, name)).bind(*[None] * arguments)
    except (AttributeError, TypeError):
        return False
    return True
