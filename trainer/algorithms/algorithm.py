"""The Algorithm interface."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from msgspec import Struct

from zero.agents.networks import Network
from zero.devices import Devices
from zero.games.game import Game
from zero.manifest import NetworkSpec


class StepReport(NamedTuple):
    moves: np.ndarray  # [slots], the move that each game made
    done: np.ndarray  # [slots] bool, whether that ended it
    capped: np.ndarray  # [slots] bool, see `Game.capped`
    losses: list[dict[str, float]]  # an entry for each update

    @property
    def games(self) -> int:
        return int(self.done.sum())

    @property
    def positions(self) -> int:
        return len(self.moves)


class Algorithm(ABC):
    """A learner. All that it remembers is in its state, a pytree of arrays that the loop saves and restores."""

    Settings: ClassVar[type[Struct]]

    devices: Devices  # those that it really uses
    network_spec: NetworkSpec

    @abstractmethod
    def __init__(self, game: Game, settings: Any, devices: Devices, seed: int) -> None: ...

    @staticmethod
    @abstractmethod
    def objection(game: Game) -> str | None:
        """Why it cannot learn this game, if it cannot."""

    @staticmethod
    @abstractmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        """Settings that make the most of so much time, for this game on this hardware."""

    @abstractmethod
    def iterations(self, steps: int, games: float) -> float:
        """How many iterations so many steps and finished games amount to."""

    @abstractmethod
    def template(self) -> Any:
        """A state's shapes and shardings, with no memory behind them."""

    @abstractmethod
    def state_bytes(self) -> dict[str, int]:
        """What a state takes of each device, by the setting that lowers it."""

    @abstractmethod
    def compile(self) -> dict[str, int]:
        """Get ready to step. Returns the scratch bytes that each compiled function takes of a device, likewise."""

    @abstractmethod
    def init(self, network: Network | None = None) -> Any:
        """The first state, on the devices. `network` replaces random weights."""

    @abstractmethod
    def step(self, state: Any, step: int, progress: float) -> tuple[Any, StepReport]:
        """A short stretch of work; the loop can stop between any two. It consumes `state`.

        `step` counts from 0 over the whole run and, with the seed, decides every random draw.
        `progress` is the share of the budget that is spent.
        """

    @abstractmethod
    def network(self, state: Any) -> Network:
        """The network that plays for this state."""
