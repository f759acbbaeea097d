"""A cache of a Python game's objects, keyed by the moves that led to them. On a miss, the moves are replayed."""

import copy
import random
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import psutil

from zero.runtime.console import tell

Line = bytes  # as in `python_protocol`. Bytes are far quicker to slice and to hash than arrays or tuples.

_MOST_COPIES, _MOST_BYTES = 8192, 256e6
_DEFAULT_INSTANCES = 4
_TWINS = (b"", b"1", b"2", b"3")  # added to a line, for the keys of several objects that stand at its end
_CHECKED_PLIES, _CHECKED_ENDS = {*range(1, 9), *(2**n for n in range(4, 11))}, 4


class ObjectCache:
    """Objects are copied before each move. One that cannot be copied, as when it holds a process, is moved on instead,
    and a few of those take turns. So is one with chance and hidden information, since nothing searches it and no two
    of its games are alike.

    A copy can also lose its state without an error, as one that is made anew from its constructor's arguments does.
    So the first line of each of some lengths is played again without copies, and if that differs, copying ends.
    """

    def __init__(self, sample: Any, create: Callable[[], Any], report: Callable[[int], None]) -> None:
        """`report` is called before each call of the rules, with the ply that the call will reach."""
        self._sample, self._create, self._report = sample, create, report
        self._chance = getattr(sample, "chance", False)
        self._ply_bytes = 8 if self._chance else 4
        self.copy = getattr(type(sample), "copy", copy.deepcopy)
        self._objects: OrderedDict[Line, Any] = OrderedDict()  # least recently used first
        self._records: dict[Line, bytes] = {}  # of some of those objects
        self._process = psutil.Process()
        self._memory_limit = self._process.memory_info().rss + _MOST_BYTES
        self._measured = 0  # how many objects there were when memory was last measured
        self._unchecked_plies, self._unchecked_ends = {*_CHECKED_PLIES}, _CHECKED_ENDS
        self.copyable, self._room, self._spare = True, _MOST_COPIES, list[Any]()
        self.branches = not (self._chance and getattr(sample, "hidden_information", False))  # each move makes a copy
        try:
            self.copy(sample)
        except Exception as error:  # `deepcopy` raises many kinds, for pipes, locks and pointers
            if self.copy is not copy.deepcopy and not isinstance(error, TypeError):
                raise
            self._stop_copying(sample)

    def record(self, line: Line, write: Callable[[Any, Any], bytes], anew: bool) -> bytes:
        """`write` of what `reach` gives. It is kept, since search asks again for much of its last tree."""
        if not anew and (known := self._records.get(line)):
            self._objects.move_to_end(line)
            return known
        record = write(*self.reach(line))
        if self.branches:
            self._records[line] = record
        return record

    def reach(self, line: Line) -> tuple[Any, Any]:
        """The game after a line, and what its last move paid. That move is always played anew."""
        game, rewards = self._reach(line, plies := len(line) // self._ply_bytes)
        may_be_due = plies in self._unchecked_plies or self._unchecked_ends
        if may_be_due and self.copyable and self._is_due_a_check(game, plies):
            original = self._outcome_without_copies(self._uncopied, line)
            # Rules that differ from themselves have another fault, which `zero check` names.
            if _outcome(game, rewards) != original == self._outcome_without_copies(self._create(), line):
                self._stop_copying(self._uncopied)
                tell(f"Copies of {type(game).__name__} lose their state, so its moves are replayed, which is slower.")
                return self._reach(line, plies)
        return game, rewards

    def before(self, line: Line) -> Any:
        """The game before a line's last move, in an object that no later call changes."""
        line = line[: -self._ply_bytes]
        if self.copyable:
            return self.copy(self.reach(line)[0])
        self._play_from_start(self._earlier, line)
        return self._earlier

    @contextmanager
    def lent(self) -> Iterator[Any]:
        """A game at its start, to be played with freely."""
        yield (game := self._replayed(bytes(self._ply_bytes - 4)))
        if not self.copyable:
            self._spare.append(game)

    def _is_due_a_check(self, game: Any, plies: int) -> bool:
        if plies in self._unchecked_plies:
            self._unchecked_plies.remove(plies)
            return True
        if is_due := self._unchecked_ends > 0 and bool(game.is_over()):
            self._unchecked_ends -= 1
        return is_due

    @cached_property
    def _uncopied(self) -> Any:
        return self._create()

    @cached_property
    def _earlier(self) -> Any:
        return self._create()

    def _outcome_without_copies(self, game: Any, line: Line) -> str:
        return _outcome(game, self._play_from_start(game, line))

    def _stop_copying(self, spare: Any) -> None:
        self.copyable = self.branches = False
        self._room, self._spare = getattr(spare, "instances", _DEFAULT_INSTANCES), [spare]
        self._objects.clear()
        self._records.clear()

    def _reach(self, line: Line, plies: int) -> tuple[Any, Any]:
        if not plies:
            game, rewards = self._replayed(line), None
        else:
            before = line[: -self._ply_bytes]
            if (game := self._taken(before)) is None:
                game = self._replayed(before)
            self._report(plies)
            if self.branches:
                self._objects[before] = game
                game = self.copy(game)
            rewards = self._play(game, line[-self._ply_bytes :])
        if not self.copyable and (game.is_over() or plies >= game.max_plies):
            self._spare.append(game)  # nothing follows this position, and an emulator is slow to make
        else:
            self._keep(line, game)
        return game, rewards

    def _taken(self, line: Line) -> Any:
        for twin in _TWINS:
            if (game := self._objects.pop(line + twin, None)) is not None:
                return game
        return None

    def _replayed(self, line: Line) -> Any:
        self._report(0)
        if self.copyable:
            game = self.copy(self._sample)
        elif self._spare:
            game = self._spare.pop()
        else:
            game = self._objects.popitem(last=False)[1] if len(self._objects) >= self._room else self._create()
        self._play_from_start(game, line)
        return game

    def _play_from_start(self, game: Any, line: Line) -> Any:
        """Returns what the last move paid."""
        if self._chance:
            _seed(line[:4])
        game.reset()
        rewards = None
        for plies, start in enumerate(range(self._ply_bytes - 4, len(line), self._ply_bytes), 1):
            self._report(plies)
            rewards = self._play(game, line[start : start + self._ply_bytes])
        return rewards

    def _play(self, game: Any, ply: bytes) -> Any:
        if self._chance:
            _seed(ply[4:])
        return game.play(int.from_bytes(ply[:4], "little"))

    def _keep(self, line: Line, game: Any) -> None:
        objects = self._objects
        if not self.copyable:  # games that go on alike each need their own, or one would be replayed at every move
            key = next((line + twin for twin in _TWINS if line + twin not in objects), line)
            if (oldest := objects.pop(key, None)) is not None:
                self._spare.append(oldest)
            objects[key] = game
            return
        objects.pop(line, None)
        objects[line] = game
        while len(objects) > self._room:
            self._records.pop(objects.popitem(last=False)[0], None)
        if len(objects) >= self._measured + 32:
            self._measured = len(objects)
            if self._process.memory_info().rss > self._memory_limit:
                self._room = len(objects)


def _seed(number: bytes) -> None:
    random.seed(seed := int.from_bytes(number, "little"))
    np.random.seed(seed)


def _outcome(game: Any, rewards: Any) -> str:
    """A key that is equal for positions with the same rewards, legal moves and observation."""
    seen = () if game.is_over() else (sorted(game.legal_moves()), np.asarray(game.observe()).tobytes())
    return repr((np.asarray(rewards).tolist(), seen))
