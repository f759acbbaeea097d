"""An engine's process, which reads and writes lines. Every wait has a deadline."""

import math
import os
import queue
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from zero.errors import ZeroError
from zero.runtime.clock import awake_seconds

_LONGEST_LINE = 2**16
_GRACE_SECONDS = 1


class EngineError(ZeroError):
    """An engine is missing, crashed, hung or broke the rules. The games that it left unfinished have no result."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"The engine {name} {problem}")
        self.problem = problem


class NoAnswer(EngineError):
    """A deadline has passed."""


class Process:
    def __init__(self, name: str, command: list[str], timeout: float) -> None:
        self.name, self._timeout = name, min(timeout, threading.TIMEOUT_MAX / 2)
        self._lines: queue.Queue[str | None] = queue.Queue()
        self._sent = self._last_stderr = ""
        self._unsent: queue.Queue[str | None] = queue.Queue()
        self._deadline = self._allowed = 0.0
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | {"encoding": "utf-8"}
        try:
            # In a session of its own, so that `close` reaches whatever a wrapper script has started.
            self._process = subprocess.Popen(command, **pipes, errors="replace", start_new_session=True)
        except OSError as error:
            raise EngineError(name, f"cannot be started: {error.strerror}.") from None
        self._readers = [
            threading.Thread(target=_read, args=pair, daemon=True)
            for pair in ((self._process.stdout, self._lines.put), (self._process.stderr, self._remember))
        ]
        for reader in self._readers:
            reader.start()
        # A write blocks once the engine stops reading and the pipe is full, so it has a thread too.
        threading.Thread(target=_write, args=(self._process.stdin, self._unsent), daemon=True).start()

    def send(self, text: str, seconds: float = math.inf) -> None:
        """Queues `text` without blocking. The answer is due within `seconds`, or the timeout if that is shorter."""
        self._sent, self._allowed = text.splitlines()[0], min(seconds, self._timeout)
        self._deadline = awake_seconds() + self._allowed
        self._unsent.put(text)

    def read(self) -> str:
        """The next line, if it comes by the deadline of the last `send`."""
        while (left := self._deadline - awake_seconds()) > 0:  # more than once, if this process was suspended
            with suppress(queue.Empty):
                return self._checked(self._lines.get(timeout=left))
        advice = "If it needs longer, raise --engine-timeout."
        raise NoAnswer(self.name, f"hangs: no answer to {self._sent!r} in {self._allowed:g}s. {advice}")

    def _checked(self, line: str | None) -> str:
        if line is None:
            self.close()
            said = f", saying {self._last_stderr[:200]!r}" if self._last_stderr else ""
            raise self.error(f"crashed at {self._sent!r}: it exited with status {self._process.returncode}{said}.")
        return line.strip()

    def error(self, problem: str) -> EngineError:
        return EngineError(self.name, problem)

    def close(self, quit_command: str = "") -> None:
        process = self._process
        if process.returncode is not None:
            return
        if quit_command:
            self.send(quit_command)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._unsent.put(None)
        for reader in self._readers:
            reader.join(_GRACE_SECONDS)

    def _remember(self, line: str | None) -> None:
        self._last_stderr = (line or "").strip() or self._last_stderr


def _read(stream: IO[str], receive: Callable[[str | None], None]) -> None:
    with stream:
        while line := stream.readline(_LONGEST_LINE):
            receive(line)
    receive(None)


def _write(stream: IO[str], texts: "queue.Queue[str | None]") -> None:
    with suppress(OSError), stream:  # the engine has gone, which `read` will report
        for text in iter(texts.get, None):
            stream.write(text)
            stream.flush()
