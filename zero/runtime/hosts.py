"""Several processes as one run: finding each other, and passing bytes between them."""

import inspect
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from zero.errors import ContactLost, UsageError, ZeroError

MAX_PROCESSES = 1024
_SMALL, _LARGE = 2**8, 2**22  # bytes in a message; with only two sizes, only two sums are ever compiled
_PREEMPTION_SERVICE = "jax_enable_preemption_service"
_TIMEOUTS: dict[str, Any] = {"initialization_timeout": 300, "heartbeat_timeout_seconds": 60}
if "shutdown_timeout_seconds" in inspect.signature(jax.distributed.initialize).parameters:  # not in JAX 0.7.2
    _TIMEOUTS["shutdown_timeout_seconds"] = 60


@dataclass(frozen=True)
class ProcessGroup:
    coordinator: str  # HOST:PORT, where process 0 listens
    processes: int
    process_id: int


def connect(group: ProcessGroup | None) -> None:
    """Wait for the other processes of `group`, or else of this TPU pod. Call this before JAX starts."""
    if _PREEMPTION_SERVICE in jax.config.values:  # it would swallow SIGTERM; before JAX 0.8.2 it cannot be turned off
        jax.config.update(_PREEMPTION_SERVICE, False)
    if group is None:
        if find_spec("libtpu") is None:
            raise ZeroError('No TPU found. On each host of the pod, install JAX for it: pip install "jax[tpu]"')
        try:
            jax.distributed.initialize(**_TIMEOUTS)
        except (ValueError, RuntimeError) as error:
            raise ZeroError(f"Cannot find the pod's hosts: {error} Name one with --coordinator instead.") from error
        return
    _check(group)
    jax.distributed.initialize(
        group.coordinator,
        group.processes,
        group.process_id,
        # Left to itself, JAX asks a cloud's metadata server, and listens on every interface.
        cluster_detection_method="deactivate",
        coordinator_bind_address=group.coordinator,
        **_TIMEOUTS,
    )


def several() -> bool:
    return jax.distributed.is_initialized()


def total(number: int) -> int:
    """The sum of `number` over all processes. Every process must call this."""
    return int(_summed(number.to_bytes(4, "little"), _SMALL).view("<u4")[0]) if several() else number


def share(data: bytes = b"") -> bytes:
    """Broadcast one process's `data` to all. The other processes pass no data."""
    if not several():
        return data
    head = _summed(len(data).to_bytes(8) + data[: _SMALL - 8], _SMALL).tobytes()
    length = int.from_bytes(head[:8])
    rest = (_summed(data[start : start + _LARGE], _LARGE).tobytes() for start in range(_SMALL - 8, length, _LARGE))
    return b"".join([head[8:], *rest])[:length]


@contextmanager
def in_contact() -> Iterator[None]:
    """Turn the failure of a collective operation into ContactLost."""
    try:
        yield
    except (ValueError, RuntimeError) as error:
        if several() and any(word in str(error).lower() for word in ("gloo", "nccl", "unavailable", "deadline")):
            raise ContactLost("Another process of this run has gone. Start them all again to go on.") from error
        raise


def _summed(data: bytes, size: int) -> np.ndarray:
    sharding, add = _adder()
    words = np.frombuffer(data.ljust(size, b"\0"), np.uint32)[None]
    with in_contact():
        return np.asarray(add(jax.make_array_from_process_local_data(sharding, words))).view(np.uint8)


@cache
def _adder() -> tuple[NamedSharding, Any]:
    one_each = {device.process_index: device for device in jax.devices()}
    mesh, split = Mesh(np.array(list(one_each.values())), ("hosts",)), PartitionSpec("hosts")
    add = jax.shard_map(lambda x: jax.lax.psum(x[0], "hosts"), mesh=mesh, in_specs=split, out_specs=PartitionSpec())
    return NamedSharding(mesh, split), jax.jit(add)


def _check(group: ProcessGroup) -> None:
    host, _, port = group.coordinator.rpartition(":")
    if not (host and port.isdecimal() and len(port) < 6 and 0 < int(port) < 2**16):
        raise UsageError(f"--coordinator needs HOST:PORT, as in 10.0.0.1:8476, not {group.coordinator!r}.")
    if not 1 <= group.processes <= MAX_PROCESSES:
        raise UsageError(f"--processes must be from 1 to {MAX_PROCESSES:,}, not {group.processes}.")
    if not 0 <= group.process_id < group.processes:
        raise UsageError(f"--process-id must be from 0 to {group.processes - 1}, not {group.process_id}.")
    if group.process_id == 0:
        try:  # JAX would crash
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            socket.create_server((host.strip("[]"), int(port)), family=family).close()
        except (OSError, UnicodeError) as error:
            advice = "Give an address of this host, and a free port."
            raise ZeroError(f"Process 0 cannot listen on {group.coordinator}: {error}. {advice}") from None
