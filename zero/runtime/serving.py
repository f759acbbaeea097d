"""What the pages that zero serves have in common: where they listen, and whom they answer."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from zero.errors import ZeroError

HOST, PORT = "127.0.0.1", 8000
UNTRUSTED = "That host is not trusted. Open the address that zero printed."


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host := _bare(host), port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError, OverflowError) as error:
        raise ZeroError(f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host.") from None


def host_check(host: str, listener: socket.socket) -> Callable[[str], bool]:
    """For a request's Host header. On loopback it must name this machine, or any site could point its own name here.

    No browser runs on a Colab machine. Its proxy lets only the notebook's owner in, and sends a name of its own.
    """
    address = listener.getsockname()[0]

    def is_trusted(header: str) -> bool:
        with suppress(ValueError):
            return urlsplit(f"//{header}").hostname in ("localhost", _bare(host).lower(), address)
        return False

    return is_trusted if ip_address(address).is_loopback and not in_colab() else lambda header: True


def address_of(host: str, port: int) -> str:
    """To open in a browser."""
    name = socket.gethostname() if (host := _bare(host)) in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/"


def in_colab() -> bool:
    return "COLAB_RELEASE_TAG" in os.environ


def _bare(host: str) -> str:
    return host.removeprefix("[").removesuffix("]")
