"""Training over several hosts, whose processes step together.

Process 0 leads. It alone runs the loop and has the home folder, and before each piece of work it tells the others to
do the same. They follow, each with its own devices' games and buffer.
"""

import signal
from pathlib import Path
from typing import Any, final

import jax
import msgspec
import numpy as np
import safetensors.numpy

from zero.errors import ZeroError
from zero.networks.network import Network
from zero.runtime import hosts
from zero.runtime.devices import AXIS, SHARED, Platform, use_devices
from zero.runtime.signals import StopRequest
from zero.storage.manifest import Size
from zero.storage.weights import from_arrays, to_arrays
from zero.trainer.runner import StepReport, memory, shards
from zero.trainer.runner.compiled import CompiledLearner
from zero.trainer.runner.local import OneLearnerRunner
from zero.trainer.runner.spec import LearnerSpec


def join(members: hosts.ProcessGroup | None, platform: Platform | None) -> bool:
    """Meet the other processes: `members`, or else those of this TPU pod. True on the one that is to lead."""
    hosts.connect(members)
    use_devices(platform)
    return (members.process_id if members else jax.process_index()) == 0


def stop_followers(failure: str = "") -> None:
    """The leader's last call. Without it the others would wait for ever."""
    hosts.share(msgspec.json.encode(["end", failure]))


def follow(platform: Platform | None) -> int | None:
    """Do as the leader says until it ends. Returns the signal that this process got, if any."""
    with StopRequest() as stop:
        while True:
            match msgspec.json.decode(hosts.share()):
                case ["end", ""]:
                    return stop.signal
                case ["end", failure]:
                    raise ZeroError(f"Process 0 has failed: {failure}")
                case ["create", fields]:
                    spec = msgspec.convert(fields, LearnerSpec)
                    runner = MultiHostRunner(spec, spec.compile(use_devices(platform)), stop, leads=False)
                case ["grow", size]:
                    runner.grow(msgspec.convert(size, Size), rating=False)
                case [("prepare" | "begin" | "restore" | "step" | "fetch_shard") as work, *arguments]:
                    getattr(runner, work)(*arguments)
                case call:
                    raise ZeroError(f"Process 0 sent the unknown call {call}. Install the same zero on every host.")


@final
class MultiHostRunner(OneLearnerRunner):
    def __init__(self, spec: LearnerSpec, compiled: CompiledLearner, stop: StopRequest, leads: bool = True) -> None:
        super().__init__(compiled)
        self._stop, self._leads, self._devices = stop, leads, list(compiled.devices.mesh.devices.flat)
        self._call_followers("create", spec.at_size_of(compiled))
        # Devices that first meet wait only 30 seconds for each other, and compiling can put them further apart.
        with hosts.in_contact():
            hosts.total(0)
            int(compiled.devices.compile(lambda x: jax.lax.psum(x, AXIS), SHARED, SHARED)(np.int32(1)))

    def prepare(self, rating: bool) -> memory.Memory:
        self._call_followers("prepare", False)
        return memory.checked(self.compiled, rating)

    def begin(self, network: Network | None = None, opponents: tuple[Network | None, ...] = ()) -> None:
        self._call_followers("begin")
        template = self.compiled.template()
        self._state = self.compiled.init(
            _from_leader(network, template.network), _from_leader(opponents, template.opponents) or template.opponents
        )

    def step(self, step: int, progress: float) -> StepReport:
        self._call_followers("step", step, progress)
        with hosts.in_contact():
            self._state, report = self.compiled.step(self._state, step, progress)
        if hosts.total(self._stop()) and self._leads and not self._stop():
            self._stop.signal = signal.SIGTERM  # another host is about to go
        return report

    def grow(self, size: Size, rating: bool) -> None:
        larger = self.compiled.resized(size)
        if self._leads:
            memory.checked(larger, rating)
        self._call_followers("grow", size)
        with hosts.in_contact():
            self._move_to(larger)

    def save(self, folder: Path) -> None:
        for index, device in enumerate(self._devices):
            data = shards.pack(device, self._state) if shards.is_here(device) else self.fetch_shard(index)
            shards.path(folder, index).write_bytes(data)

    def fetch_shard(self, index: int) -> bytes:
        self._call_followers("fetch_shard", index)
        device = self._devices[index]
        return hosts.share(shards.pack(device, self._state) if shards.is_here(device) else b"")

    def restore(self, folder: Path | None = None) -> None:
        """Only the leader has a folder."""
        template = self.compiled.template()
        stored = shards.Stored(folder, template) if folder else None
        self._call_followers("restore")
        self._state = shards.placed(template, stored)

    def _call_followers(self, *words: Any) -> None:
        if self._leads:
            hosts.share(msgspec.json.encode(words))


def _from_leader(weights: Any, template: Any) -> Any:
    """None if the leader has no arrays to give."""
    arrays = to_arrays(weights)
    data = hosts.share(safetensors.numpy.save(arrays) if arrays else b"")
    return from_arrays(template, safetensors.numpy.load(data)) if data else None
