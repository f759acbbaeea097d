"""The runs that one loop trains: one, or one for each learner of a team. They share its cost equally."""

from collections.abc import Mapping, Sequence

from zero.registry import Registry
from zero.registry.records import Checkpoint, Run, Status
from zero.storage.manifest import Budget, Cost
from zero.trainer.monitoring.metrics import throughput
from zero.trainer.saving.saver import Saver, register_found


class RunGroup:
    """Its methods take and give the cost of all together."""

    def __init__(self, registry: Registry, runs: Sequence[Run]) -> None:
        self._registry, self.runs = registry, runs
        for run in runs:
            register_found(registry, run)
        self.newest = [next(reversed(registry.runs.checkpoints(run)), None) for run in runs]

    @property
    def checkpointed(self) -> Cost | None:
        """Up to where every run has a checkpoint."""
        costs = [each.cost for each in self.newest if each]
        whole = len(costs) == len(self.runs)
        return min(costs, key=lambda each: each.iteration).scaled(len(costs)) if whole else None

    def begin(self, budget: Budget, iteration: int) -> None:
        for run in self.runs:
            self._registry.runs.begin(run, budget, iteration)

    def end(self, status: Status) -> None:
        for run in self.runs:
            self._registry.runs.end(run, status)

    def add_metrics(self, began: Cost, ended: Cost, metrics: Mapping[str, float]) -> None:
        """A name such as `ppo.entropy` is for that learner's run alone."""
        speed = throughput(self._share(began), self._share(ended))
        named = [(*name.rpartition(".")[::2], value) for name, value in metrics.items()]
        for run in self.runs:
            labels = ("", team.labels[team.member]) if (team := run.origin.team) else ("",)
            own = {name: value for label, name, value in named if label in labels}
            self._registry.runs.add_metrics(run, ended.iteration, own | speed)

    def save_checkpoints(self, saver: Saver, cost: Cost) -> list[Checkpoint]:
        """A kill may have come between those of two runs."""
        saved = []
        for number, (run, newest) in enumerate(zip(self.runs, self.newest, strict=True)):
            if newest is None or newest.cost.iteration < cost.iteration:
                saved.append(saver.save_checkpoint(self._share(cost), run))
                self.newest[number] = saved[-1]
        return saved

    def _share(self, cost: Cost) -> Cost:
        return cost.scaled(1 / len(self.runs))
