"""The callback of `zero.train`."""

from collections.abc import Callable

from msgspec import Struct

from zero.storage.manifest import Cost
from zero.trainer.monitoring.observer import Observer
from zero.trainer.plan import Plan


class Iteration(Struct, frozen=True):
    """What a callback sees when an iteration has ended. Costs are the run's totals."""

    run: str
    iteration: int
    train_games: int
    train_seconds: float
    device_hours: float
    progress: float  # the share of the budget that is spent
    metrics: dict[str, float]


Callback = Callable[[Iteration], object]


class CallbackObserver(Observer):
    """An exception in the callback stops the run as well. It waits in `error` until the run has been saved."""

    def __init__(self, callback: Callback) -> None:
        self._callback, self._asked_to_stop = callback, False
        self.error: Exception | None = None

    def started(self, plan: Plan, cost: Cost) -> None:
        self._run = plan.name

    def iterated(self, cost: Cost, metrics: dict[str, float], progress: float) -> None:
        seen = Iteration(self._run, cost.iteration, cost.games, cost.seconds, cost.device_hours, progress, {**metrics})
        try:
            self._asked_to_stop = bool(self._callback(seen))
        except Exception as error:
            self.error = error

    def wants_to_stop(self) -> bool:
        return self._asked_to_stop or self.error is not None
