"""Zip files that come from other people. Members are read by fixed names, so no name in a zip ever becomes a path."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from zero.errors import ZeroError
from zero.storage.folders import write_file

MAX_BYTES = 2**29
_NOT_A_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError, KeyError)


def write_zip(path: Path, members: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    write_file(path, packed.getvalue())


@contextmanager
def open_zip(path: Path, source: object) -> Iterator[Callable[[str, int], bytes]]:
    """Yields `read(name, most_bytes)`. Errors call the file `source`."""
    check_size(source, "it", path.stat().st_size, MAX_BYTES)

    def read(name: str, limit: int) -> bytes:
        size = archive.getinfo(name).file_size
        check_size(source, f"its {name}", size, limit)
        with archive.open(name) as member:
            return member.read(size)

    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield read
        except _NOT_A_ZIP as error:
            raise damaged(source, error) from None


def has_member(path: Path, name: str) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return name in archive.namelist()
    except _NOT_A_ZIP:
        return False


def check_size(source: object, what: str, size: int, limit: int) -> None:
    if size > limit:
        raise ZeroError(
            f"{source} is too large: {what} takes {size / 2**20:,.0f} MiB, and the limit is {limit // 2**20} MiB."
        )


def damaged(source: object, error: Exception) -> ZeroError:
    return ZeroError(f"{source} is damaged, or is not a zero export ({str(error)[:120]}).")
