"""Printing. Results go to standard output and messages to standard error, and neither can steer the terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TextIO

from zero.runtime.streams import take_stdout
from zero.runtime.text import printable

_USUAL_COLUMNS = 80
_results: list[TextIO] = []


def say(*lines: str, end: str = "\n") -> None:
    """Print results on standard output."""
    stream = _results[-1] if _results else sys.stdout
    stream.write(printable("\n".join(lines)) + end)
    stream.flush()


def tell(text: str, end: str = "\n") -> None:
    """Print a message on standard error. A closed or broken stream is ignored, so that work goes on."""
    with suppress(OSError, ValueError, AttributeError):  # the stream is broken, closed or None
        sys.stderr.write(printable(text) + end)
        sys.stderr.flush()


@contextmanager
def only_results() -> Iterator[None]:
    """Let only `say` reach standard output: a `print` in a user's game must not spoil JSON or GTP."""
    is_real = sys.stdout is sys.__stdout__
    _results.append(take_stdout() if is_real else sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stream = _results.pop()
        if is_real:
            with suppress(BrokenPipeError):
                stream.close()


def columns() -> int:
    """The width of the terminal that results go to."""
    if (asked := os.environ.get("COLUMNS", "")).isdecimal() and int(asked):
        return int(asked)
    with suppress(OSError, ValueError):
        return os.get_terminal_size((_results[-1] if _results else sys.stdout).fileno()).columns or _USUAL_COLUMNS
    return _USUAL_COLUMNS
