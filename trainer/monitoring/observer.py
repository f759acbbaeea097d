"""How progress views and loggers hear about a run."""

from collections.abc import Sequence
from functools import partial
from typing import Any, final

from zero.registry.records import Checkpoint
from zero.storage.manifest import Cost, Size
from zero.trainer.plan import Plan
from zero.trainer.runner.memory import Memory


class Observer:
    """This one ignores everything. `progress` is the share of the budget that is spent."""

    def warn(self, text: str) -> None:
        """May come before `started`."""

    def note(self, text: str) -> None: ...

    def started(self, plan: Plan, cost: Cost) -> None: ...

    def prepared(self, memory: Memory) -> None: ...

    def stepped(self, cost: Cost, share: float, progress: float) -> None:
        """After a step that leaves its iteration only so far done."""

    def iterated(self, cost: Cost, metrics: dict[str, float], progress: float) -> None: ...

    def growing(self, size: Size) -> None: ...

    def saved(self, checkpoint: Checkpoint) -> None: ...

    def rating(self, closing: bool) -> None: ...

    def playing(self, games: int, seconds_left: float) -> None:
        """At each move of rated games. `seconds_left` is an upper limit, and infinite if there is none."""

    def rated(self) -> None: ...

    def ended(self) -> None:
        """Called however the run ends, even if `started` has failed."""

    def wants_to_stop(self) -> bool:
        """Asked after each step."""
        return False


@final
class Observers(Observer):
    """Passes each event on to several."""

    def __init__(self, observers: Sequence[Observer]) -> None:
        self._observers = observers
        for event in filter(str.isalpha, vars(Observer)):
            setattr(self, event, partial(self._notify, event))

    def wants_to_stop(self) -> bool:
        return any(each.wants_to_stop() for each in self._observers)

    def _notify(self, event: str, *arguments: Any) -> None:
        for each in self._observers:
            getattr(each, event)(*arguments)
