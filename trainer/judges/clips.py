"""Clips: short stretches of one episode, cut from the games that the policy plays."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from zero.games.game import Game

_RECENT_CLIPS = 256


@dataclass(frozen=True, eq=False)
class Clip:
    """What a judge gets. It is shorter than others if its episode has ended."""

    observations: np.ndarray  # [moves, ...], each from before its move
    moves: list[str]
    rewards: np.ndarray  # [moves], the task's own

    def __len__(self) -> int:
        return len(self.moves)


def clip_type(game: Game, moves: int) -> np.dtype:
    """A clip as one record, padded to so many moves."""
    seen = game.observation_spec
    fields: list[Any] = [("observations", seen.dtype, (moves, *seen.shape)), ("moves", np.int32, (moves,))]
    return np.dtype([*fields, ("rewards", np.float32, (moves,)), ("length", np.int32)])


def as_clip(game: Game, record: np.ndarray) -> Clip:
    observations, moves, rewards = (record[name][: record["length"]].copy() for name in Clip.__dataclass_fields__)
    return Clip(observations, [game.move_names[move] for move in moves], rewards)


class ClipRecorder:
    def __init__(self, game: Game, slots: int, moves: int) -> None:
        self._open, self._moves = np.zeros(slots, clip_type(game, moves)), moves
        self._recent: deque[np.ndarray] = deque(maxlen=_RECENT_CLIPS)
        # False while a slot's episode is one that began before recording did, so that its last clip is short by chance.
        self.is_in_step = np.ones(slots, bool)

    def add(self, observations: np.ndarray, moves: np.ndarray, rewards: np.ndarray, done: np.ndarray) -> None:
        """Each is [moves, slots]."""
        clips, slots = self._open, np.arange(len(self._open))
        for *step, ended in zip(observations, moves, rewards, done, strict=True):
            for name, values in zip(Clip.__dataclass_fields__, step, strict=True):
                clips[name][slots, clips["length"]] = values
            clips["length"] += 1
            if (full := ended | (clips["length"] == self._moves)).any():
                self._recent.extend(clips[full & (self.is_in_step | ~ended)])
                self.is_in_step |= ended
                clips[full] = np.zeros((), clips.dtype)

    def recent(self) -> np.ndarray:
        return np.array(self._recent, self._open.dtype)
