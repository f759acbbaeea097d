"""A Python game's objects, by the moves that led to them. It is only a cache: what it lacks, it plays again."""

import copy
import random
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil

_MOST_COPIES, _MOST_BYTES = 8192, 256e6
_DEFAULT_INSTANCES = 4


class ObjectCache:
    """Objects are copied before each move. One that cannot be copied, as when it holds a process, is moved on instead,
    and a few of those take turns."""

    def __init__(self, sample: Any, create: Callable[[], Any], report: Callable[[int], None]) -> None:
        """`report` hears how many moves of a line will have been played, before each call of the rules."""
        self._sample, self._create, self._report = sample, create, report
        self._chance = getattr(sample, "chance", False)
        self._copy = getattr(type(sample), "copy", copy.deepcopy)
        self._objects: OrderedDict[int, Any] = OrderedDict()  # the longest unused first
        self._process = psutil.Process()
        self._memory_limit = self._process.memory_info().rss + _MOST_BYTES
        try:
            self._copy(sample)
            self.copyable, self._room, self._spare = True, _MOST_COPIES, []
        except Exception as error:  # `deepcopy` raises many kinds, for pipes, locks and pointers
            if self._copy is not copy.deepcopy and not isinstance(error, TypeError):
                raise
            self.copyable, self._room, self._spare = False, getattr(sample, "instances", _DEFAULT_INSTANCES), [sample]

    def reach(self, moves: np.ndarray, seeds: np.ndarray) -> tuple[Any, Any]:
        """The game after these moves, and what the last of them paid. The last is always played anew."""
        if not len(moves):
            game, rewards = self._replayed(moves, seeds), None
        else:
            self._report(len(moves))
            line = (moves[:-1], seeds[: len(moves)])
            if (game := self._objects.pop(key := _key(*line), None)) is None:
                game = self._replayed(*line)
            if self.copyable:
                self._keep(key, game)
                game = self._copy(game)
            rewards = self._play(game, moves, seeds, len(moves))
        if not self.copyable and (game.is_over() or len(moves) >= game.max_plies):
            self._spare.append(game)  # nothing follows this position, and an emulator is slow to make
        else:
            self._keep(_key(moves, seeds), game)
        return game, rewards

    def _replayed(self, moves: np.ndarray, seeds: np.ndarray) -> Any:
        self._report(0)
        if self.copyable:
            game = self._copy(self._sample)
        elif self._spare:
            game = self._spare.pop()
        else:
            game = self._objects.popitem(last=False)[1] if len(self._objects) >= self._room else self._create()
        self._seed(seeds, 0)
        game.reset()
        for plies in range(1, len(moves) + 1):
            self._play(game, moves, seeds, plies)
        return game

    def _play(self, game: Any, moves: np.ndarray, seeds: np.ndarray, plies: int) -> Any:
        self._report(plies)
        self._seed(seeds, plies)
        return game.play(int(moves[plies - 1]))

    def _seed(self, seeds: np.ndarray, plies: int) -> None:
        if self._chance:
            random.seed(seed := int(seeds[plies]))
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


def _key(moves: np.ndarray, seeds: np.ndarray) -> int:
    return hash((moves.tobytes(), seeds.tobytes()))
