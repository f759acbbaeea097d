"""`gym:ID`, as a Python game for one player."""

import copy
import random
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle

from zero.errors import UsageError, suggest

_USUAL_CAP = 1000
_SHARED = ("spec", "action_space", "observation_space", "P", "_np_random")  # never changed, or replaced before each use


class Gym:
    seats = 1
    chance = True
    instances = 256  # if it cannot be copied

    def __init__(self, game: str, options: dict[str, Any]) -> None:
        options = dict(options)
        if (spec := gymnasium.registry.get(game)) is None:
            raise UsageError(f"Gymnasium has no task {game!r}. {suggest(game, gymnasium.registry)}")
        if game.startswith(("phys2d/", "tabular/")):
            raise _refusal(game, "it keeps a random key of its own, so search would see the future")
        self.max_plies = options.pop(
            "max_plies", options.pop("max_episode_steps", spec.max_episode_steps or _USUAL_CAP)
        )
        try:
            self._env: Any = gymnasium.make(game, disable_env_checker=True, **options).unwrapped
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise _refusal(game, f"Gymnasium cannot make it ({str(error).splitlines()[0]})") from None
        if not isinstance(actions := self._env.action_space, spaces.Discrete):
            raise _refusal(game, "its actions are not a list to choose from")
        self.move_names = range(actions.n)
        self.hidden_information = game.startswith("Blackjack")  # the dealer's second card

    def copy(self) -> "Gym":
        if isinstance(self._env, EzPickle):
            raise TypeError("a copy would be a new task, at its start")
        twin = copy.copy(self)
        shared = [getattr(self._env, name, None) for name in _SHARED]
        twin._env = copy.deepcopy(self._env, {id(each): each for each in shared})
        return twin

    def reset(self) -> None:
        self._seen, _ = self._env.reset(seed=random.getrandbits(32))
        self._over = False

    def legal_moves(self) -> range:
        return self.move_names

    def play(self, move: int) -> list[float]:
        self._env.np_random = np.random.default_rng(random.getrandbits(32))
        self._seen, reward, ended, cut_short, _ = self._env.step(self._env.action_space.start + move)
        self._over = ended or cut_short
        return [reward]

    def is_over(self) -> bool:
        return self._over

    def observe(self) -> Any:
        space = self._env.observation_space
        return self._seen if isinstance(space, spaces.Box) else spaces.flatten(space, self._seen)


def _refusal(game: str, reason: str) -> UsageError:
    return UsageError(f"zero cannot play gym:{game}: {reason}.")
