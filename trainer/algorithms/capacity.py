"""How much work one device takes on. The presets were tuned on a CPU core, and an accelerator is timed against that."""

import math
import timeit
from functools import cache, partial

import jax
import numpy as np

from zero.games.game import Game
from zero.networks.counting import count_flops, weight_shapes
from zero.networks.network import predict
from zero.runtime.devices import Devices
from zero.storage.manifest import NetworkSpec

_CORE_FLOPS = 50e9  # what the presets' networks reach on one core
_BUSY_SHARE = 0.8  # of a call's time that goes into positions, and not into starting its kernels
_MOST_TIMES_A_CORE = 64  # with more games at once, updates would be too few


def worth_in_cores(game: Game, devices: Devices, spec: NetworkSpec, games_on_a_core: int) -> float:
    """Of one device, when that network keeps it busy."""
    if devices.platform == "cpu":
        return 1
    batch = _MOST_TIMES_A_CORE * games_on_a_core
    return batch * count_flops(game, spec) / time_network(game, devices, spec, batch) / _CORE_FLOPS


def games_at_once(game: Game, devices: Devices, spec: NetworkSpec, games_on_a_core: int) -> int:
    """The fewest that keep one device busy. They go by doublings, so that most timings of a device agree."""
    if devices.platform == "cpu":
        return games_on_a_core
    most = _MOST_TIMES_A_CORE * games_on_a_core
    latency = time_network(game, devices, spec, 1)
    each = (time_network(game, devices, spec, most) - latency) / most
    doublings = (games_on_a_core << n for n in range(int(math.log2(_MOST_TIMES_A_CORE))))
    return next((games for games in doublings if games * each >= _BUSY_SHARE * (latency + games * each)), most)


@cache
def time_network(game: Game, devices: Devices, spec: NetworkSpec, batch: int) -> float:
    """Seconds for one call on one of this host's devices."""
    seen = jax.ShapeDtypeStruct((batch, *game.observation_spec.shape), game.observation_spec.dtype)
    zeros = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), (weight_shapes(game, spec), seen))
    arguments = jax.device_put(zeros, devices.mesh.local_devices[0])
    call = jax.jit(partial(predict, game, dtype=devices.training_dtype))
    return min(timeit.repeat(lambda: jax.block_until_ready(call(*arguments)), number=1, repeat=6))
