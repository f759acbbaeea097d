"""Which machine this is, for results that hold only on it."""

import hashlib
import platform
from functools import cache

import psutil


@cache
def machine_id() -> str:
    """A hash of the machine's name, architecture and memory, and of how many cores this process may use."""
    cores = len(process.cpu_affinity()) if hasattr(process := psutil.Process(), "cpu_affinity") else psutil.cpu_count()
    facts = (platform.node(), platform.machine(), cores, round(psutil.virtual_memory().total / 2**30))
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:6]
