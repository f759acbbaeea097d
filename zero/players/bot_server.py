"""A user's bot inside a worker process: it is shown positions, and its answers are checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from zero.errors import BrokenCode
from zero.runtime.worker_main import Report

_LEGAL_MOVES_SHOWN = 12


@dataclass(frozen=True)
class BotPosition:
    """What a bot's `move` is given."""

    legal: list[str]
    moves: list[str] | None  # from the start; None in a game with hidden information
    seat: int  # its own, from 0
    observation: np.ndarray  # what a network would see
    rng: np.random.Generator


class BotServer:
    def __init__(self, create: Callable[[], Any], report: Report) -> None:
        self._bot, self._report = create(), report
        if not callable(getattr(self._bot, "move", None)):
            raise BrokenCode(f"{type(self._bot).__name__} has no method `move(position)`. See docs/own-bot.md.")
        self.facts = {
            "stochastic": getattr(self._bot, "stochastic", False) is True,
            "encoder": str(getattr(self._bot, "observation_encoder", None) or ""),
        }

    def moves(self, request: bytes) -> bytes:
        """A legal move's name, in lower case, for each position."""
        positions, arrays = msgspec.msgpack.decode(request)
        observations, answers = safetensors.numpy.load(arrays)["observations"], []
        for row, (each, observation) in enumerate(zip(positions, observations, strict=True)):
            self._report(row, 0)
            rng = np.random.default_rng(each["seed"])
            answer = self._bot.move(BotPosition([*each["legal"]], each["moves"], each["seat"], observation, rng))
            answers.append(_checked(answer, each["legal"]))
        return msgspec.msgpack.encode(answers)


def _checked(answer: object, legal: list[str]) -> str:
    if isinstance(answer, str) and (name := answer.strip().lower()) in map(str.lower, legal):
        return name
    shown = " ".join(legal[:_LEGAL_MOVES_SHOWN]) + " ..." * (len(legal) > _LEGAL_MOVES_SHOWN)
    if isinstance(answer, str):
        raise BrokenCode(f"It played the illegal move {str(answer)!r:.60}. The legal moves were: {shown}")
    raise BrokenCode(f"`move` returned {answer!r:.60}, expected the name of a legal move, as a string: {shown}")
