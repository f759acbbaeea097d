"""`zero train --tensorboard`: metrics as event files, in the run's folder."""

from typing import final

from zero.extras import require
from zero.manifest import Cost
from zero.registry import Registry
from zero.registry.standings import standings
from zero.trainer.observer import Observer
from zero.trainer.plan import Plan


@final
class TensorBoard(Observer):
    def __init__(self, registry: Registry) -> None:
        require("tensorboard", "--tensorboard", "tensorboardX")
        from tensorboardX import SummaryWriter

        self._registry, self._open = registry, SummaryWriter

    def started(self, plan: Plan, cost: Cost) -> None:
        self._plan, self._first = plan, cost.iteration + 1
        folder = self._registry.home / "runs" / plan.name / "tensorboard"
        # `purge_step` hides what a killed process logged after its last checkpoint.
        self._writer = self._open(str(folder), purge_step=self._first, flush_secs=10)

    def iterated(self, cost: Cost, metrics: dict[str, float], progress: float) -> None:
        for name, value in metrics.items():
            self._writer.add_scalar(name, value, cost.iteration)

    def ended(self) -> None:
        """Elo comes last: every game moves all ratings, and a logged point cannot be taken back."""
        try:
            for row in standings(self._registry, self._plan.game.name, every_checkpoint=True):
                if row.run == self._plan.name and row.elo is not None and (row.iteration or 0) >= self._first:
                    self._writer.add_scalar("elo", row.elo, row.iteration)
        finally:
            self._writer.close()
