"""Turning signals into a request to save and stop."""

import signal
import threading
from contextlib import ExitStack
from types import FrameType


class StopRequest:
    """While open, Ctrl-C and SIGTERM only ask to stop. A second Ctrl-C interrupts as usual."""

    signal: int | None = None

    def __enter__(self) -> "StopRequest":
        self._undo = ExitStack()
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._undo.callback(signal.signal, number, signal.signal(number, self._heard))
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def __call__(self) -> bool:
        return self.signal is not None

    def _heard(self, number: int, _: FrameType | None) -> None:
        if self.signal == number == signal.SIGINT:
            raise KeyboardInterrupt
        self.signal = number
