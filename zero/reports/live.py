"""`zero report --serve`: the report, which follows runs as they train.

It only reads the registry, and only when a page asks and something has been written since.
"""

import hashlib
import socketserver
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

import msgspec

from zero.errors import ZeroError
from zero.reports.page import Report, render
from zero.runtime import serving

_REST = 30  # times as long as it took to read, before it reads again; so a trainer loses little of one core
_LONGEST_STALE = 30  # seconds; a run that is killed writes nothing


class ReportServer:
    """A server on a thread of its own. It serves until it is closed, or its process ends."""

    def __init__(self, report: Report, host: str, port: int) -> None:
        self._report, self._lock, self._data = report, threading.Lock(), b""
        self._writes, self._read_at, self._rested_at = -1, 0.0, 0.0
        self._refresh()  # a wrong game or anchor is refused now
        listener = serving.listen(host, port)
        handler = partial(_Handler, is_trusted=serving.host_check(host, listener), data=self._current)
        self._server = socketserver.ThreadingTCPServer((host, port), handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket, self._server.daemon_threads = listener, True
        self.port: int = listener.getsockname()[1]
        self.address = serving.address_of(host, self.port)
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _current(self) -> bytes:
        with self._lock:
            if time.monotonic() >= self._rested_at:
                self._refresh()
            return self._data

    def _refresh(self) -> None:
        writes, began = self._report.registry.database.writes(), time.monotonic()
        if writes != self._writes or began - self._read_at > _LONGEST_STALE:
            self._data, replaying = msgspec.json.encode(self._report.sections()), self._report.replay_seconds
            self._writes, self._read_at = writes, time.monotonic()
            self._rested_at = self._read_at + _REST * (self._read_at - began - replaying)


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def __init__(
        self, request: Any, client: Any, server: Any, is_trusted: Callable[[str], bool], data: Callable[[], bytes]
    ) -> None:
        self._is_trusted, self._data = is_trusted, data
        with suppress(ConnectionError):  # the tab was closed
            super().__init__(request, client, server)

    def do_GET(self) -> None:
        if not self._is_trusted(self.headers.get("Host", "")):
            return self._send(HTTPStatus.BAD_REQUEST, serving.UNTRUSTED.encode())
        if (path := self.path.partition("?")[0]) not in ("/", "/data"):
            return self._send(HTTPStatus.NOT_FOUND, b"The report is at /.")
        try:
            data = self._data()
        except ZeroError as error:
            return self._send(HTTPStatus.SERVICE_UNAVAILABLE, str(error).encode(errors="replace"))
        version = f'"{hashlib.sha256(data).hexdigest()[:16]}"'
        if path == "/":
            return self._send(HTTPStatus.OK, render(data, live=True), "text/html")
        if self.headers.get("If-None-Match") == version:
            return self._send(HTTPStatus.NOT_MODIFIED, b"", version=version)
        return self._send(HTTPStatus.OK, data, "application/json", version)

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "text/plain", version: str = "") -> None:
        self.send_response(status)
        headers = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body)), "ETag": version}
        for name, value in (headers | {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}).items():
            if value:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A page asks every few seconds."""
