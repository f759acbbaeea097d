"""The Player interface, and the players that use a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, final

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.agents.model import Model, search_in_model
from zero.agents.networks import Network, evaluate
from zero.agents.outline import Outline
from zero.agents.search import Found, mask_logits, search
from zero.agents.tables import in_batches
from zero.devices import SHARED, SPLIT, Devices, own_key
from zero.errors import UsageError
from zero.games.game import Game, State

SEARCH_VERSION = 1  # raise it when the same weights and simulations would choose other moves
MAX_SIMS = 4096
RESIGN = -1  # in place of a move


class Choice(NamedTuple):
    move: Any  # [batch]
    value: Any  # [batch], the mover's expected return; NaN if the player does not say
    policy: Any  # [batch, moves]
    tree: Outline | None = None  # if it searched


class Player(ABC):
    stochastic: bool  # it may answer the same position differently
    batch_size: int  # how many positions it can take for the price of one

    @abstractmethod
    def act(self, game: Game, states: State, histories: Sequence[Sequence[int]], rng: np.random.Generator) -> Choice:
        """A move for each of a batch of live games, given as NumPy states and as the moves that led to them."""

    def close(self) -> None:  # noqa: B027
        """Let go of whatever lives outside this process."""


@final
class CompiledPlayer(Player):
    """A player written in JAX: `choose(game, parameters, states, key, *options)`, run across all devices.

    Parameters are arguments, not constants, so all players of one shape share one compiled program.
    """

    def __init__(
        self, devices: Devices, choose: Callable[..., Choice], parameters: Any, *options: int, stochastic: bool
    ) -> None:
        self.stochastic = stochastic
        self.batch_size = batch_size(devices)
        self._parameters = jax.device_put(parameters, devices.sharding(SHARED))
        self._compiled = partial(_compile, devices, choose, options)

    def act(self, game: Game, states: State, histories: Sequence[Sequence[int]], rng: np.random.Generator) -> Choice:
        def choose(batch: State) -> Choice:
            key = rng.integers(2**32, size=2, dtype=np.uint32)  # made without a trip to the device
            return self._compiled(game)(self._parameters, batch, key)

        choice = in_batches(choose, states, self.batch_size)
        game.raise_failure()
        return choice


def batch_size(devices: Devices) -> int:
    """A CPU pays for every padded position; an accelerator takes hundreds as fast as one."""
    return devices.count * (8 if devices.platform == "cpu" else 256)


def network_player(devices: Devices, network: Network, sims: int) -> Player:
    """With 0 simulations, the network alone: its favourite legal move."""
    check_sims(sims)
    return CompiledPlayer(devices, choose_by_network, network, sims, stochastic=False)


def check_sims(sims: int) -> None:
    if not 0 <= sims <= MAX_SIMS:
        raise UsageError(f"--sims must be from 0 (the network alone) to {MAX_SIMS}, not {sims}.")


def choose_by_network(game: Game, network: Network, states: State, key: Array, sims: int) -> Choice:
    if sims and isinstance(network, Model):
        found = search_in_model(game, network, states, key, sims)
    elif sims:
        found = search(game, partial(evaluate, game, network), states, key, sims)
    else:
        logits, values, _ = evaluate(game, network, states)
        policy = jax.nn.softmax(mask_logits(logits, states.legal))
        found = Found(jnp.argmax(policy, axis=1), policy, values, None)
    return Choice(found.move, found.values[:, 0], found.policy, found.tree)


@cache
def _compile(devices: Devices, choose: Callable[..., Choice], options: tuple[int, ...], game: Game) -> Any:
    def on_device(parameters: Any, states: State, key: Array) -> Choice:
        return choose(game, parameters, states, own_key(key), *options)

    return devices.compile(on_device, (SHARED, SPLIT, SHARED), SPLIT)
