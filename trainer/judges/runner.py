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


def judged_runner(
    registry: Registry, run: Run, plan: Plan, compiled: CompiledLearner, cost: Cost, warn: Callable[[str], None]
) -> "JudgedRunner":
    """It also gets the comparisons of the run that it starts from, if that had the same task, judge and clips."""
    assert plan.info.judging
    judging = replace(plan.info.judging, judge=plan.code[-1])
    kind, judge = clip_type(compiled.game, judging.clip_moves), fingerprints.of_reference(judging.judge)
    ascribe(folder := registry.home / run.comparisons_folder, judge)
    comparisons, parent = Comparisons(folder, kind, judge), plan.parent and registry.runs.named(plan.parent.run.name)
    if parent and parent.rules == rules_of(plan.game) and (theirs := parent.info.judging):
        is_alike = (theirs.judge, theirs.clip_moves) == (plan.info.judging.judge, judging.clip_moves)
        for each in Comparisons(registry.home / parent.comparisons_folder, kind, judge).all if is_alike else ():
            if not comparisons.has(each.clips):
                comparisons.add(each)
    if missing := max(0, cost.comparisons - len(comparisons.all)):
        warn(f"{missing:,} of the comparisons of {run.name} are another judge's or are not here, so it asks anew.")
    return JudgedRunner(compiled, judging, comparisons, missing)


@final
class JudgedRunner(OneLearnerRunner):
    def __init__(self, compiled: CompiledLearner, judging: Judging, comparisons: Comparisons, missing: int) -> None:
        """`judging` has a reference that may be run. So many comparisons were made, but are `missing` here."""
        super().__init__(compiled)
        game, judge = compiled.game, load_judge(judging.judge)
        self._recorder = ClipRecorder(game, compiled.settings.parallel_games, judging.clip_moves)
        self._comparisons = comparisons
        self._missing, self._judge = missing, fingerprints.of_reference(judging.judge) or judging.judge
        self._asker = Asker(game, judge, self._comparisons)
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
