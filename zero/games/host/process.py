"""A worker process, seen from outside: asking it, and saying where it was when it failed, died or hung."""

import mmap
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from zero import usercode
from zero.errors import BrokenCode, UsageError, ZeroError
from zero.games.host.worker import ANSWER, FAILURE, PROGRESS, REFUSAL

Arrays = dict[str, np.ndarray]

USUAL_TIMEOUT = 30  # seconds for one move
_START_SECONDS = 120
_POLL_SECONDS = 0.2
_FRAME = re.compile(r'File "(.+)", line (\d+) in (.+)')  # as faulthandler writes them, the innermost first


def ask_together(requests: "dict[Worker, Arrays]") -> "dict[Worker, Arrays]":
    """Each device's thread must list the workers in the same order."""
    with ExitStack() as held:
        for worker in requests:
            held.enter_context(worker.lock)
        try:
            for worker, request in requests.items():
                worker.send(request)
            return {worker: safetensors.numpy.load(worker.receive()) for worker in requests}
        except BaseException:
            for worker in requests:  # or an answer left unread would be taken for the next
                worker.stop()
            raise


class Worker:
    """It starts when it is first asked, and again after a failure."""

    def __init__(self, name: str, reference: str, file: Path, options: dict[str, Any]) -> None:
        self._name, self._file, self._order = name, file, (reference, options)
        self.lock = threading.Lock()
        self._running: weakref.finalize | None = None
        self._facts: dict[str, Any] = {}

    def start(self) -> dict[str, Any]:
        cleanup = ExitStack()
        self._running, self._request = weakref.finalize(self, cleanup.close), Arrays()
        progress, self._last_words = (cleanup.enter_context(tempfile.TemporaryFile()) for _ in range(2))  # noqa: SIM115
        progress.truncate(PROGRESS.size)
        self._progress = cleanup.enter_context(mmap.mmap(progress.fileno(), PROGRESS.size))
        self._connection, theirs = Pipe()
        cleanup.enter_context(self._connection)
        with theirs:
            files = [each.fileno() for each in (theirs, progress, self._last_words)]
            # In a session of its own, so that Ctrl-C leaves it to finish the step that is to be saved.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "zero.games.host.worker", *map(str, files)],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what the rules print must not mix with JSON
                pass_fds=files,
                start_new_session=True,
                env=os.environ | {"JAX_PLATFORMS": "cpu"},
            )
        cleanup.callback(_end, self._process)
        try:
            self._connection.send_bytes(msgspec.msgpack.encode((sys.path, *self._order)))
            self._facts = msgspec.msgpack.decode(self._answer(_START_SECONDS))
        except BaseException:
            self.stop()
            raise
        return self._facts

    def stop(self) -> None:
        if self._running:
            self._running()
        self._running = None

    def send(self, request: Arrays) -> None:
        if self._running is None:
            self.start()
        self._request = request
        with suppress(ConnectionError):  # it has died, which `receive` explains
            self._connection.send_bytes(safetensors.numpy.save(request))

    def receive(self) -> bytes:
        return self._answer(self._facts.get("timeout", USUAL_TIMEOUT))

    def _answer(self, timeout: float) -> bytes:
        """The clock runs for one move, not for the batch, and not while the machine sleeps."""
        waited, seen = 0.0, self._progress[:]
        while not self._connection.poll(_POLL_SECONDS):
            waited, seen = (waited + _POLL_SECONDS if seen == self._progress[:] else 0), self._progress[:]
            if self._process.poll() is not None:  # a program that it started may keep the connection open
                raise self._death()
            if waited >= timeout:
                self._process.send_signal(signal.SIGABRT)  # it writes down where it is
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(5)
                raise self._failure(f"{self._place()}: no answer for {timeout:g} s. If it needs more, set `timeout`.")
        try:
            data = self._connection.recv_bytes()
        except (EOFError, ConnectionError):
            raise self._death() from None
        if data[:1] == REFUSAL:
            raise UsageError(data[1:].decode())
        if data[:1] == FAILURE:
            raise self._failure(data[1:].decode())
        return data.removeprefix(ANSWER)

    def _death(self) -> ZeroError:
        status = self._process.wait()
        how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"left with status {status}"
        return self._failure(f"{self._place()}: its process {how}.")

    def _place(self) -> str:
        self._last_words.seek(0)
        frames = _FRAME.findall(self._last_words.read().decode("unicode_escape"))
        return usercode.culprit(frames, self._file)

    def _failure(self, cause: str) -> ZeroError:
        _, row, plies = PROGRESS.unpack(self._progress)
        played = self._request["moves"][row, :plies] if row < len(self._request.get("moves", ())) else np.zeros(0)
        position = " ".join(self._facts["move_names"][move] for move in played) or "-"
        return BrokenCode(f"{self._name} failed. {cause}", position)


def _end(process: subprocess.Popen) -> None:
    """With whatever programs the rules have started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
