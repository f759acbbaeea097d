"""`gym:ID,copies=N`: a task of several independent agents, each with a seat and a copy of its own."""

import copy
from typing import Any

import numpy as np

from zero.errors import UsageError
from zero.games.adapters.gym import Gym
from zero.games.limits import MAX_SEATS


class GymCopies:
    """Agents move in turn, and the game ends when every episode has. Each sees its own task, and who is left."""

    chance = chance_is_assumed = hidden_information = perfect_recall = True
    zero_sum, max_return = False, float("inf")

    default_options = staticmethod(Gym.default_options)

    def __init__(self, game: str, options: dict[str, Any], version: int) -> None:
        options = dict(options)
        if type(count := options.pop("copies")) is not int or not 2 <= count <= MAX_SEATS:
            raise UsageError(f"copies must be a whole number from 2 to {MAX_SEATS}, not {count!r}.")
        self._tasks = [Gym(game, options, version=version) for _ in range(count)]
        if (first := self._tasks[0]).pixels:
            raise UsageError(f"copies is for tasks that show a list of features, and gym:{game} shows images.")
        self.seats, self.move_names, self.instances = count, first.move_names, first.instances
        self._longest, self.max_plies = first.max_plies, count * first.max_plies
        self.discount, self.rules_version = first.discount ** (1 / count), first.rules_version

    def copy(self) -> "GymCopies":
        twin = copy.copy(self)
        twin._tasks = [task.copy() for task in self._tasks]
        return twin

    def reset(self) -> None:
        for task in self._tasks:
            task.reset()
        self.seat, self._moves_left = 0, (self._longest,) * self.seats

    def legal_moves(self) -> list[int]:
        return self._tasks[self.seat].legal_moves()

    def play(self, move: int) -> list[float]:
        rewards, left, task = [0.0] * self.seats, list(self._moves_left), self._tasks[self.seat]
        (rewards[self.seat],) = task.play(move) or [0.0]
        left[self.seat] = 0 if task.is_over() else left[self.seat] - 1
        later = ((self.seat + step) % self.seats for step in range(1, self.seats + 1))
        self.seat, self._moves_left = next((seat for seat in later if left[seat]), self.seat), tuple(left)
        return rewards

    def is_over(self) -> bool:
        return not any(self._moves_left)

    def observe(self) -> np.ndarray:
        others = [self._moves_left[(self.seat + step) % self.seats] > 0 for step in range(1, self.seats)]
        return np.append(self._tasks[self.seat].observe(), others)
