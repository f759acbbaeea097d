"""The HTTP server of the play page and the live report, with the guards that both need."""

import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from zero.errors import ZeroError
from zero.runtime.serving import in_colab

_MOST_BYTES = 2**16  # of a request's body


class Request(NamedTuple):
    method: str  # GET or POST
    path: str  # without the query
    headers: Message
    body: bytes


class Reply(NamedTuple):
    body: bytes
    content_type: str = "text/plain"
    status: HTTPStatus = HTTPStatus.OK
    headers: Mapping[str, str] = {}


App = Callable[[Request], Reply]  # called on a thread for each request


class Server:
    """Serves `app` on a background thread, until the server is closed or the process ends."""

    def __init__(self, app: App, host: str, port: int) -> None:
        host = host.removeprefix("[").removesuffix("]")
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            listener = socket.create_server(address[:2], family=family)
        except (OSError, UnicodeError, OverflowError) as error:
            raise ZeroError(f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host.") from None
        ip, self.port = listener.getsockname()[:2]
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.address = f"http://{name}:{self.port}/"
        # On loopback the Host header must name this machine, or any site could point its own name here. No browser
        # runs on a Colab machine: its proxy lets only the notebook's owner in, and sends a name of its own.
        hosts = ("localhost", host.lower(), ip) if ip_address(ip).is_loopback and not in_colab() else None
        self._server = ThreadingTCPServer((host, port), lambda *args: _Handler(app, hosts, *args), False)
        self._server.socket.close()
        self._server.socket, self._server.daemon_threads = listener, True
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def __init__(self, app: App, hosts: tuple[str, ...] | None, *args: Any) -> None:
        self._app, self._hosts = app, hosts
        with suppress(ConnectionError):  # the tab was closed
            super().__init__(*args)

    def do_GET(self) -> None:
        reply = Reply(b"zero failed. Its terminal says why.", status=HTTPStatus.INTERNAL_SERVER_ERROR)
        try:
            reply = self._reply()
        finally:
            self.send_response(reply.status)
            headers = {"Content-Type": f"{reply.content_type}; charset=utf-8", "Content-Length": str(len(reply.body))}
            headers |= {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", **reply.headers}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

    do_POST = do_GET

    def _reply(self) -> Reply:
        try:
            host = urlsplit(f"//{self.headers['Host'] or ''}").hostname
            length = int(self.headers["Content-Length"] or 0)
        except ValueError:
            return Reply(b"The Host or the Content-Length is malformed.", status=HTTPStatus.BAD_REQUEST)
        body = self.rfile.read(max(0, min(length, _MOST_BYTES)))
        if self._hosts and host not in self._hosts:
            return Reply(b"That host is not trusted. Use the printed address.", status=HTTPStatus.BAD_REQUEST)
        if length > _MOST_BYTES:
            return Reply(b"The request is too large.", status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        return self._app(Request(self.command, self.path.partition("?")[0], self.headers, body))

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since the live report polls every few seconds."""
