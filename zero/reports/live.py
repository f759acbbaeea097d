"""`zero report --serve`: the report, which follows runs as they train.

The server only reads the registry, and only when a page asks and something has been written since.
"""

import hashlib
import threading
import time
from http import HTTPStatus

import msgspec

from zero.errors import ZeroError
from zero.reports.page import Report, render
from zero.runtime.server import Reply, Request, Server

_PAUSE_FACTOR = 30  # the pause after a read, as a multiple of its duration, so that a trainer loses little CPU
_LONGEST_STALE = 30  # seconds; a run that is killed writes nothing


class ReportServer:
    def __init__(self, report: Report, host: str, port: int) -> None:
        self._report, self._lock, self._data = report, threading.Lock(), b""
        self._writes, self._read_at, self._paused_until = -1, 0.0, 0.0
        self._refresh()  # a wrong game or anchor is refused now
        server = Server(self._reply, host, port)
        self.address, self.port, self.close = server.address, server.port, server.close

    def _reply(self, request: Request) -> Reply:
        if request.method != "GET" or request.path not in ("/", "/data"):
            return Reply(b"The report is at /.", status=HTTPStatus.NOT_FOUND)
        try:
            data = self._current()
        except ZeroError as error:
            return Reply(str(error).encode(errors="replace"), status=HTTPStatus.SERVICE_UNAVAILABLE)
        if request.path == "/":
            return Reply(render(data, live=True), "text/html")
        etag = f'"{hashlib.sha256(data).hexdigest()[:16]}"'
        if request.headers["If-None-Match"] == etag:
            return Reply(b"", status=HTTPStatus.NOT_MODIFIED, headers={"ETag": etag})
        return Reply(data, "application/json", headers={"ETag": etag})

    def _current(self) -> bytes:
        with self._lock:
            if time.monotonic() >= self._paused_until:
                self._refresh()
            return self._data

    def _refresh(self) -> None:
        writes, began = self._report.registry.database.writes(), time.monotonic()
        if writes != self._writes or began - self._read_at > _LONGEST_STALE:
            self._data, replaying = msgspec.json.encode(self._report.sections()), self._report.replay_seconds
            self._writes, self._read_at = writes, time.monotonic()
            self._paused_until = self._read_at + _PAUSE_FACTOR * (self._read_at - began - replaying)
