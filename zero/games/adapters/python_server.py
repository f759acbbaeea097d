"""A Python game inside a worker process: it plays lines of moves, and checks what the user's methods return."""

import inspect
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from zero.errors import BrokenCode
from zero.games.adapters.object_cache import ObjectCache
from zero.games.traits import Declared
from zero.runtime.worker_main import Report, pack

_REQUIRED = ("reset", "legal_moves", "play", "observe", "is_over", "move_names", "max_plies")
_NOT_COPIED = {"move_names", "max_plies", "has_owners", "state_layout", "on_host", "copyable"}
_TRAITS = {*Declared.__struct_fields__, "moves_are_cells"} - _NOT_COPIED
_EXTRAS = ("symmetries", "opening_plies", "timeout")
# Optional methods, and how many arguments each takes.
_VIEWS = {"picture": 0, "describe": 1, "why_illegal": 1, "ending": 0, "summary": 0}


class GameServer:
    def __init__(self, create: Callable[[], Any], report: Report) -> None:
        self._row, sample = 0, create()
        if missing := [name for name in _REQUIRED if not hasattr(sample, name)]:
            raise BrokenCode(f"{type(sample).__name__} lacks {', '.join(missing)}. See docs/own-game.md.")
        sample.reset()
        first = np.asarray(sample.observe())
        self._objects = ObjectCache(sample, create, lambda plies: report(self._row, plies))
        traits = {name: getattr(sample, name) for name in _TRAITS if hasattr(sample, name)}
        self.facts = {name: getattr(sample, name) for name in _EXTRAS if hasattr(sample, name)} | {
            "traits": traits | {"copyable": self._objects.copyable},
            "views": [name for name, count in _VIEWS.items() if _has_method(sample, name, count)],
            "move_names": [str(name) for name in sample.move_names],
            "max_plies": sample.max_plies,
            "observation_shape": first.shape,
            "observation_dtype": "uint8" if traits.get("pixels") else "bool" if first.dtype == bool else "float32",
        }
        self._seats, self._moves = getattr(sample, "seats", 2), frozenset(range(len(self.facts["move_names"])))

    def states(self, data: bytes) -> bytes:
        """The state after each of a batch of move sequences."""
        request = safetensors.numpy.load(data)
        reply, legal = finished_states(self.facts, (len(request["plies"]),)), list[array]()
        lines = zip(*(request[name].tolist() for name in ("plies", "moves", "seeds")), strict=True)
        for self._row, (plies, moves, seeds) in enumerate(lines):
            legal.append(self._write_row(*self._objects.reach((*moves[:plies],), (*seeds[: plies + 1],)), reply))
        counts = np.array([len(each) for each in legal])
        reply["legal"][np.arange(len(legal)).repeat(counts), np.frombuffer(b"".join(legal), np.int64)] = True
        reply["done"] = counts == 0
        return safetensors.numpy.save(reply)

    def view(self, data: bytes) -> bytes:
        """The result of one of the optional methods, after one move sequence."""
        method, arguments, moves, seeds = msgspec.msgpack.decode(data)
        self._row = 0
        game, _ = self._objects.reach(tuple(moves), tuple(seeds))
        return pack(getattr(game, method)(*arguments))

    def _write_row(self, game: Any, rewards: Any, reply: dict[str, np.ndarray]) -> array:
        """Returns the legal moves. Each call of NumPy costs as much as a cheap game's move, so it makes few."""
        row = self._row
        if rewards is not None:
            if np.shape(rewards) != (self._seats,):
                raise _wrong(game.play, f"returns {rewards!r:.60}, expected None or {self._seats} rewards, one a seat")
            reply["rewards"][row] = rewards
        if game.is_over():
            if getattr(game, "cut_short", False):  # search still asks what it is worth
                reply["cut_short"][row], reply["observation"][row] = True, game.observe()
            return array("q")
        if (seat := getattr(game, "seat", None if self._seats > 1 else 0)) not in range(self._seats):
            raise BrokenCode(f"Its `seat` is {seat!r:.60}, expected a number from 0 to {self._seats - 1}.")
        if not (legal := list(game.legal_moves())):
            raise _wrong(game.legal_moves, "returns no legal move, though the game is not over")
        if not isinstance(legal[0], int | np.integer) or type(legal[0]) is bool or not self._moves.issuperset(legal):
            raise _wrong(game.legal_moves, f"returns {legal!r:.60}, expected numbers from 0 to {len(self._moves) - 1}")
        if (seen := np.asarray(game.observe())).shape != (shape := self.facts["observation_shape"]):
            raise _wrong(game.observe, f"returns shape {seen.shape}, expected {shape} as at the start")
        reply["seat"][row], reply["observation"][row] = seat, seen
        return array("q", legal)


class DefaultsServer:
    """Reports as `facts` the default of each option of a game's class, in JAX or in Python."""

    def __init__(self, create: "partial[Any]", report: Report) -> None:
        if of_adapter := getattr(create.func, "default_options", None):
            defaults = of_adapter(**create.keywords)
        else:
            defaults = {key: each.default for key, each in inspect.signature(create.func).parameters.items()}
        self.facts = {key: value for key, value in defaults.items() if isinstance(value, int | float | str)}


def finished_states(facts: dict[str, Any], batch: tuple[int, ...]) -> dict[str, np.ndarray]:
    """The arrays of a worker's reply, filled in as for games that are over. `facts` are a `GameServer`'s."""
    return {
        "seat": np.zeros(batch, np.int32),
        "legal": np.zeros((*batch, len(facts["move_names"])), bool),
        "rewards": np.zeros((*batch, facts["traits"].get("seats", 2)), np.float32),
        "done": np.ones(batch, bool),
        "cut_short": np.zeros(batch, bool),
        "observation": np.zeros((*batch, *facts["observation_shape"]), facts["observation_dtype"]),
    }


def _wrong(method: Any, problem: str) -> BrokenCode:
    code = method.__code__
    return BrokenCode(f"{code.co_filename}, line {code.co_firstlineno}: `{code.co_name}` {problem}.")


def _has_method(game: Any, name: str, arguments: int) -> bool:
    """Whether the method exists and takes that many arguments. A class may have another use for the name."""
    try:
        inspect.signature(getattr(game, name)).bind(*[None] * arguments)
    except (AttributeError, TypeError):
        return False
    return True
