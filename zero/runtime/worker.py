"""The parent's side of a process that runs a user's class: calling it, and reporting where it failed or hung."""

import mmap
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import msgspec

from zero.errors import UsageError
from zero.runtime import imports, usercode
from zero.runtime.worker_main import ANSWER, FAILURE, PROGRESS, REFUSAL, Job

_POLL_SECONDS = 0.2
_FRAME = re.compile(r'File "(.+)", line (\d+) in (.+)')  # as faulthandler writes them, the innermost first


class WorkerFailure(Exception):
    """The message is the cause. `row` and `step` are the last progress that the worker reported."""

    def __init__(self, cause: str, worker: "Worker", row: int, step: int) -> None:
        super().__init__(cause)
        self.worker, self.row, self.step = worker, row, step


def ask_together(method: str, requests: "Mapping[Worker, bytes]", timeout: float) -> "dict[Worker, bytes]":
    """Call a method of each worker's server, all at once. Threads must list their workers in the same order."""
    with ExitStack() as held:
        for worker in requests:
            held.enter_context(worker.lock)
        try:
            for worker, request in requests.items():
                worker.send(method, request)
            return {worker: worker.receive(timeout) for worker in requests}
        except BaseException:
            for worker in requests:  # or an answer left unread would be taken for the next
                worker.stop()
            raise


class Worker:
    """A process that starts on the first request, and again after a failure. `advice` says how to raise a timeout."""

    def __init__(self, job: Job, start_seconds: float, advice: str) -> None:
        self._job, self._start_seconds, self._advice = job, start_seconds, advice
        self.lock = threading.Lock()
        self._running: weakref.finalize | None = None

    def start(self) -> Any:
        """Start the process, and return the `facts` of its server."""
        cleanup = ExitStack()
        self._running = weakref.finalize(self, cleanup.close)
        progress, self._fault_log = (cleanup.enter_context(tempfile.TemporaryFile()) for _ in range(2))  # noqa: SIM115
        progress.truncate(PROGRESS.size)
        self._progress = cleanup.enter_context(mmap.mmap(progress.fileno(), PROGRESS.size))
        self._connection, theirs = Pipe()
        cleanup.enter_context(self._connection)
        self._replies = select.poll()  # `Connection.poll` would make a selector for each call
        self._replies.register(self._connection, select.POLLIN)
        with theirs:
            files = [each.fileno() for each in (theirs, progress, self._fault_log)]
            # In a process group of its own, so that Ctrl-C leaves it to finish the step that is to be saved.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "zero.runtime.worker_main", *map(str, files)],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what the user's code prints must not mix with JSON
                pass_fds=files,
                start_new_session=True,
                env=os.environ | {"JAX_PLATFORMS": "cpu"},
            )
        cleanup.callback(end_process_group, self._process)
        try:
            self._connection.send_bytes(msgspec.msgpack.encode((self._path(), self._job)))
            return msgspec.msgpack.decode(self.receive(self._start_seconds))
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        if self._running:
            self._running()
        self._running = None

    def send(self, method: str, request: bytes) -> None:
        if self._running is None:
            self.start()
        with suppress(ConnectionError):  # the process has died, which `receive` reports
            self._connection.send_bytes(method.encode() + b" " + request)

    def receive(self, timeout: float) -> bytes:
        """Wait for a reply. The timeout restarts whenever the worker reports progress, and pauses with the machine."""
        waited, seen = 0.0, self._progress[:]
        while not self._replies.poll(1000 * _POLL_SECONDS):
            waited, seen = (waited + _POLL_SECONDS if seen == self._progress[:] else 0), self._progress[:]
            if self._process.poll() is not None:  # a program that it started may keep the connection open
                raise self._death()
            if waited >= timeout:
                self._process.send_signal(signal.SIGABRT)  # faulthandler then logs the stack
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(5)
                raise self._failure(f"{self._place()}: no answer for {timeout:g} s. {self._advice}")
        try:
            data = self._connection.recv_bytes()
        except (EOFError, ConnectionError):
            raise self._death() from None
        if data[:1] == REFUSAL:
            raise UsageError(data[1:].decode())
        if data[:1] == FAILURE:
            raise self._failure(data[1:].decode())
        return data.removeprefix(ANSWER)

    def _path(self) -> list[str]:
        """The worker's `sys.path`: the libraries first, then the folder of the user's file, then other projects."""
        if not (file := Path(self._job.file)).is_absolute():  # a library's game
            return sys.path
        own = str(imports.package_of(file)[0])
        return sorted(dict.fromkeys([*sys.path, own]), key=lambda each: (not imports.is_library(each), each != own))

    def _death(self) -> WorkerFailure:
        status = self._process.wait()
        how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"left with status {status}"
        return self._failure(f"{self._place()}: its process {how}.")

    def _place(self) -> str:
        self._fault_log.seek(0)
        frames = _FRAME.findall(self._fault_log.read().decode("unicode_escape"))
        return usercode.culprit(frames, Path(self._job.file))

    def _failure(self, cause: str) -> WorkerFailure:
        return WorkerFailure(cause, self, *PROGRESS.unpack(self._progress)[1:])


def end_process_group(process: subprocess.Popen) -> None:
    """Kill the process and any programs that the user's code has started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
