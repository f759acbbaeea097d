"""How progress views and loggers hear about a run."""

from zero.manifest import Cost
from zero.registry.records import Checkpoint
from zero.trainer.plan import Plan


class Observer:
    """This one ignores everything."""

    def started(self, plan: Plan, cost: Cost) -> None: ...

    def iterated(self, cost: Cost, metrics: dict[str, float], progress: float) -> None: ...

    def saved(self, checkpoint: Checkpoint) -> None: ...

    def rating(self, closing: bool) -> None: ...

    def rated(self) -> None: ...

    def ended(self) -> None:
        """Called after `started`, however the run ends."""
