"""A Python game inside a worker process: it plays lines of moves, and checks what the user's methods return."""

import inspect
import struct
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import msgspec
import numpy as np

from zero.errors import BrokenCode
from zero.games.adapters.object_cache import ObjectCache
from zero.games.adapters.python_protocol import CUT_SHORT, GOING, OVER, record_size
from zero.games.adapters.python_timing import time_methods
from zero.games.adapters.simultaneous import InTurn, has_method
from zero.games.traits import Declared
from zero.runtime.worker_main import Report, pack

_REQUIRED = ("reset", "legal_moves", "play", "observe", "is_over", "move_names", "max_plies")
_NOT_COPIED = {"move_names", "max_plies", "has_owners", "state_layout", "on_host", "copyable"}
_TRAITS = {*Declared.__struct_fields__, "moves_are_cells"} - _NOT_COPIED
_TWO_NUMBERS, _TRUTHS = struct.Struct("<II"), (bool, np.bool_)
_EXTRAS = ("symmetries", "opening_plies", "timeout")
# Optional methods, and how many arguments each takes.
_VIEWS = {"picture": 0, "piece_kinds": 0, "caption": 0, "describe": 1, "describe_move": 3, "name_move": 1}
_VIEWS |= {"why_illegal": 1, "ending": 0, "summary": 0}


class GameServer:
    def __init__(self, create: Callable[[], Any], report: Report) -> None:
        self._row, self._report, sample = 0, report, create()
        if missing := [name for name in _REQUIRED if not hasattr(sample, name)]:
            raise BrokenCode(f"{type(sample).__name__} lacks {', '.join(missing)}. See docs/own-game.md.")
        if getattr(sample, "simultaneous", False) and not getattr(sample, "asks_in_turn", False):
            sample, create = InTurn(sample), partial(_in_turn, create)
        sample.reset()
        first = np.asarray(sample.observe())
        self._objects = ObjectCache(sample, create, lambda plies: report(self._row, plies))
        traits = {name: getattr(sample, name) for name in _TRAITS if hasattr(sample, name)}
        self.facts: dict[str, Any] = {name: getattr(sample, name) for name in _EXTRAS if hasattr(sample, name)} | {
            "traits": traits | {"copyable": self._objects.copyable},
            "views": ["final_view", *(name for name, count in _VIEWS.items() if has_method(sample, name, count))],
            "move_names": [str(name) for name in sample.move_names],
            "max_plies": sample.max_plies,
            "information_state_size": len(sample.information_state()) if traits.get("has_information_state") else 0,
            "observation_shape": first.shape,
            "observation_dtype": "uint8" if traits.get("pixels") else "bool" if first.dtype == bool else "float32",
        }
        self._seats, self._moves = getattr(sample, "seats", 2), len(self.facts["move_names"])
        self._shape, self._dtype = first.shape, np.dtype(self.facts["observation_dtype"])
        self._features = struct.Struct(f"{first.size}{self._dtype.char}") if first.ndim == 1 else None

    def states(self, request: bytes) -> bytes:
        """A record for each row. A call of NumPy costs as much as a cheap game's move, so it makes few."""
        width, anew = _TWO_NUMBERS.unpack_from(request)
        records, last_row, record_of, write = list[bytes](), b"", self._objects.record, self._record
        for self._row, start in enumerate(range(8, len(request), 4 * width)):
            length = _TWO_NUMBERS.unpack_from(request, start)[1]
            if (row := request[start : start + 8 + 4 * length]) != last_row:  # batches are padded with repeats
                record, last_row = record_of(row[8:], write, anew), row
            records.append(record)
        return b"".join(records)

    def view(self, data: bytes) -> bytes:
        """The result of one of the optional methods, after one line."""
        method, arguments, line = msgspec.msgpack.decode(data)
        self._row = 0
        if method == "describe_move":
            arguments = [self._objects.before(line), *arguments]
        game = self._objects.reach(line)[0]
        if method == "final_view":
            return pack((game.seat, self._observation(game)))
        return pack(getattr(game, method)(*arguments))

    def timings(self, _: bytes) -> bytes:
        copy = self._objects.copy if self._objects.branches else None
        with self._objects.lent() as game:
            return pack(time_methods(game, copy, partial(self._report, 0, 0)))

    @cached_property
    def _empty(self) -> bytes:
        return bytes(record_size(self.facts))

    def _record(self, game: Any, rewards: Any) -> bytes:
        if rewards is None:
            paid = bytes(4 * self._seats)
        elif (amounts := np.asarray(rewards, np.float32)).shape == (self._seats,):
            paid = amounts.tobytes()
        else:
            raise _wrong(game, "play", f"returns {rewards!r:.60}, expected None or {self._seats} rewards, one a seat")
        if game.is_over():
            is_cut = getattr(game, "cut_short", False)  # search still asks what it is worth
            start = bytes((CUT_SHORT if is_cut else OVER, 0)) + paid + (self._observation(game) if is_cut else b"")
            return start + self._empty[len(start) :]
        seat: Any = getattr(game, "seat", None if self._seats > 1 else 0)
        if seat not in range(self._seats):
            if isinstance(game, InTurn):
                raise _wrong(game, "legal_moves", "returns no legal move for any seat, though the game is not over")
            raise BrokenCode(f"Its `seat` is {seat!r:.60}, expected a number from 0 to {self._seats - 1}.")
        legal = self._legal(game)
        earlier = game.information_state().tobytes() if self.facts["information_state_size"] else b""
        return b"".join((bytes((GOING, int(seat))), paid, self._observation(game), legal, earlier))

    def _legal(self, game: Any) -> bytearray:
        if not (legal := list(game.legal_moves())):
            raise _wrong(game, "legal_moves", "returns no legal move, though the game is not over")
        mask = bytearray(self._moves)
        try:
            for move in legal:
                mask[move if move >= 0 else self._moves] = 1
            if type(legal[0]) not in _TRUTHS:
                return mask
        except (IndexError, TypeError, ValueError):
            pass
        raise _wrong(game, "legal_moves", f"returns {legal!r:.60}, expected numbers from 0 to {self._moves - 1}")

    def _observation(self, game: Any) -> bytes:
        seen = game.observe()
        if self._features and type(seen) is list:
            try:
                return self._features.pack(*seen)
            except (struct.error, OverflowError):
                pass  # NumPy deals with whatever else it holds
        if (seen := np.asarray(seen, self._dtype)).shape != self._shape:
            raise _wrong(game, "observe", f"returns shape {seen.shape}, expected {self._shape} as at the start")
        return seen.tobytes()


class DefaultsServer:
    """Reports as `facts` the default of each option of a game's class, in JAX or in Python."""

    def __init__(self, create: "partial[Any]", report: Report) -> None:
        if of_adapter := getattr(create.func, "default_options", None):
            defaults = of_adapter(**create.keywords)
        else:
            defaults = {key: each.default for key, each in inspect.signature(create.func).parameters.items()}
        self.facts = {key: value for key, value in defaults.items() if isinstance(value, int | float | str)}


def _in_turn(create: Callable[[], Any]) -> InTurn:
    return InTurn(create())


def _wrong(game: Any, method: str, problem: str) -> BrokenCode:
    code = getattr(game.rules if isinstance(game, InTurn) else game, method).__code__
    return BrokenCode(f"{code.co_filename}, line {code.co_firstlineno}: `{code.co_name}` {problem}.")
