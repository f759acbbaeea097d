"""Recording a team. The loop sees one cost, and each learner's run gets an equal share of its time."""

from collections.abc import Mapping, Sequence
from typing import final

from zero.registry.records import Checkpoint, Status
from zero.storage.manifest import Budget, Cost, Team
from zero.trainer.runner import Snapshot
from zero.trainer.saving.store import RunStore, Store


@final
class TeamStore(Store):
    def __init__(self, members: Sequence[RunStore], team: Team) -> None:
        self._members, self._team, self.run = members, team, members[0].run

    @property
    def checkpointed(self) -> Cost | None:
        """Up to where every run has a checkpoint. A kill may have come between those of two runs."""
        costs = [each.cost for each in self.newest]
        is_whole = len(costs) == len(self._members)
        return self._team.whole_of(min(costs, key=lambda each: each.iteration)) if is_whole else None

    @property
    def newest(self) -> list[Checkpoint]:
        return [checkpoint for each in self._members for checkpoint in each.newest]

    def begin(self, budget: Budget, iteration: int) -> None:
        for each in self._members:
            each.begin(budget, iteration)

    def end(self, status: Status) -> None:
        for each in self._members:
            each.end(status)

    def add_metrics(self, began: Cost, ended: Cost, metrics: Mapping[str, float]) -> None:
        """A name such as `ppo.entropy` is for that learner's run alone."""
        named = [(*name.rpartition(".")[::2], value) for name, value in metrics.items()]
        for each, label in zip(self._members, self._team.labels, strict=True):
            own = {name: value for owner, name, value in named if owner in ("", label)}
            each.add_metrics(self._team.share_of(began), self._team.share_of(ended), own)

    def save_checkpoints(self, snapshots: Sequence[Snapshot], cost: Cost) -> list[Checkpoint]:
        saved = []
        for each, snapshot in zip(self._members, snapshots, strict=True):
            if each.checkpointed is None or each.checkpointed.iteration < cost.iteration:
                saved += each.save_checkpoints([snapshot], self._team.share_of(cost))
        return saved
