"""Players that are written in JAX, and move in a whole batch of games at once."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, final

import jax
import numpy as np
from jax import Array

from zero.errors import BrokenCode
from zero.games.batch import History, in_batches, observe_states, raise_failure, take
from zero.games.game import Game, State
from zero.games.not_finite import explain_not_finite
from zero.players.player import Choice, Player
from zero.recipes.encoded import EncodedGame
from zero.runtime.devices import SHARED, SPLIT, Devices, own_key

_BATCH_BYTES = (2**26, 2**30)  # for a core, and for an accelerator


@final
class CompiledPlayer(Player):
    """A player written in JAX: `choose(game, parameters, states, key)`, run across all devices.

    Parameters are arguments, not constants, so all players of one shape share one compiled program.
    """

    def __init__(
        self,
        devices: Devices,
        choose: Callable[..., Choice],
        parameters: Any,
        stochastic: bool,
        position_bytes: int = 1,
        encoded: EncodedGame | None = None,
    ) -> None:
        """`position_bytes` is the memory that choosing one move takes. `encoded` is the game as an agent sees it."""
        self.stochastic, self._encoded, self.samples = stochastic, encoded, bool(encoded and encoded.samples)
        fitting = _BATCH_BYTES[devices.platform != "cpu"] // position_bytes
        self.batch_size = min(batch_size(devices), devices.count * max(1, fitting))
        self._parameters = jax.device_put(parameters, devices.sharding(SHARED))
        self.memory = devices.count * sum(leaf.nbytes for leaf in jax.tree.leaves(self._parameters))
        self._compiled = partial(_compile, devices, choose)

    def act(self, game: Game, states: State, histories: Sequence[History], rng: np.random.Generator) -> Choice:
        game = self._encoded or game

        def choose(batch: State) -> Choice:
            key = rng.integers(2**32, size=2, dtype=np.uint32)  # made without a trip to the device
            return self._compiled(game)(self._parameters, batch, key)

        choice = in_batches(choose, states, self.batch_size)
        raise_failure(game)
        for row in np.flatnonzero(~np.isfinite(choice.policy).all(axis=1) & ~states.done).tolist():
            if not np.isfinite(observe_states(game, take(states, [row]))).all():
                raise BrokenCode(f"{game.name}: An observation is not finite.", histories[row].text(game))
            raise explain_not_finite(game)
        return choice


def batch_size(devices: Devices) -> int:
    """Positions per batch. A CPU pays for every padded position; an accelerator takes hundreds as fast as one."""
    return devices.count * (8 if devices.platform == "cpu" else 256)


@cache
def _compile(devices: Devices, choose: Callable[..., Choice], game: Game) -> Any:
    def on_device(parameters: Any, states: State, key: Array) -> Choice:
        return choose(game, parameters, states, own_key(key))

    return devices.compile(on_device, (SHARED, SPLIT, SHARED), SPLIT)
