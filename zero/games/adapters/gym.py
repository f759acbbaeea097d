"""`gym:ID`, as a Python game for one player."""

import copy
import random
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle

from zero.errors import UsageError, suggest
from zero.games.adapters.gym_spaces import ActionEncoder, ObservationEncoder
from zero.games.catalog import gym_tasks
from zero.runtime import usercode

_DEFAULT_CAP, _ATARI_CAP = 1000, 27_000  # steps; the second is half an hour of play
_SHARED = ("spec", "action_space", "observation_space", "P", "_np_random")  # never changed, or replaced before each use


class Gym:
    seats = 1
    chance = chance_is_assumed = True
    instances = 1024  # at most, if it cannot be copied

    def __init__(self, game: str, options: dict[str, Any], module: str | None = None) -> None:
        """`module` is a user's module or file that registers the task."""
        options = dict(options)
        if module:
            usercode.load_module(module)
        if (spec := gym_tasks().get(game)) is None:
            if game.upper().startswith("ALE/") and not any(name.startswith("ALE/") for name in gym_tasks()):
                raise UsageError("Atari games need the extra 'atari'. In a clone of zero: pip install \".[atari]\"")
            raise UsageError(f"Gymnasium has no task {game!r}. {suggest(game, gym_tasks())}")
        if not module and game.startswith(("phys2d/", "tabular/")):
            raise _refusal(game, "it keeps a random key of its own, so search would see the future")
        default = spec.max_episode_steps or (_ATARI_CAP if "ale_py" in str(spec.entry_point) else _DEFAULT_CAP)
        steps, plies = options.pop("max_episode_steps", default), options.pop("max_plies", None)
        bins, self._depth = _count(options, "bins", 11, 2, 1024), _count(options, "frames", 4, 1, 16)
        try:
            self._env: Any = gymnasium.make(game, disable_env_checker=True, **options).unwrapped
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise _refusal(game, f"Gymnasium cannot make it ({str(error).splitlines()[0]})") from None
        try:
            self._actions, self._encode = (
                ActionEncoder(self._env.action_space, bins),
                ObservationEncoder(self._env.observation_space),
            )
        except ValueError as error:
            raise _refusal(game, str(error)) from None
        self.move_names, self.pixels = self._actions.names(), self._encode.is_picture
        self.max_plies = steps * self._actions.dimensions if plies is None else plies
        self.discount = 0.99 ** (1 / self._actions.dimensions)
        self.hidden_information = not module and game.startswith("Blackjack")  # the dealer's second card

    def copy(self) -> "Gym":
        if isinstance(self._env, EzPickle):
            raise TypeError("a copy would be a new task, at its start")
        twin = copy.copy(self)
        shared = [getattr(self._env, name, None) for name in _SHARED]
        twin._env = copy.deepcopy(self._env, {id(each): each for each in shared})
        return twin

    def reset(self) -> None:
        seen, _ = self._env.reset(seed=random.getrandbits(32))
        self._frames = (self._encode(seen),) * (self._depth if self.pixels else 1)  # the newest last
        self._chosen: tuple[int, ...] = ()
        self._ended = self.cut_short = False

    def legal_moves(self) -> range:
        return self._actions.legal(self._chosen)

    def play(self, move: int) -> list[float] | None:
        self._chosen += (move,)
        if len(self._chosen) < self._actions.dimensions:
            return None
        self._env.np_random = np.random.default_rng(random.getrandbits(32))
        seen, reward, self._ended, truncated, _ = self._env.step(self._actions.action(self._chosen))
        self._frames, self._chosen = (*self._frames[1:], self._encode(seen)), ()
        self.cut_short = truncated and not self._ended
        return [reward]

    def is_over(self) -> bool:
        return self._ended or self.cut_short

    def observe(self) -> Any:
        if self.pixels:
            so_far = (np.full_like(self._frames[0], int(255 * each)) for each in self._actions.so_far(self._chosen))
            return np.stack([*self._frames, *so_far], axis=-1)
        if self._actions.dimensions == 1:
            return self._frames[0]
        return np.append(self._frames[0], self._actions.so_far(self._chosen))


def _count(options: dict[str, Any], name: str, default: int, least: int, most: int) -> int:
    if type(value := options.pop(name, default)) is not int or not least <= value <= most:
        raise UsageError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return value


def _refusal(game: str, reason: str) -> UsageError:
    return UsageError(f"zero cannot play gym:{game}: {reason}.")
