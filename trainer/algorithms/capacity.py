"""How much work one device takes on. The presets were tuned on a CPU core, and an accelerator is timed against that."""

import math
import timeit
from functools import cache
from typing import Any

import jax
import numpy as np

from zero.runtime.devices import SHARED, Devices

_CORE_FLOPS = 50e9  # what the presets' networks reach on one core
_SHARE_OF_PEAK = 0.2  # and on an H100
_MOST_DOUBLINGS = 5  # with more games at once, updates would be too few


def worth_in_cores(devices: Devices) -> float:
    """Of one device."""
    if devices.platform == "cpu":
        return 1
    return max(1, _SHARE_OF_PEAK * peak_flops(devices, devices.training_dtype) / _CORE_FLOPS)


def games_at_once(devices: Devices, games_on_a_core: int) -> int:
    """Of one device. A faster one puts half of its doublings of speed into more games, and half into a larger network
    or quicker steps. They are whole doublings, so that most timings of a device agree."""
    return games_on_a_core << min(_MOST_DOUBLINGS, int(math.log(worth_in_cores(devices), 4)))


@cache
def peak_flops(devices: Devices, dtype: Any) -> float:
    """What one of this host's devices reaches in a large matrix product."""
    side, one = 1024 if devices.platform == "cpu" else 8192, devices.local().narrowed(1)
    square = jax.device_put(np.ones((side, side), dtype), one.sharding(SHARED))
    product = one.compile(lambda x: x @ x, SHARED, SHARED)
    return 2 * side**3 / min(timeit.repeat(lambda: product(square).block_until_ready(), number=1, repeat=5))
