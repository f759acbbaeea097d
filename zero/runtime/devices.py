"""Choosing hardware, and running batches across it. Call `use_devices` before anything creates an array."""

import ctypes
import math
import os
import platform as host
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from zero.errors import UsageError, ZeroError
from zero.runtime.compile_cache import use_compile_cache
from zero.runtime.hosts import several, total

Platform = Literal["cpu", "gpu", "tpu"]

AXIS = "devices"
SPLIT = PartitionSpec(AXIS)  # the first axis is divided among the devices
SHARED = PartitionSpec()  # every device has a copy

_INSTALL = {
    "gpu": 'With an NVIDIA card, install JAX for it: pip install "jax[cuda12]"',
    "tpu": 'On a TPU machine, install JAX for it: pip install "jax[tpu]". On Colab, choose a TPU runtime',
}
# Trying Triton's kernels for each product, and checking each candidate, more than triples compiling and gains nothing.
# With no tuning at all, though, convolutions are a hundred times slower.
# Leave WHILE out of `xla_gpu_enable_command_buffer`: it speeds search up by a fifth, but a run of Hex hung with it.
_GPU_OPTIONS = {"xla_gpu_enable_triton_gemm": False, "xla_gpu_autotune_level": 1}
_is_worker = False


@dataclass(frozen=True)
class Devices:
    mesh: Mesh  # ordered by host, with the same number of devices from each host
    cores: int | None = None  # the CPU cores in use, if other processes have the rest

    @property
    def hosts(self) -> int:
        return len({device.process_index for device in self.mesh.devices.flat})

    @property
    def count(self) -> int:
        return self.mesh.size

    @property
    def platform(self) -> Platform:
        return self.mesh.devices.flat[0].platform

    @property
    def kind(self) -> str:
        return self.mesh.devices.flat[0].device_kind

    @property
    def chips(self) -> int:
        """What device-hours multiply by: chips of a TPU or GPU, cores of a CPU."""
        if self.platform != "cpu":
            return count_chips(list(self.mesh.devices.flat))
        return self.cores or (_cores_of_all_hosts() if self.hosts > 1 else cpu_cores())

    @property
    def training_dtype(self) -> str:
        """The default dtype for training, which a run's settings can override."""
        return "float32" if self.platform == "cpu" else "bfloat16"

    def describe(self) -> str:
        hosts = f" on {self.hosts} hosts" * (self.hosts > 1)
        if self.platform == "cpu":
            return f"the CPU ({self.chips} core{'s' * (self.chips > 1)}{hosts})"
        return f"{self.chips} x {self.kind}{hosts}"

    def dividing(self, most: int, **sizes: int) -> "Devices":
        """The most devices, up to `most`, whose number divides each of `sizes`."""
        by_host = self.mesh.devices.reshape(self.hosts, -1)
        room = min(by_host.shape[1], most // self.hosts)
        counts = [n for n in range(1, room + 1) if math.gcd(*sizes.values()) % (n * self.hosts) == 0]
        if not counts:
            named = " and ".join(f"{name} = {size}" for name, size in sizes.items())
            raise UsageError(f"{self.hosts} processes cannot share {named} evenly. Use a number that divides each.")
        return Devices(Mesh(by_host[:, : counts[-1]].ravel(), (AXIS,)), self.cores)

    def narrowed(self, most: int) -> "Devices":
        """At most `most` devices of one host, and at least one. On a CPU, only their cores count as used."""
        kept = self.mesh.devices[: max(1, most)]
        return Devices(Mesh(kept, (AXIS,)), min(len(kept), cpu_cores()))

    def local(self) -> "Devices":
        """This host's devices."""
        return Devices(Mesh(np.array(self.mesh.local_devices), (AXIS,)))

    def sharding(self, spec: PartitionSpec) -> NamedSharding:
        return NamedSharding(self.mesh, spec)

    def compile_for_one_call(self, function: Callable[..., Any], shardings: Any) -> Any:
        """`function` jitted with those shardings of its outputs, and with no time spent on making its code fast."""
        options = {"xla_backend_optimization_level": 0} if self.platform == "cpu" else self._compiler_options()
        return jax.jit(function, out_shardings=shardings, compiler_options=options)

    def compile(self, function: Callable[..., Any], inputs: Any, outputs: Any, donate: tuple[int, ...] = ()) -> Any:
        """`function` jitted to run once on each device, with each input and output SPLIT or SHARED."""
        function = in_full_precision(function)
        # mctx starts its loops from constants, which the check of varying axes rejects.
        mapped = jax.shard_map(function, mesh=self.mesh, in_specs=inputs, out_specs=outputs, check_vma=False)
        return jax.jit(mapped, donate_argnums=donate, compiler_options=self._compiler_options())

    def _compiler_options(self) -> dict[str, Any]:
        if self.platform == "gpu":
            return _GPU_OPTIONS
        # With a device for each core, cutting operations into tasks only makes the cores wait for each other.
        busy = self.platform == "cpu" and self.count >= self.chips
        return {"xla_disable_hlo_passes": "cpu-parallel-task-assigner"} if busy else {}


def in_full_precision(function: Callable[..., Any]) -> Callable[..., Any]:
    """Its float32 products are float32. By default a TPU rounds their inputs to bfloat16, and a GPU to TF32."""
    return jax.default_matmul_precision("highest")(function)


def use_devices(platform: Platform | None = None) -> Devices:
    """All devices of `platform`, or of the best one present. Never falls back from the one asked for."""
    configure_jax(platform)
    try:
        found = jax.devices(platform)
    except RuntimeError as error:
        if platform not in _INSTALL:
            raise ZeroError(f"JAX could not start: {error}") from None
        advice = f"{_INSTALL[platform]}. To use the CPU, pass --cpu."
        raise ZeroError(f"No {platform.upper()} found. {advice}\nJAX says: {error}") from None
    if found[0].platform == "cpu":
        _keep_freed_memory()
    if several():
        _cores_of_all_hosts()  # now, when all the hosts ask together
    hosts = sorted({device.process_index for device in found})
    by_host = [[device for device in found if device.process_index == index] for index in hosts]
    fewest = min(map(len, by_host))
    return Devices(Mesh(np.array([device for devices in by_host for device in devices[:fewest]]), (AXIS,)))


def keep_to_cpu() -> None:
    """Keep JAX off the accelerator in a process that needs none. Only one process can hold a TPU."""
    jax.config.update("jax_platforms", "cpu")


def own_key(key: jax.Array) -> jax.Array:
    """Inside `Devices.compile`: a key that differs on each device."""
    return jax.random.fold_in(key, jax.lax.axis_index(AXIS))


def count_chips(devices: list[Any]) -> int:
    """TPU v2 and v3 show two devices a chip. Those of one chip share their `coords`."""
    return len({tuple(device.coords) if device.platform == "tpu" else device.id for device in devices})


def keep_to_one_core() -> None:
    """Limit a worker process to one device, and to one subprocess for a game in Python."""
    global _is_worker
    _is_worker = True


def cpu_cores() -> int:
    if _is_worker:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no container quota, or "max"
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


@cache
def _cores_of_all_hosts() -> int:
    return total(cpu_cores())


def _keep_freed_memory() -> None:
    """XLA allocates its scratch memory anew for each call, and glibc hands large blocks back to the system at once.
    Faulting them in again can take twice as long as the arithmetic of an update."""
    if host.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_max = -1, -2, -4  # from malloc.h
        for option, value in ((trim_threshold, 2**30), (top_pad, 2**26), (mmap_max, 0)):
            ctypes.CDLL(None).mallopt(option, value)


def return_freed_memory() -> None:
    """Hand what is free back to the system. Compiling leaves much that nothing else would use."""
    if host.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def configure_jax(platform: Platform | None = None) -> None:
    """Apply zero's defaults where the user has set none. Device settings do nothing once JAX has started."""
    use_compile_cache()
    # JAX would take most of a GPU's memory at once, leaving none for an arena beside a training run.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Unrolled loops take a sixth of the time to compile, and run no faster.
    if "xla_backend_extra_options" not in (flags := os.environ.get("XLA_FLAGS", "")):
        os.environ["XLA_FLAGS"] = f"{flags} --xla_backend_extra_options=xla_cpu_disable_loop_unrolling".strip()
    if platform == "cpu":
        keep_to_cpu()
    chosen = jax.config.values["jax_num_cpu_devices"] > 0 or "device_count" in os.environ.get("XLA_FLAGS", "")
    if not chosen:
        # Search runs 1.4 to 2.3 times as fast on one device a core as on one device with threads.
        with suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", cpu_cores())
