"""`gym:ID`, as a Python game for one player: the task that `gymnasium.make` gives, with its wrappers and its mask."""

import copy
import inspect
import random
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator
from gymnasium.utils import EzPickle
from gymnasium.wrappers import OrderEnforcing, TimeLimit

from zero.errors import UsageError, suggest
from zero.games.adapters.gym_spaces import BINS, MASK, ActionEncoder, ObservationEncoder, Version1Encoder, count_option
from zero.games.catalog import ADAPTER_VERSION, gym_tasks
from zero.runtime import usercode

_DEFAULT_CAP, _ATARI_CAP = 1000, 27_000  # steps; the second is half an hour of play
_FRAMES = 4
_SHARED = ("spec", "action_space", "observation_space", "P", "_np_random")  # never changed, or replaced before each use


class Gym:
    seats = 1
    chance = chance_is_assumed = True
    instances = 1024  # at most, if it cannot be copied

    def __init__(
        self, game: str, options: dict[str, Any], module: str | None = None, version: int = ADAPTER_VERSION
    ) -> None:
        """`module` is a user's module or file that registers the task. `version` 1 has no wrappers and no mask."""
        options, spec = dict(options), _spec(game, module)
        steps, plies = options.pop("max_episode_steps", _cap(spec)), options.pop("max_plies", None)
        bins = count_option(options, "bins", BINS, 2, 1024)
        depth = count_option(options, "frames", _FRAMES, 1, 16)
        try:
            env = gymnasium.make(game, max_episode_steps=-1 if plies else steps, disable_env_checker=True, **options)
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise _refusal(game, f"Gymnasium cannot make it ({str(error).splitlines()[0]})") from None
        while type(env) in (TimeLimit, OrderEnforcing):  # `max_plies` does that, and there is less to copy
            env = env.env
        self._env: Any = env if version > 1 else env.unwrapped
        self._heeds_mask, (first, info) = version > 1, self._env.reset(seed=0)
        try:
            space, self._actions = self._env.observation_space, ActionEncoder(self._env.action_space, bins)
            self._encode = ObservationEncoder(space, first) if version > 1 else Version1Encoder(space)
        except ValueError as error:
            raise _refusal(game, str(error)) from None
        self.move_names, self.pixels = self._actions.names(), self._encode.is_picture
        self._depth = depth if self.pixels and not self._encode.is_stacked else 1
        self.max_plies = steps * self._actions.dimensions if plies is None else plies
        self.discount = 0.99 ** (1 / self._actions.dimensions)
        is_blackjack = not module and game.startswith("Blackjack")  # the dealer's second card
        self.hidden_information = is_blackjack or self._declared("hidden_information") is True
        self.perfect_recall = is_blackjack or self._declared("perfect_recall") is True
        # Where version 1 played another task, its ratings and this one's must stay apart.
        self.rules_version = 2 if version > 1 and self._differs_from_version_1(first, info) else 1

    @staticmethod
    def default_options(game: str, module: str | None = None, **_: Any) -> dict[str, Any]:
        spec = _spec(game, module)
        create = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
        own = {key: each.default for key, each in inspect.signature(create).parameters.items()} | spec.kwargs
        return own | {"bins": BINS, "frames": _FRAMES, "max_episode_steps": _cap(spec)}

    def copy(self) -> "Gym":
        if isinstance(self._env.unwrapped, EzPickle):
            raise TypeError("a copy would be a new task, at its start")
        twin = copy.copy(self)
        shared = [getattr(self._env.unwrapped, name, None) for name in _SHARED]
        twin._env = copy.deepcopy(self._env, {id(each): each for each in shared})
        return twin

    def reset(self) -> None:
        seen, info = self._env.reset(seed=random.getrandbits(32))
        self._frames, self._mask = (self._encode(seen),) * self._depth, self._mask_of(seen, info)  # the newest last
        self._chosen: tuple[int, ...] = ()
        self._ended = self.cut_short = False

    def legal_moves(self) -> list[int]:
        return [move for move in self._actions.legal(self._chosen) if self._mask is None or self._mask[move]]

    def play(self, move: int) -> list[float] | None:
        self._chosen += (move,)
        if len(self._chosen) < self._actions.dimensions:
            return None
        self._env.np_random = np.random.default_rng(random.getrandbits(32))
        seen, reward, self._ended, truncated, info = self._env.step(self._actions.action(self._chosen))
        self._frames, self._chosen = (*self._frames[1:], self._encode(seen)), ()
        self.cut_short = truncated and not self._ended
        self._mask = None if self.is_over() else self._mask_of(seen, info)
        return [reward]

    def is_over(self) -> bool:
        return self._ended or self.cut_short

    def observe(self) -> Any:
        if self.pixels:
            plane = self._frames[0][..., :1]
            so_far = (np.full_like(plane, int(255 * each)) for each in self._actions.so_far(self._chosen))
            return np.concatenate([*self._frames, *so_far], axis=-1)
        if self._actions.dimensions == 1:
            return self._frames[0]
        return np.append(self._frames[0], self._actions.so_far(self._chosen))

    def _mask_of(self, seen: Any, info: Mapping[str, Any]) -> np.ndarray | None:
        """[moves] bool: the action mask from the observation, `info` or `action_masks`. None if there is none."""
        if not self._heeds_mask:
            return None
        if (mask := seen.get(MASK) if isinstance(seen, Mapping) else None) is None:
            mask = info.get(MASK)
        if mask is None and (mask := self._declared("action_masks")) is None:
            return None
        return self._actions.allowed(mask() if callable(mask) else mask)

    def _declared(self, name: str) -> Any:
        with suppress(AttributeError):
            return self._env.get_wrapper_attr(name)
        return None

    def _differs_from_version_1(self, first: Any, info: Mapping[str, Any]) -> bool:
        if self._env is not self._env.unwrapped or self._mask_of(first, info) is not None:
            return True
        (space := self._env.observation_space).seed(0)
        earlier = Version1Encoder(space)
        return not all(np.array_equal(self._encode(each), earlier(each)) for each in (first, space.sample()))


def _spec(game: str, module: str | None) -> Any:
    if module:
        usercode.load_module(module)
    if (spec := gym_tasks().get(game)) is None:
        if game.upper().startswith("ALE/") and not any(name.startswith("ALE/") for name in gym_tasks()):
            raise UsageError("Atari games need the extra 'atari'. In a clone of zero: pip install \".[atari]\"")
        raise UsageError(f"Gymnasium has no task {game!r}. {suggest(game, gym_tasks())}")
    if not module and game.startswith(("phys2d/", "tabular/")):
        raise _refusal(game, "it keeps a random key of its own, so search would see the future")
    return spec


def _cap(spec: Any) -> int:
    return spec.max_episode_steps or (_ATARI_CAP if "ale_py" in str(spec.entry_point) else _DEFAULT_CAP)


def _refusal(game: str, reason: str) -> UsageError:
    return UsageError(f"zero cannot play gym:{game}: {reason}.")
