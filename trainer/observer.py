"""How progress views and loggers hear about a run."""

from zero.manifest import Cost
from zero.registry.records import Checkpoint
from zero.trainer.memory import Memory
from zero.trainer.plan import Plan


class Observer:
    """This one ignores everything. `progress` is the share of the budget that is spent."""

    def warn(self, text: str) -> None:
        """May come before `started`."""

    def started(self, plan: Plan, cost: Cost) -> None: ...

    def prepared(self, memory: Memory) -> None: ...

    def stepped(self, cost: Cost, share: float, progress: float) -> None:
        """After a step that leaves its iteration only so far done."""

    def iterated(self, cost: Cost, metrics: dict[str, float], progress: float) -> None: ...

    def saved(self, checkpoint: Checkpoint) -> None: ...

    def rating(self, closing: bool) -> None: ...

    def rated(self) -> None: ...

    def ended(self) -> None:
        """Called after `started`, however the run ends."""
