"""The runner for a learned reward. Between playing and storing, a predicted reward takes the place of the task's."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, final

import numpy as np
import safetensors.numpy
from msgspec.structs import replace

from zero.players.rules import rules_of
from zero.registry import Registry
from zero.registry.records import Run
from zero.runtime import fingerprints
from zero.runtime.clock import awake_seconds
from zero.storage.manifest import Cost, Judging
from zero.storage.weights import from_arrays, to_arrays
from zero.trainer.judges.clips import ClipRecorder, clip_type
from zero.trainer.judges.comparisons import Comparisons, ascribe
from zero.trainer.judges.judges import Asker, load_judge
from zero.trainer.judges.reward_learning import RewardLearning
from zero.trainer.plan import Plan
from zero.trainer.runner import StepReport, memory
from zero.trainer.runner.compiled import CompiledLearner, as_floats
from zero.trainer.runner.local import OneLearnerRunner

_ROUND_SECONDS = 0.25  # of the policy's training, between two rounds of learning the reward
_MODEL = "reward_model.safetensors"


@final
class JudgedRunner(OneLearnerRunner):
    def __init__(
        self,
        registry: Registry,
        run: Run,
        plan: Plan,
        compiled: CompiledLearner,
        cost: Cost,
        warn: Callable[[str], None],
    ) -> None:
        super().__init__(compiled)
        game, judging = compiled.game, plan.info.judging
        assert judging
        self._comparisons = _stored_comparisons(registry, run, plan, judging)
        self._missing = max(0, cost.comparisons - len(self._comparisons.all))  # they still count as cost
        if missing := self._missing:
            warn(f"{missing:,} of the comparisons of {run.name} are another judge's or are not here, so it asks anew.")
        self._judge = fingerprints.of_reference(plan.judge) or plan.judge
        self._recorder = ClipRecorder(game, compiled.settings.parallel_games, judging.clip_moves)
        self._asker = Asker(game, load_judge(plan.judge), self._comparisons)
        self._reward = RewardLearning(game, judging, self._comparisons, self._asker, int(compiled.seed))
        self._next_round = -math.inf

    def prepare(self, rating: bool) -> memory.Memory:
        return memory.checked_for_updates([self.compiled], rating)

    def add_own_cost(self, cost: Cost) -> Cost:
        return replace(cost, comparisons=self._missing + len(self._comparisons.all))

    def step(self, step: int, progress: float) -> StepReport:
        counters, measures = self.compiled.counters(step, progress), []
        state, moves, played = self.compiled.play(self._state, counters)
        seen, made = np.asarray(moves.observation), np.asarray(moves.move)
        self._recorder.add(seen, made, played.rewards, played.done)
        if awake_seconds() >= self._next_round:
            measures = self._reward.round(self._recorder.recent(), progress)
            self._next_round = awake_seconds() + _ROUND_SECONDS
        predicted: Any = self._reward.rewards(seen, made)[..., None]
        state = self.compiled.store(state, [moves._replace(rewards=predicted)], counters)
        self._state, losses = self.compiled.update(state, step, progress)
        self.failure = self._asker.failure
        return StepReport([played], as_floats(losses), measures)

    def restore(self, folder: Path) -> None:
        super().restore(folder)
        self._recorder.is_in_step[:] = False
        with safetensors.safe_open(folder / _MODEL, "numpy") as file:
            taught_by = (file.metadata() or {}).get("judge", self._judge)
        if taught_by == self._judge:  # what it has learned from another judge is of no use
            self._reward.state = from_arrays(self._reward.state, safetensors.numpy.load_file(folder / _MODEL))

    def save(self, folder: Path) -> None:
        super().save(folder)
        (folder / _MODEL).write_bytes(safetensors.numpy.save(to_arrays(self._reward.state), {"judge": self._judge}))

    def close(self) -> None:
        self._asker.close()


def _stored_comparisons(registry: Registry, run: Run, plan: Plan, judging: Judging) -> Comparisons:
    """The run's comparisons. It gets copies of its parent's, if the parent had the same task, judge and clip length."""
    kind, judge = clip_type(plan.compiled.game, judging.clip_moves), fingerprints.of_reference(plan.judge)
    ascribe(folder := registry.home / run.comparisons_folder, judge)
    comparisons, parent = Comparisons(folder, kind, judge), plan.parent and registry.runs.named(plan.parent.run.name)
    if parent and parent.rules == rules_of(plan.game) and (theirs := parent.info.judging):
        is_alike = (theirs.judge, theirs.clip_moves) == (judging.judge, judging.clip_moves)
        for each in Comparisons(registry.home / parent.comparisons_folder, kind, judge).all if is_alike else ():
            if not comparisons.has(each.clips):
                comparisons.add(each)
    return comparisons
