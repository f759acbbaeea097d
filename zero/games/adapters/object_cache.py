"""A cache of a Python game's objects, keyed by the moves that led to them. On a miss, the moves are replayed."""

import copy
import random
from collections import OrderedDict
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import psutil

from zero.runtime.console import tell

Numbers = tuple[int, ...]  # far quicker to slice and to hash than arrays

_MOST_COPIES, _MOST_BYTES = 8192, 256e6
_DEFAULT_INSTANCES = 4
_CHECKED_PLIES, _CHECKED_ENDS = {*range(1, 9), *(2**n for n in range(4, 11))}, 4


class ObjectCache:
    """Objects are copied before each move. One that cannot be copied, as when it holds a process, is moved on instead,
    and a few of those take turns.

    A copy can also lose its state without an error, as one that is made anew from its constructor's arguments does.
    So the first line of each of some lengths is played again without copies, and if that differs, copying ends.
    """

    def __init__(self, sample: Any, create: Callable[[], Any], report: Callable[[int], None]) -> None:
        """`report` is called before each call of the rules, with the ply that the call will reach."""
        self._sample, self._create, self._report = sample, create, report
        self._chance = getattr(sample, "chance", False)
        self._copy = getattr(type(sample), "copy", copy.deepcopy)
        self._objects: OrderedDict[int, Any] = OrderedDict()  # least recently used first
        self._process = psutil.Process()
        self._memory_limit = self._process.memory_info().rss + _MOST_BYTES
        self._unchecked_plies, self._unchecked_ends = {*_CHECKED_PLIES}, _CHECKED_ENDS
        self.copyable, self._room, self._spare = True, _MOST_COPIES, list[Any]()
        try:
            self._copy(sample)
        except Exception as error:  # `deepcopy` raises many kinds, for pipes, locks and pointers
            if self._copy is not copy.deepcopy and not isinstance(error, TypeError):
                raise
            self._stop_copying(sample)

    def reach(self, moves: Numbers, seeds: Numbers) -> tuple[Any, Any]:
        """The game after these moves, and what the last of them paid. The last is always played anew."""
        game, rewards = self._reach(moves, seeds)
        if self.copyable and self._is_due_a_check(game, len(moves)):
            original = self._outcome_without_copies(self._uncopied, moves, seeds)
            # Rules that differ from themselves have another fault, which `zero check` names.
            if _outcome(game, rewards) != original == self._outcome_without_copies(self._create(), moves, seeds):
                self._stop_copying(self._uncopied)
                tell(f"Copies of {type(game).__name__} lose their state, so its moves are replayed, which is slower.")
                return self._reach(moves, seeds)
        return game, rewards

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

    def _outcome_without_copies(self, game: Any, moves: Numbers, seeds: Numbers) -> str:
        return _outcome(game, self._play_from_start(game, moves, seeds))

    def _stop_copying(self, spare: Any) -> None:
        self.copyable, self._room, self._spare = False, getattr(spare, "instances", _DEFAULT_INSTANCES), [spare]
        self._objects.clear()

    def _reach(self, moves: Numbers, seeds: Numbers) -> tuple[Any, Any]:
        if not len(moves):
            game, rewards = self._replayed(moves, seeds), None
        else:
            self._report(len(moves))
            line = (moves[:-1], seeds[: len(moves)])
            if (game := self._objects.pop(key := hash(line), None)) is None:
                game = self._replayed(*line)
            if self.copyable:
                self._keep(key, game)
                game = self._copy(game)
            rewards = self._play(game, moves, seeds, len(moves))
        if not self.copyable and (game.is_over() or len(moves) >= game.max_plies):
            self._spare.append(game)  # nothing follows this position, and an emulator is slow to make
        else:
            self._keep(hash((moves, seeds)), game)
        return game, rewards

    def _replayed(self, moves: Numbers, seeds: Numbers) -> Any:
        self._report(0)
        if self.copyable:
            game = self._copy(self._sample)
        elif self._spare:
            game = self._spare.pop()
        else:
            game = self._objects.popitem(last=False)[1] if len(self._objects) >= self._room else self._create()
        self._play_from_start(game, moves, seeds)
        return game

    def _play_from_start(self, game: Any, moves: Numbers, seeds: Numbers) -> Any:
        """Returns what the last move paid."""
        self._seed(seeds, 0)
        game.reset()
        rewards = None
        for plies in range(1, len(moves) + 1):
            rewards = self._play(game, moves, seeds, plies)
        return rewards

    def _play(self, game: Any, moves: Numbers, seeds: Numbers, plies: int) -> Any:
        self._report(plies)
        self._seed(seeds, plies)
        return game.play(moves[plies - 1])

    def _seed(self, seeds: Numbers, plies: int) -> None:
        if self._chance:
            random.seed(seed := seeds[plies])
            np.random.seed(seed)

    def _keep(self, key: int, game: Any) -> None:
        if (twin := self._objects.pop(key, None)) is not None and not self.copyable:
            self._spare.append(twin)
        self._objects[key] = game
        if self.copyable and len(self._objects) < self._room and len(self._objects) % 32 == 0:
            if self._process.memory_info().rss > self._memory_limit:
                self._room = len(self._objects)
        elif self.copyable and len(self._objects) > self._room:
            self._objects.popitem(last=False)


def _outcome(game: Any, rewards: Any) -> str:
    """A key that is equal for positions with the same rewards, legal moves and observation."""
    seen = () if game.is_over() else (sorted(game.legal_moves()), np.asarray(game.observe()).tobytes())
    return repr((np.asarray(rewards).tolist(), seen))
