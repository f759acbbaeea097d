"""How much memory a run will need, and how much there is."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import jax
import psutil
from msgspec import Struct

from zero.errors import ZeroError
from zero.runtime.devices import return_freed_memory
from zero.storage.folders import format_size
from zero.trainer.runner.compiled import CompiledLearner

# Beyond what the process holds once it has compiled the learner.
_SAVING_BYTES, _RATING_BYTES = 100e6, 250e6


class OutOfMemory(ZeroError):
    """Foreseen, or reported by a compiler or a device."""


class Memory(Struct, frozen=True):
    """In bytes, for this host and for one of its accelerators."""

    host: int
    host_limit: int
    host_free: int  # what other programs leave of the limit just now
    device: int | None = None
    device_limit: int | None = None

    def __str__(self) -> str:
        text = f"about {format_size(self.host)} of the host's {format_size(self.host_limit)}"
        if self.device is not None:
            limit = f"'s {format_size(self.device_limit)}" if self.device_limit else ""
            text += f", and {format_size(self.device)} of each device{limit}"
        return text


def check_state_fits(compiled: CompiledLearner) -> None:
    """It needs no compiling, so it is quick."""
    _estimate(compiled, compiled.state_bytes(), {}, rating=False)


def checked(compiled: CompiledLearner, rating: bool) -> Memory:
    """Compiles the learner's `step`."""
    with explained(compiled):
        return _estimate(compiled, compiled.state_bytes(), compiled.compile(), rating)


def checked_for_updates(learners: Sequence[CompiledLearner], rating: bool) -> Memory:
    """For learners on the same devices, whose moves are made by other code than their `step`."""
    states = sum((Counter(each.state_bytes()) for each in learners), Counter[str]())
    with explained(learners[0]):
        scratch = max((each.compile(acts=False) for each in learners), key=lambda each: sum(each.values()))
    return _estimate(learners[0], states, scratch, rating)


@contextmanager
def explained(compiled: CompiledLearner) -> Iterator[None]:
    """Turns XLA's own refusal into OutOfMemory. A TPU's compiler refuses a program that would not fit."""
    try:
        yield
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error) and "Out of memory" not in str(error):
            raise
        sizes = " or ".join(dict.fromkeys(chain(*compiled.learner.sized_by.values())))
        raise OutOfMemory(f"Out of memory. Lower {sizes} with --set, in a new run.") from error


def _estimate(compiled: CompiledLearner, state: Mapping[str, int], scratch: Mapping[str, int], rating: bool) -> Memory:
    return_freed_memory()
    devices, held = compiled.devices.local(), psutil.Process().memory_info().rss
    parts = Counter(state) + Counter(dict(Counter(scratch).most_common(1)))  # compiled functions run one at a time
    on_cpu = devices.platform == "cpu"
    # An accelerator's state passes through the host when it is saved.
    arrays = devices.count * (parts.total() if on_cpu else sum(state.values()))
    host, limit = int(held + _SAVING_BYTES + rating * _RATING_BYTES + arrays), host_limit()
    free = min(limit, psutil.virtual_memory().available + held)
    stats = devices.mesh.devices.flat[0].memory_stats() or {}
    memory = Memory(host, limit, free, None if on_cpu else parts.total(), stats.get("bytes_limit"))

    ((setting, largest),) = parts.most_common(1)
    if memory.device and memory.device_limit and memory.device > memory.device_limit:
        advice = f"Lower {setting} with --set, in a new run: that takes {format_size(largest)} of each device."
    elif host - arrays > limit:
        advice = f"JAX itself needs {format_size(host - arrays)}, so no setting will do."
    elif host > limit:
        advice = f"Lower {setting} with --set, in a new run: that takes {format_size(devices.count * largest)}."
    else:
        return memory
    raise OutOfMemory(f"This run cannot fit in memory. It needs {memory}. {advice}")


def host_limit(root: Path = Path("/")) -> int:
    """The machine's memory, or less if a container or any control group around this process allows less."""
    return min(psutil.virtual_memory().total, *_group_limits(root), 2**63)


def _group_limits(root: Path) -> Iterator[int]:
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):  # versions 2 and 1
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (Path(group.lstrip("/")), *Path(group.lstrip("/")).parents):
                with suppress(OSError, ValueError):  # hidden by the container, or "max"
                    yield int((root / "sys/fs/cgroup" / controllers / folder / name).read_text())
