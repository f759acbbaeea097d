"""Judges: the two that come with zero, loading a user's own, and asking one without waiting for it."""

import os
import queue
import reprlib
import select
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from zero.errors import BrokenCode, UsageError, ZeroError
from zero.games.game import Game
from zero.runtime import usercode
from zero.runtime.console import tell
from zero.trainer.judges.clips import Clip, as_clip
from zero.trainer.judges.comparisons import ClipComparison, Comparisons

Judge = Callable[[Clip, Clip], Any]  # the chance that the second is better

_ANSWERS = {b"a": 0.0, b"b": 1.0, b"=": 0.5}
_SHOWN_NUMBERS = 6
_POLL_SECONDS = 0.1
_asking = threading.local()  # an Asker's thread has `is_over` here


def scripted(a: Clip, b: Clip) -> float:
    """It prefers the clip that the task itself pays more."""
    return 0.5 + 0.5 * float(np.sign(b.rewards.sum() - a.rewards.sum()))


def terminal(a: Clip, b: Clip) -> float:
    """It asks a person, who sees the observations and the moves."""
    left, right = ([f"{name}: what it saw, and its move", *_lines(clip)] for name, clip in (("A", a), ("B", b)))
    width = max(map(len, left)) + 4
    tell("\n" + "\n".join(f"{one:{width}}{other}" for one, other in zip_longest(left, right, fillvalue="")))
    while True:
        tell("Which is better? Type a, b or =, and Enter: ", end="")
        if (answer := _ANSWERS.get(_read_line().strip().lower())) is not None:
            return answer


def _lines(clip: Clip) -> list[str]:
    rows = clip.observations.reshape(len(clip), -1)
    more = " ..." * (rows.shape[1] > _SHOWN_NUMBERS)
    return [
        " ".join(f"{float(number):6.2f}" for number in row[:_SHOWN_NUMBERS]) + f"{more}  {move}"
        for row, move in zip(rows, clip.moves, strict=True)
    ]


def _read_line() -> bytes:
    """Past `sys.stdin`, whose lock would keep Python from ending while this thread waits."""
    line = b""
    while not line.endswith(b"\n"):
        while not select.select([0], [], [], _POLL_SECONDS)[0]:
            if _asking.is_over.is_set():  # or it would take the next line that is typed, whoever that is for
                tell("\nThe run has ended, so that question needs no answer.")
                raise ZeroError("The question was withdrawn.")
        if not (byte := os.read(0, 1)):
            raise ZeroError("The terminal judge has no more input.")
        line += byte
    return line


BUILT_IN: dict[str, Judge] = {"scripted": scripted, "terminal": terminal}


def judge_name(typed: str) -> str:
    if (word := typed.strip().lower()) in BUILT_IN:
        return word
    if (code := usercode.split(typed)) is None or code.library or code.options:
        raise UsageError(f"--judge is scripted, terminal, or a function as in judge.py:prefer. Not {typed!r}.")
    return usercode.name_of(code.base)


def load_judge(reference: str) -> Judge:
    if (code := usercode.split(reference)) is None:
        return BUILT_IN[reference]
    module = usercode.load_module(code.place)
    if not callable(function := getattr(module, code.attribute, None)):
        hint = usercode.suggest_from(module, code.attribute)
        raise UsageError(f"{code.place} has no function {code.attribute!r}. {hint}")

    def blamed(a: Clip, b: Clip) -> Any:
        with usercode.blamed(Path(module.__file__ or code.place), "The judge"):
            return function(a, b)

    return blamed


class Asker:
    """Puts pairs to a judge on a thread of its own, and stores each answer. After a `failure` it asks no more."""

    def __init__(self, game: Game, judge: Judge, comparisons: Comparisons) -> None:
        self._game, self._judge, self._comparisons = game, judge, comparisons
        self._questions: queue.Queue[tuple[np.ndarray, bool] | None] = queue.Queue()
        self._is_over = threading.Event()
        self.failure: ZeroError | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def is_busy(self) -> bool:
        return self._questions.unfinished_tasks > 0

    def ask(self, clips: np.ndarray, held_out: bool) -> None:
        self._questions.put((clips, held_out))

    def withdraw(self) -> None:
        """The questions that the judge has not come to."""
        with suppress(queue.Empty):
            while True:
                self._questions.get_nowait()
                self._questions.task_done()

    def close(self) -> None:
        """It does not wait for a judge that is still thinking, though a late answer is stored."""
        self._is_over.set()
        self.withdraw()
        self._questions.put(None)
        self._thread.join(2 * _POLL_SECONDS)

    def _work(self) -> None:
        _asking.is_over = self._is_over
        try:
            while question := self._questions.get():
                clips, held_out = question
                preference = _checked(self._judge(*(as_clip(self._game, each) for each in clips)))
                self._comparisons.add(ClipComparison(clips, preference, held_out))
                self._questions.task_done()
        except (ZeroError, OSError) as error:
            self.failure = ZeroError(f"{error}\nEvery comparison so far is kept. The same command with --name goes on.")


def _checked(answer: Any) -> float:
    with suppress(TypeError, ValueError, RuntimeError):
        if not isinstance(answer, str | bytes) and np.ndim(answer) == 0 and 0 <= float(answer) <= 1:
            return float(answer)
    raise BrokenCode(f"The judge returned {reprlib.repr(answer)}. It must be the chance that b is better, from 0 to 1.")
