"""The standard streams of a process whose work must go on, even if they are closed or nobody reads them any more."""

import io
import os
import sys
from contextlib import suppress
from typing import Any, TextIO


def protect_streams() -> None:
    """Make closed or broken standard streams harmless. Call this first in a process."""
    # The next file to be opened would take the number of a closed stream, and messages would be written into it.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or os.fdopen(0, closefd=False)
    sys.stdout = sys.stdout or os.fdopen(1, "w", closefd=False)
    raw = _Stderr(2, "w", closefd=False)
    sys.stderr = io.TextIOWrapper(raw, sys.stdout.encoding, "backslashreplace", write_through=True)


def take_stdout() -> TextIO:
    """A private copy of standard output. What other code writes to descriptor 1, even C code, goes to stderr."""
    own = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    os.dup2(2, 1)
    return own


class _Stderr(io.FileIO):
    """A broken pipe or a full disk costs only the message, whether zero wrote it or a user's game did."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            super().write(data)
        return len(data)
