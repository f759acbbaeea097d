"""Keeping every worker busy with one task, while workers come and go."""

import concurrent.futures
import itertools
import math
import pkgutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec
import numpy as np

from zero.errors import ZeroError
from zero.trainer.runner import Played
from zero.trainer.workers import actor
from zero.trainer.workers.messages import Failure, Job, Result, Task, unpack
from zero.version import VERSION

if TYPE_CHECKING:
    from zero.trainer.workers.cluster import Cluster

_ROLL_CALL_SECONDS, _WAIT_SECONDS, _GREETING_SECONDS = 0.5, 0.25, 2
_STUCK_SECONDS = 120
_MANY_DROPS = 10  # in a row


class Weights(NamedTuple):
    data: bytes
    updates: int  # that the learner had made


class Delivery(NamedTuple):
    result: Result
    played: Played
    staleness: int  # updates since its weights were sent


@dataclass
class _Worker:
    name: str
    stage: Literal["greeting", "preparing", "playing", "refused"] = "greeting"
    future: concurrent.futures.Future | None = None
    device: str = "cpu"
    actor: int | None = None  # whose games it plays
    updates: int = 0  # of the weights that it has
    drops: int = 0
    busy_since: float = math.inf


class WorkerPool:
    """The games in progress stay here, by actor. A worker that dies loses one task, and the next to come takes over."""

    def __init__(self, cluster: "Cluster", job: Job, staleness_limit: int, warn: Callable[[str], None]) -> None:
        self.job, self._cluster, self._limit, self._warn = job, cluster, staleness_limit, warn
        self._workers, self._games = dict[str, _Worker](), dict[int, bytes]()
        self._draws, self._called_at, self._is_deserted = np.random.default_rng(), -math.inf, False
        self._outcomes: list[bool] = []  # whether each result was dropped

    @property
    def devices(self) -> list[str]:
        return [each.device for each in self._workers.values() if each.stage != "refused"]

    def introduce(self, weights: Weights) -> None:
        """Set the workers that are there to compiling."""
        self.dispatch(lambda: weights, 0)
        concurrent.futures.wait([each.future for each in self._workers.values() if each.future], _GREETING_SECONDS)
        list(self.deliveries(0))
        self.dispatch(lambda: weights, 0)

    def dispatch(self, weights: Callable[[], Weights], progress: float) -> None:
        """Give a task to each worker that has none."""
        if time.monotonic() - self._called_at > _ROLL_CALL_SECONDS:
            self._call_roll()
        present = {address: each for address, each in self._workers.items() if each.stage != "refused"}
        for rank, (address, worker) in enumerate(present.items()):
            if worker.future:
                if not worker.future.done() and time.monotonic() - worker.busy_since > _STUCK_SECONDS:
                    self._warn(
                        f"The worker {worker.name} has not answered for {_STUCK_SECONDS} s. It still counts as cost."
                    )
                    worker.busy_since = math.inf
                continue
            worker.busy_since = time.monotonic()
            if worker.stage == "greeting":  # with a function that any version of zero can run
                worker.future = self._cluster.submit(address, pkgutil.resolve_name, "zero:__version__")
                continue
            if worker.actor is None:
                taken = {each.actor for each in present.values()}
                worker.actor = next(number for number in itertools.count() if number not in taken)
            (data, worker.updates), draw = weights(), int(self._draws.integers(2**31))
            task = Task(data, self._games.get(worker.actor), draw, progress, rank, len(present))
            worker.future = self._cluster.submit(address, actor.play, *map(msgspec.msgpack.encode, (self.job, task)))

    def wait(self) -> None:
        """Briefly, for a worker to finish."""
        if futures := [each.future for each in self._workers.values() if each.future]:
            concurrent.futures.wait(futures, _WAIT_SECONDS, concurrent.futures.FIRST_COMPLETED)
        else:
            time.sleep(_WAIT_SECONDS)

    def deliveries(self, updates: int) -> Iterator[Delivery]:
        """What workers have finished, the oldest first. The rest wait, and their workers with them."""
        for worker in sorted(self._workers.values(), key=lambda each: each.updates):
            if (future := worker.future) is None or not future.done():
                continue
            worker.future = None
            if _is_lost(future):
                continue
            if worker.stage != "playing":
                self._admit(worker, future)
            elif isinstance(result := _outcome(future), Failure):
                raise ZeroError(f"On the worker {worker.name}: {result.cause}")
            elif self._is_fresh(worker, updates - worker.updates):
                assert worker.actor is not None
                self._games[worker.actor] = result.games
                played = Played(*unpack(result.summary, (0, 0, 0, 0)))._replace(actor=worker.actor)
                yield Delivery(result, played, updates - worker.updates)

    def take_measures(self) -> list[dict[str, float]]:
        outcomes, self._outcomes = self._outcomes, []
        return [{"workers": len(self.devices), "stale_share": is_dropped} for is_dropped in outcomes]

    def _call_roll(self) -> None:
        present, self._called_at = self._cluster.workers(), time.monotonic()
        for address in self._workers.keys() - present.keys():
            if future := self._workers.pop(address).future:
                future.cancel()
        self._workers |= {address: _Worker(name) for address, name in present.items() if address not in self._workers}
        was_deserted, self._is_deserted = self._is_deserted, not self.devices
        if self._is_deserted and not was_deserted:
            self._warn(f"There are no workers at {self._cluster.address}. Waiting for one, which is not training time.")

    def _admit(self, worker: _Worker, future: concurrent.futures.Future) -> None:
        """First by its version, and then by a task that makes it compile, and whose moves are not used."""
        if worker.stage == "greeting":
            if (version := "none" if future.exception() else future.result()) == VERSION:
                worker.stage = "preparing"
                return
            problem = f"It has zero {version}, and the learner has {VERSION}."
        elif isinstance(result := _outcome(future), Result):
            worker.stage, worker.device = "playing", result.device
            return
        else:
            problem = f"It cannot play: {result.cause}"
        if self._cluster.is_local:  # no better one will come
            raise ZeroError(f"A worker has failed. {problem}")
        worker.stage = "refused"
        self._warn(f"The worker {worker.name} is refused. {problem}")

    def _is_fresh(self, worker: _Worker, staleness: int) -> bool:
        self._outcomes.append(is_stale := staleness > self._limit)
        worker.drops = worker.drops + 1 if is_stale else 0
        if worker.drops == _MANY_DROPS:
            self._warn(
                f"The work of {worker.name} is staler than staleness_limit = {self._limit}, and is dropped. "
                "That worker is too slow, or there are more than the learner can keep up with."
            )
        return not is_stale


def _outcome(future: concurrent.futures.Future) -> Result | Failure:
    if error := future.exception():
        return Failure(str(error))
    return msgspec.msgpack.decode(future.result(), type=Result | Failure)


def _is_lost(future: concurrent.futures.Future) -> bool:
    """By the cluster, through no fault of the task."""
    if future.cancelled():
        return True
    error = future.exception()
    return isinstance(error, concurrent.futures.CancelledError | ConnectionError) or "Killed" in type(error).__name__
