"""`pettingzoo:MODULE`, as a Python game. A parallel environment is stepped through PettingZoo's own turn-based form."""

import inspect
import math
import random
import re
import warnings
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec

from zero.errors import BrokenCode, UsageError
from zero.games.adapters.gym_spaces import BINS, MASK, ActionEncoder, ObservationEncoder, count_option
from zero.games.limits import MAX_SEATS
from zero.runtime import usercode

_FACTORIES = ("env", "parallel_env", "raw_env")
# An environment declares none of these, so each is what is safe to assume. An attribute or an option may say more.
_ASSUMED = {
    "hidden_information": True,
    "perfect_recall": False,
    "chance": True,
    "zero_sum": False,
    "max_return": math.inf,
    "max_plies": 1000,
}
_OPEN = {"hidden_information": False, "chance": False, "zero_sum": True, "max_return": 1.0}
_CLASSIC: dict[str, dict[str, Any]] = {
    "chess": _OPEN,
    "connect_four": _OPEN | {"max_plies": 42},
    "go": _OPEN,
    "tictactoe": _OPEN | {"max_plies": 9},
    **{game: {"zero_sum": True} for game in ("leduc_holdem", "rps", "texas_holdem", "texas_holdem_no_limit")},
}


class PettingZoo:
    chance_is_assumed = asks_in_turn = True
    instances = 1024  # at most
    chance: bool
    _seen: Any

    def __init__(self, module: str, factory: str, options: dict[str, Any]) -> None:
        options = dict(options)
        typed = {key: options.pop(key) for key in _ASSUMED if key in options}
        bins = count_option(options, "bins", BINS, 2, 1024)
        warnings.filterwarnings("ignore", module=r"pettingzoo\.")  # of rendering and of style, some at every step
        try:
            env = _factory(module, factory)(**options)
        except TypeError as error:
            if not any(key in str(error) for key in options):
                raise
            raise _refusal(module, f"it does not take those options ({error})") from None
        if not isinstance(env, AECEnv | ParallelEnv):
            raise _refusal(module, f"it gives a {type(env).__name__}, and no AECEnv or ParallelEnv")
        self._env: Any = parallel_to_aec(env) if isinstance(env, ParallelEnv) else env
        own = {key: getattr(env.unwrapped, key) for key in _ASSUMED if key in dir(env.unwrapped)}
        classic = re.fullmatch(r"pettingzoo\.classic\.(\w+)_v\d+", module)
        traits = _ASSUMED | _CLASSIC.get(classic[1] if classic else "", {}) | own | typed
        self.simultaneous = isinstance(env, ParallelEnv) and len(env.possible_agents) > 1
        vars(self).update(traits, hidden_information=self.simultaneous or traits["hidden_information"])
        self._agents = list(env.possible_agents)
        if (seats := len(self._agents)) > MAX_SEATS:
            raise _refusal(module, f"it has {seats} agents, and the limit is {MAX_SEATS}")
        self.seats = seats
        self._read_spaces(module, bins)

    def _read_spaces(self, module: str, bins: int) -> None:
        """Agents may differ in both. Their moves then share names where they can, and observations are padded."""
        self._reset(0)
        env = self._env
        try:
            self._actions = {agent: ActionEncoder(env.action_space(agent), bins) for agent in self._agents}
            first = {agent: self._first_observation(agent) for agent in self._agents}
            self._encoders = {agent: ObservationEncoder(env.observation_space(agent), first[agent]) for agent in first}
        except ValueError as error:
            raise _refusal(module, str(error)) from None
        self.move_names = list(dict.fromkeys(name for each in self._actions.values() for name in each.names()))
        numbers = {name: number for number, name in enumerate(self.move_names)}
        self._moves = {agent: [numbers[name] for name in each.names()] for agent, each in self._actions.items()}
        shapes = {np.shape(self._encoders[agent](first[agent])) for agent in first}
        self._most_parts = max(each.dimensions for each in self._actions.values())
        self._size = max(map(math.prod, shapes))
        self._keeps_shape = len(shapes) == self._most_parts == 1 and len(shapes.pop()) > 1
        self.pixels = self._keeps_shape and all(each.is_picture for each in self._encoders.values())

    def _first_observation(self, agent: Any) -> Any:
        """Or any at all, if the agent joins later."""
        (space := self._env.observation_space(agent)).seed(0)
        seen = self._env.observe(agent) if agent in self._env.agents else None
        return space.sample() if seen is None else seen

    @staticmethod
    def default_options(module: str, factory: str, **_: Any) -> dict[str, Any]:
        own = inspect.signature(_factory(module, factory)).parameters
        return {key: each.default for key, each in own.items()} | {"bins": BINS}

    def copy(self) -> "PettingZoo":
        raise TypeError("a copy of an environment is often a new one, at its start")

    def reset(self) -> None:
        self._reset(random.getrandbits(31) if self.chance else 0)

    def _reset(self, seed: int) -> None:
        self._env.reset(seed=seed)
        self._first = self._agents.index(self._env.agent_selection)  # that one is seat 0
        self._chosen: tuple[int, ...] = ()
        self._begin_turn()

    @property
    def seat(self) -> int:
        return (self._agents.index(self._env.agent_selection) - self._first) % self.seats

    def legal_moves(self) -> list[int]:
        agent, seen = self._env.agent_selection, self._observation()
        if (mask := seen.get(MASK) if isinstance(seen, Mapping) else None) is None:
            mask = self._env.infos.get(agent, {}).get(MASK)
        moves, own = self._moves[agent], self._actions[agent].legal(self._chosen)
        allowed = None if mask is None else self._actions[agent].allowed(mask)
        return [moves[each] for each in own if allowed is None or allowed[each]]

    def play(self, move: int) -> list[float] | None:
        agent = self._env.agent_selection
        self._chosen += (self._moves[agent].index(move),)
        if len(self._chosen) < (actions := self._actions[agent]).dimensions:
            return None
        self._env.step(actions.action(self._chosen))
        paid = [float(self._env.rewards.get(each, 0)) for each in self._agents]
        self._chosen = ()
        self._begin_turn()
        return paid[self._first :] + paid[: self._first]

    def is_over(self) -> bool:
        return not self._env.agents

    def observe(self) -> np.ndarray:
        """The agent's observation, which agent it is, and the parts of its action that it has chosen so far."""
        agent = self._env.agent_selection
        seen, encoder = self._encoders[agent](self._observation()), self._encoders[agent]
        who = np.arange(self.seats) == self._agents.index(agent)
        if self._keeps_shape:
            marks = np.broadcast_to(who * (255 if self.pixels else 1), (*seen.shape[:2], self.seats))
            return np.dstack([seen, marks])
        features = np.zeros(self._size + self.seats + self._most_parts - 1, np.float32)
        features[: seen.size] = seen.ravel() / (255 if encoder.is_picture else 1)
        so_far = self._actions[agent].so_far(self._chosen)
        features[self._size : self._size + self.seats + len(so_far)] = [*who, *so_far]
        return features

    def _observation(self) -> Any:
        """Asked for only when it is needed, since search replays many moves for one position."""
        if self._seen is None:
            self._seen = self._env.observe(self._env.agent_selection)
        return self._seen

    def _begin_turn(self) -> None:
        """An agent that is out of the game still gets a turn, in which it must do nothing."""
        env, self._seen = self._env, None
        while env.agents and (env.terminations[env.agent_selection] or env.truncations[env.agent_selection]):
            env.step(None)


def _factory(place: str, name: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            module = usercode.load_module(place)
    except BrokenCode as error:
        if place.startswith("pettingzoo.") and isinstance(error.__cause__, ImportError):
            family = place.split(".")[1]
            raise _refusal(place, f'{error.__cause__}. Try pip install "pettingzoo[{family}]"') from None
        raise
    if name and not callable(getattr(module, name, None)):
        raise UsageError(f"{place} has no function or class {name!r}. {usercode.suggest_from(module, name)}")
    found = [getattr(module, each) for each in ([name] if name else _FACTORIES) if callable(vars(module).get(each))]
    if not found and len(found := _environments_in(module)) != 1:
        example = f"pettingzoo:{place}:MyEnv"
        raise _refusal(place, f"it has no function `env` or `parallel_env`. Add one, or name a class, as in {example}")
    return found[0]


def _environments_in(module: ModuleType) -> list[type]:
    own = (each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__)
    return [each for each in own if issubclass(each, AECEnv | ParallelEnv)]


def _refusal(module: str, reason: str) -> UsageError:
    return UsageError(f"zero cannot play pettingzoo:{module}: {reason}.")
