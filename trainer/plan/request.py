"""What a user asks of `zero train`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from zero.errors import UsageError
from zero.runtime.devices import Platform
from zero.storage.manifest import Budget

MAX_WORKERS = 256


@dataclass(frozen=True)
class Request:
    """The arguments of `zero train`. What is None comes from the run being continued, or else from the preset."""

    game: str
    name: str | None = None
    seconds: float | None = None
    iterations: int | None = None
    seed: int | None = None
    algorithm: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    start_from: str | None = None
    platform: Platform | None = None
    rate: bool = True
    save_every: float = 120  # seconds of training between resume states
    opponents: Sequence[str] = ()
    until: str | None = None  # a rating or a player
    counts_startup: bool = True  # toward `seconds`
    workers: int | str | None = None  # how many to start on this machine, or the address of their scheduler
    judge: str | None = None
    records: Sequence[Path] = ()  # files and folders of recorded games
    records_share: float | None = None  # the most of the budget that goes to those

    @property
    def budget(self) -> Budget | None:
        return Budget(self.seconds, self.iterations, self.counts_startup) if self.seconds or self.iterations else None

    def __post_init__(self) -> None:
        if self.iterations is not None and not 1 <= self.iterations <= 10**8:
            raise UsageError(f"--iterations must be from 1 to {10**8:,}, not {self.iterations}.")
        if self.seconds is not None and not self.seconds > 0:
            raise UsageError(f"The time to train must be more than 0 seconds, not {self.seconds}.")
        if isinstance(self.workers, int) and not 1 <= self.workers <= MAX_WORKERS:
            raise UsageError(f"--workers must be from 1 to {MAX_WORKERS}, not {self.workers}.")
        if self.records_share is not None and not 0 < self.records_share <= 1:
            raise UsageError(f"--records-share must be above 0 and at most 1, not {self.records_share:g}.")
        if self.until is not None and not self.rate:
            raise UsageError("--until needs ratings, so it does not go with --no-rate.")
        if self.seed is not None and not 0 <= self.seed < 2**32:
            raise UsageError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")


def workers_of(count: int | None, cluster: str | None) -> int | str | None:
    if cluster is not None and count is not None:
        raise UsageError("--workers starts a cluster here, and --cluster joins one. Give only one of them.")
    if cluster is not None and not cluster.strip():
        raise UsageError("--cluster needs the address of a scheduler, as in tcp://HOST:8786.")
    return count if cluster is None else cluster.strip()
