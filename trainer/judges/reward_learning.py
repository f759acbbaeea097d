"""One round of learning a reward: ask about new pairs, fit the model, and measure it."""

import math
from collections.abc import Sequence

import jax
import numpy as np
from scipy.special import expit

from zero.games.game import Game
from zero.storage.manifest import Judging
from zero.trainer.judges.comparisons import ClipComparison, Comparisons, is_held_out, pair_name
from zero.trainer.judges.judges import Asker
from zero.trainer.judges.reward_model import RewardModel, Scale, Steps

_FEWEST_CLIPS, _FEWEST_COMPARISONS = 16, 4
_FIRST_SHARE, _LAST_ASKED = 0.1, 0.8  # of the comparisons, asked at once; and of the budget, by when all are
_MOST_QUESTIONS, _CANDIDATES = 32, 10  # in a round; and pairs that are looked at for each
_BATCH, _FIRST_UPDATES, _UPDATES_EACH, _MOST_UPDATES = 32, 100, 2, 50  # the last is for a round
_CHUNK = 64  # clips; one size, so that it compiles once


def comparisons_due(total: int, progress: float) -> int:
    """Most are asked early, when the model knows least."""
    return math.ceil(total * min(1, _FIRST_SHARE + (1 - _FIRST_SHARE) * math.sqrt(progress / _LAST_ASKED)))


def most_disputed(totals: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """`pairs` [pairs, 2] of clips, those first on which members differ most. `totals` are [members, clips]."""
    chances = expit(totals[:, pairs[:, 1]] - totals[:, pairs[:, 0]])
    return pairs[np.argsort(-chances.var(axis=0))]


class RewardLearning:
    def __init__(self, game: Game, judging: Judging, comparisons: Comparisons, asker: Asker, seed: int) -> None:
        self._judging, self._comparisons, self._asker = judging, comparisons, asker
        self._model, self._draws = RewardModel(game, judging.reward_models), np.random.default_rng(seed)
        self.state = self._model.init(np.uint32(seed))
        self._accuracy: dict[str, float] = {}

    def rewards(self, observations: np.ndarray, moves: np.ndarray) -> np.ndarray:
        return np.asarray(self._model.normalised(self.state.networks, self.state.scale, observations, moves))

    def round(self, clips: np.ndarray, progress: float) -> list[dict[str, float]]:
        """With recent clips. Returns metrics."""
        known = list(self._comparisons.all)
        losses = self._fit([each for each in known if not each.held_out])
        if losses or not self._accuracy:
            self._accuracy = self._test([each for each in known if each.held_out and each.preference != 0.5])
        if len(clips) >= _FEWEST_CLIPS:
            predicted = self._predict(clips)
            if self.state.updates:
                self.state = self.state._replace(scale=_scale_of(predicted[:, Steps.of(clips).mask], known))
            self._ask(clips, predicted.sum(axis=-1), progress)
        return [*losses, self._accuracy]

    def _fit(self, known: Sequence[ClipComparison]) -> list[dict[str, float]]:
        owed = _FIRST_UPDATES + _UPDATES_EACH * len(known) - int(self.state.updates)
        if len(known) < _FEWEST_COMPARISONS or owed <= 0:
            return []
        losses = []
        for _ in range(min(owed, _MOST_UPDATES)):
            shape = (self._model.members, _BATCH)
            batch = [known[number] for number in self._draws.integers(len(known), size=math.prod(shape))]
            preferences = np.array([each.preference for each in batch], np.float32).reshape(shape)
            pairs = Steps.of(_clips_of(batch).reshape(*shape, 2))
            self.state, loss = self._model.update(self.state, pairs, preferences)
            losses.append(loss)
        return [{"preference_loss": float(each)} for each in jax.device_get(losses)]

    def _test(self, held_out: Sequence[ClipComparison]) -> dict[str, float]:
        if not held_out:
            return {}
        totals = self._predict(_clips_of(held_out)).sum(axis=-1).mean(axis=0).reshape(-1, 2)
        agrees = (totals[:, 1] > totals[:, 0]) == [each.preference > 0.5 for each in held_out]
        return {"reward_accuracy": float(agrees.mean())}

    def _ask(self, clips: np.ndarray, totals: np.ndarray, progress: float) -> None:
        """A slow judge always gets a fresh question. Those that are held out are drawn at random."""
        self._asker.withdraw()
        first = self._asker.is_busy + len(self._comparisons.all)
        numbers = range(first, min(comparisons_due(self._judging.comparisons, progress), first + _MOST_QUESTIONS))
        drawn = self._draws.integers(len(clips), size=(_CANDIDATES * _MOST_QUESTIONS, 2))
        at_random, disputed = iter(drawn), iter(most_disputed(totals, drawn[: _CANDIDATES * len(numbers)]))
        asked = set[str]()
        for number in numbers:
            for pair in (clips[each] for each in (at_random if is_held_out(number) else disputed)):
                if pair[0] != pair[1] and not (self._comparisons.has(pair) or pair_name(pair) in asked):
                    asked.add(pair_name(pair))
                    self._asker.ask(pair, is_held_out(number))
                    break

    def _predict(self, clips: np.ndarray) -> np.ndarray:
        """[members, clips, moves], with 0 past a clip's end."""
        chunks = (np.arange(start, start + _CHUNK).clip(max=len(clips) - 1) for start in range(0, len(clips), _CHUNK))
        parts = [self._model.predict(self.state.networks, *Steps.of(clips[rows])[:2]) for rows in chunks]
        return np.concatenate(parts, axis=1)[:, : len(clips)] * Steps.of(clips).mask


def _clips_of(comparisons: Sequence[ClipComparison]) -> np.ndarray:
    return np.frombuffer(b"".join(each.clips.tobytes() for each in comparisons), comparisons[0].clips.dtype)


def _scale_of(rewards: np.ndarray, known: Sequence[ClipComparison]) -> Scale:
    """From [members, moves]. Clips of unequal length show what it is worth to go on, so then the level is kept."""
    is_level_known = any(each.clips["length"][0] != each.clips["length"][1] for each in known)
    centre = np.zeros_like(rewards[:, 0]) if is_level_known else rewards.mean(axis=1)
    return Scale(centre, np.sqrt(np.square(rewards - centre[:, None]).mean(axis=1)) + 1e-6)
