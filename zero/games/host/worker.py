"""The process in which a Python game runs. It has no JAX, and its crashes and hangs do not take the trainer along."""

import faulthandler
import itertools
import mmap
import os
import signal
import struct
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from zero import usercode
from zero.errors import BrokenCode, UsageError
from zero.games.host.positions import Positions

ANSWER, FAILURE, REFUSAL = b"A", b"F", b"R"  # the first byte of a reply
PROGRESS = struct.Struct("qqq")  # in shared memory: calls so far, the request's row, and the plies of it in hand

_METHODS = ("reset", "legal_moves", "play", "observe", "is_over")
_TRAITS: tuple[str, ...] = ("seats", "zero_sum", "chance", "hidden_information", "max_return", "discount")
_TRAITS += ("rules_version", "observation_version", "moves_are_cells", "pixels")
_EXTRAS = ("symmetries", "opening_plies", "timeout")


class Server:
    def __init__(self, kind: type, options: dict[str, Any], progress: mmap.mmap) -> None:
        self._row, calls = 0, itertools.count(1)
        sample = kind(**options)
        if missing := [name for name in (*_METHODS, "move_names", "max_plies") if not hasattr(sample, name)]:
            raise BrokenCode(f"{kind.__name__} lacks {', '.join(missing)}. See docs/own-game.md.")
        sample.reset()
        first = np.asarray(sample.observe())
        self._positions = Positions(
            sample,
            partial(kind, **options),
            lambda plies: PROGRESS.pack_into(progress, 0, next(calls), self._row, plies),
        )
        traits = {name: getattr(sample, name) for name in _TRAITS if hasattr(sample, name)}
        # What the other side needs to know.
        self.facts = {name: getattr(sample, name) for name in _EXTRAS if hasattr(sample, name)} | {
            "traits": traits | {"copyable": self._positions.copyable},
            "move_names": [str(name) for name in sample.move_names],
            "max_plies": sample.max_plies,
            "observation_shape": first.shape,
            "observation_dtype": "uint8" if traits.get("pixels") else "bool" if first.dtype == bool else "float32",
        }
        self._seats, self._moves = getattr(sample, "seats", 2), len(self.facts["move_names"])

    def answer(self, request: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        count, shape = len(request["plies"]), self.facts["observation_shape"]
        reply: dict[str, np.ndarray] = {
            "seat": np.zeros(count, np.int32),
            "legal": np.zeros((count, self._moves), bool),
            "rewards": np.zeros((count, self._seats), np.float32),
            "done": np.zeros(count, bool),
            "cut_short": np.zeros(count, bool),
            "observation": np.zeros((count, *shape), self.facts["observation_dtype"]),
        }
        for row, plies in enumerate(request["plies"].tolist()):
            self._row, line = row, (request["moves"][row, :plies], request["seeds"][row, : plies + 1])
            self._describe(*self._positions.reach(*line), reply, row)
        return reply

    def _describe(self, game: Any, rewards: Any, reply: dict[str, np.ndarray], row: int) -> None:
        if rewards is not None:
            if np.shape(rewards) != (self._seats,):
                raise _wrong(game.play, f"returns {rewards!r:.60}, expected None or {self._seats} rewards, one a seat")
            reply["rewards"][row] = rewards
        if game.is_over():
            reply["done"][row] = True
            if getattr(game, "cut_short", False):  # search still asks what it is worth
                reply["cut_short"][row], reply["observation"][row] = True, game.observe()
            return
        if (seat := getattr(game, "seat", None if self._seats > 1 else 0)) not in range(self._seats):
            raise BrokenCode(f"Its `seat` is {seat!r:.60}, expected a number from 0 to {self._seats - 1}.")
        if not (legal := list(game.legal_moves())):
            raise _wrong(game.legal_moves, "returns no legal move, though the game is not over")
        if (moves := np.asarray(legal)).dtype.kind not in "iu" or min(legal) < 0 or max(legal) >= self._moves:
            raise _wrong(game.legal_moves, f"returns {legal!r:.60}, expected numbers from 0 to {self._moves - 1}")
        if (seen := np.asarray(game.observe())).shape != (shape := self.facts["observation_shape"]):
            raise _wrong(game.observe, f"returns shape {seen.shape}, expected {shape} as at the start")
        reply["seat"][row], reply["legal"][row, moves], reply["observation"][row] = seat, True, seen


def _wrong(method: Any, problem: str) -> BrokenCode:
    code = method.__code__
    return BrokenCode(f"{code.co_filename}, line {code.co_firstlineno}: `{code.co_name}` {problem}.")


def _reply(work: Callable[[], bytes], file: Path) -> bytes:
    try:
        return ANSWER + work()
    except UsageError as error:
        return REFUSAL + str(error).encode(errors="replace")
    except BaseException as error:
        cause = str(error) if isinstance(error, BrokenCode) else usercode.explain(error, file)
        return FAILURE + cause.encode(errors="replace")


def _outlive_nobody(parent: int) -> None:
    """Even while the rules hang."""
    while os.getppid() == parent:
        time.sleep(1)
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    socket, progress, last_words = map(int, sys.argv[1:])
    faulthandler.enable(last_words, all_threads=False)
    threading.Thread(target=_outlive_nobody, args=(os.getppid(),), daemon=True).start()
    connection, servers = Connection(socket), list[Server]()
    sys.path[:], reference, options = msgspec.msgpack.decode(connection.recv_bytes())
    kind = usercode.load_class(reference)
    file = usercode.file_of(kind)

    def start() -> bytes:
        servers.append(Server(kind, options, mmap.mmap(progress, PROGRESS.size)))
        return msgspec.msgpack.encode(servers[0].facts, enc_hook=lambda value: np.asarray(value).tolist())

    def answer(data: bytes) -> bytes:
        return safetensors.numpy.save(servers[0].answer(safetensors.numpy.load(data)))

    with suppress(EOFError, ConnectionError):
        connection.send_bytes(_reply(start, file))
        while True:
            connection.send_bytes(_reply(partial(answer, connection.recv_bytes()), file))
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
