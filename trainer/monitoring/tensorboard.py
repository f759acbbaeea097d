"""`zero train --tensorboard`: metrics as event files, in the run's folder."""

from typing import Any, cast, final

from zero.registry import Registry
from zero.registry.standings import standings
from zero.runtime.extras import require
from zero.storage.manifest import Cost
from zero.trainer.monitoring.observer import Observer
from zero.trainer.plan import Plan


@final
class TensorBoard(Observer):
    def __init__(self, registry: Registry) -> None:
        require("tensorboard", "--tensorboard", "tensorboardX")
        from tensorboardX import SummaryWriter

        self._registry, self._open, self._writer = registry, SummaryWriter, cast(Any, None)

    def started(self, plan: Plan, cost: Cost) -> None:
        self._plan, self._first = plan, cost.iteration + 1
        folder = self._registry.home / "runs" / plan.name / "tensorboard"
        # `purge_step` hides what a killed process logged after its last checkpoint.
        self._writer = self._open(str(folder), purge_step=self._first, flush_secs=10)

    def iterated(self, cost: Cost, metrics: dict[str, float], progress: float) -> None:
        for name, value in metrics.items():
            self._writer.add_scalar(name, value, cost.iteration)

    def ended(self) -> None:
        """Ratings come last: every game moves them all, and a logged point cannot be taken back."""
        if self._writer is None:
            return
        try:
            for row in standings(self._registry, self._plan.game.name, every_checkpoint=True):
                if row.run == self._plan.name and row.rating.value is not None and (row.iteration or 0) >= self._first:
                    tag = "elo" if row.scale == "elo" else "rated_mean_return"  # `mean_return` is of training games
                    self._writer.add_scalar(tag, row.rating.value, row.iteration)
        finally:
            self._writer.close()
