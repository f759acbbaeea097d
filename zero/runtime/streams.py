"""The standard streams of a process whose work must go on, whatever becomes of those who read its messages."""

import atexit
import io
import os
import sys
import threading
from contextlib import suppress
from typing import Any, TextIO

_MOST_UNREAD = 2**20  # bytes; older ones are dropped
_CHUNK = 2**12
_WRITE_SECONDS, _EXIT_SECONDS = 0.1, 2.0  # how long a write, and the end of the process, wait for the reader


def protect_streams() -> None:
    """Call it first in a process."""
    # The next file to be opened would take the number of a closed stream, and messages would be written into it.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or os.fdopen(0, closefd=False)
    sys.stdout = sys.stdout or os.fdopen(1, "w", closefd=False)
    encoding = sys.stdout.encoding
    sys.stderr = io.TextIOWrapper(_Relay(), encoding, "backslashreplace", write_through=True)


def take_stdout() -> TextIO:
    """Standard output, for the caller alone. What any other code writes to it, in C too, goes to standard error."""
    own = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    os.dup2(2, 1)
    return own


class _Relay(io.RawIOBase):
    """Standard error, written by a thread. A reader that is slow or gone costs only messages."""

    def __init__(self) -> None:
        self._unread, self._changed, self._is_writing = bytearray(), threading.Condition(), False
        threading.Thread(target=self._pass_on, daemon=True).start()
        atexit.register(self._drain)

    def write(self, data: Any) -> int:
        with self._changed:
            keeps_up = self._is_idle()
            self._unread += data
            del self._unread[:-_MOST_UNREAD]
            self._changed.notify_all()
            if keeps_up:  # so that the message comes before what follows it on standard output, or before a crash
                self._changed.wait_for(self._is_idle, _WRITE_SECONDS)
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def isatty(self) -> bool:
        return os.isatty(2)

    def _is_idle(self) -> bool:
        return not (self._unread or self._is_writing)

    def _pass_on(self) -> None:
        while True:
            with self._changed:
                self._is_writing = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._unread)
                chunk, self._is_writing = self._unread[:_CHUNK], True
                del self._unread[:_CHUNK]
            with suppress(OSError):
                while chunk:
                    del chunk[: os.write(2, chunk)]

    def _drain(self) -> None:
        with self._changed:
            while not self._is_idle() and self._changed.wait(_EXIT_SECONDS):
                pass
