"""A clock that stands still while the process is suspended, as by Ctrl-Z or a closed lid.

`time.monotonic` runs on in a stopped process, and on some systems in a sleeping machine. So a thread looks at it
often, and a long gap in which the process has used no processor time is left out.
"""

import os
import threading
import time

_TICK, _SHORTEST_SLEEP = 0.1, 0.5  # seconds


class _AwakeClock:
    def __init__(self) -> None:
        self._lock, self._asleep = threading.Lock(), 0.0
        self._seen: float | None = None  # wall time minus processor time, at the last call

    def __call__(self) -> float:
        with self._lock:
            now = time.monotonic()
            idle = now - time.process_time()
            if self._seen is None:
                threading.Thread(target=self._tick, daemon=True).start()
            elif idle - self._seen > _SHORTEST_SLEEP:
                self._asleep += idle - self._seen
            self._seen = idle
            return now - self._asleep

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK)
            self()

    def forget_thread(self) -> None:
        self._lock, self._seen = threading.Lock(), None


awake_seconds = _AwakeClock()
os.register_at_fork(after_in_child=awake_seconds.forget_thread)
