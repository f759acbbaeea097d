"""The runner for a learned reward. Between playing and storing, a predicted reward takes the place of the task's."""

import math
from pathlib import Path
from typing import Any, final

import numpy as np
import safetensors.numpy

from zero.runtime import fingerprints
from zero.runtime.clock import awake_seconds
from zero.storage.manifest import Judging
from zero.storage.weights import from_arrays, to_arrays
from zero.trainer.preferences.clips import ClipRecorder
from zero.trainer.preferences.comparisons import Comparisons
from zero.trainer.preferences.judges import Asker, load_judge
from zero.trainer.preferences.reward_learning import RewardLearning
from zero.trainer.runner import StepReport
from zero.trainer.runner.compiled import CompiledLearner, as_floats
from zero.trainer.runner.single import SingleHostRunner

_ROUND_SECONDS = 0.25  # of the policy's training, between two rounds of learning the reward
_MODEL = "reward_model.safetensors"


@final
class JudgedRunner(SingleHostRunner):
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

    def step(self, step: int, progress: float) -> StepReport:
        clock, measures = self.compiled.clock(step, progress), []
        state, moves, played = self.compiled.play(self._state, clock)
        seen, made = np.asarray(moves.observation), np.asarray(moves.move)
        self._recorder.add(seen, made, played.rewards, played.done)
        if awake_seconds() >= self._next_round:
            measures = self._reward.round(self._recorder.recent(), progress)
            self._next_round = awake_seconds() + _ROUND_SECONDS
        predicted: Any = self._reward.rewards(seen, made)[..., None]
        state = self.compiled.store(state, [moves._replace(rewards=predicted)], clock)
        self._state, losses = self.compiled.update(state, step, progress)
        self.failure = self._asker.failure
        return StepReport([played], as_floats(losses), measures, comparisons=self._missing + len(self._comparisons.all))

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
