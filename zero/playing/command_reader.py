"""Reading a protocol's commands, also during a search."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future


class CommandReader:
    """A thread reads only while a search asks for it, since Python cannot exit cleanly while one holds the input."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._coming: Future[str | None] | None = None

    def take(self) -> str | None:
        """The next line, or None at the end of the input."""
        coming, self._coming = self._coming, None
        return coming.result() if coming else next(self._lines, None)

    def peek(self) -> str | None:
        """As `take`, but the line stays the next."""
        return self._reading().result()

    def is_waiting(self) -> bool:
        """Whether the next line, or the end of the input, has come."""
        return self._reading().done()

    def _reading(self) -> "Future[str | None]":
        if self._coming is None:
            self._coming = Future()
            threading.Thread(target=self._read, args=[self._coming], daemon=True).start()
        return self._coming

    def _read(self, coming: "Future[str | None]") -> None:
        try:
            coming.set_result(next(self._lines, None))
        except (OSError, ValueError) as error:
            coming.set_exception(error)
