"""Exports at https addresses."""

import http.client
import logging
import re
import tempfile
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

from zero.errors import UsageError, ZeroError
from zero.storage.archive import LIMITS, RUNGS, Contents, read_export, read_members, read_rungs
from zero.storage.weights import Arrays
from zero.storage.zips import MAX_BYTES, check_size
from zero.version import VERSION

_SILENT_SECONDS = 30


def is_address(text: str) -> bool:
    return bool(re.match(r"[A-Za-z]{2,}://", text))


def read_address(address: str) -> tuple[Contents, Arrays, bytes]:
    """Download an export, and any rungs that it carries.

    The address is a file's if it ends in .zero or has a query, and otherwise a folder's.
    """
    parts = _parts(address)
    if not (parts.query or parts.path.lower().endswith(".zero")):

        def read(name: str) -> bytes:
            return _get(f"{parts.geturl().rstrip('/')}/{name}", LIMITS[name])

        (contents, weights), rungs = read_members(read, address), b""
        try:
            rungs = read(RUNGS) if contents.rungs else b""
        except ZeroError as error:
            logging.getLogger("zero").warning(f"The agent comes without its ladder. {error}")
        return contents, weights, rungs
    with downloaded(address) as path:
        return *read_export(path, address), read_rungs(path, address)


@contextmanager
def downloaded(address: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "download")).write_bytes(_get(_parts(address).geturl(), MAX_BYTES))
        yield path


def _parts(address: str) -> SplitResult:
    if not address.lower().startswith("https://"):
        raise UsageError(f"{address} is not an https address. Give one, or download it and give the file.")
    try:
        return urlsplit(direct_address(address))
    except ValueError as error:
        raise UsageError(f"{address} is not a valid address: {error}.") from None


def direct_address(address: str) -> str:
    """Turn the address of a Hugging Face page into that of its raw files. Other addresses only lose their fragment."""
    parts = urlsplit(address)._replace(fragment="")
    path = quote(parts.path, safe="/%:@+,=")
    page = re.fullmatch(r"(/[^/]+/[^/]+)(?:/(?:tree|blob)/(.+)|/)?", path)
    if page and parts.hostname in ("huggingface.co", "hf.co"):
        return parts._replace(path=f"{page[1]}/resolve/{page[2] or 'main'}", query="").geturl()
    return parts._replace(path=path).geturl()


class _OnlyToHttps(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: Any, answer: Any, code: int, text: str, headers: Any, target: str) -> Any:
        if urlsplit(target).scheme != "https":
            answer.close()
            raise ZeroError(f"{request.full_url} leads to an address that is not https, so nothing was fetched.")
        return super().redirect_request(request, answer, code, text, headers, target)


def _get(address: str, limit: int) -> bytes:
    try:
        request = urllib.request.Request(address, headers={"User-Agent": f"zero/{VERSION}"})
        with urllib.request.build_opener(_OnlyToHttps).open(request, timeout=_SILENT_SECONDS) as answer:
            check_size(address, "it", answer.length or 0, limit)
            data, missing = answer.read(limit + 1), answer.length
    except urllib.error.HTTPError as error:
        error.close()
        raise ZeroError(
            f"Cannot fetch {address}: HTTP {error.code}. Give the public address of a .zero file, "
            "or of a folder that `zero export --format dir` wrote."
        ) from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ZeroError(f"Cannot fetch {address}: {getattr(error, 'reason', None) or error}.") from None
    if missing:
        raise ZeroError(f"The download of {address} was cut short. Try again.")
    if len(data) > limit:
        raise ZeroError(f"{address} is too large: the limit is {limit // 2**20} MiB.")
    return data
