"""`--workers` and `--cluster`: who may have them, and which devices are left for the learner."""

from zero.errors import UsageError
from zero.runtime.devices import Devices, cpu_cores
from zero.runtime.extras import require
from zero.trainer.algorithms import LEARNERS
from zero.trainer.algorithms.settings import OffPolicy
from zero.trainer.plan.request import Request

_MOST_BY_DEFAULT = 16  # a gradient is about as stale as there are workers
_ABLE = [name for name, kind in LEARNERS.items() if kind.asynchronous or issubclass(kind.Settings, OffPolicy)]


def find_workers(request: Request, algorithm: str) -> int | str | None:
    """How many to start on this machine, or the address of their scheduler."""
    workers = request.workers or (min(cpu_cores(), _MOST_BY_DEFAULT) if LEARNERS[algorithm].asynchronous else None)
    if workers and algorithm not in _ABLE:
        raise UsageError(f"{algorithm} learns only from its own newest moves. These take workers: {', '.join(_ABLE)}.")
    if workers:
        require("cluster", "Training with workers", "distributed", "cryptography")
    return workers


def learner_devices(devices: Devices, workers: int | str | None, algorithm: str) -> Devices:
    if LEARNERS[algorithm].asynchronous:  # it only applies gradients
        return devices.narrowed(1)
    if isinstance(workers, int) and devices.platform == "cpu":  # each local worker takes a core
        return devices.narrowed(devices.count - workers)
    return devices
