"""Zip files that come from other people. Members are read by fixed names, so no name in a zip ever becomes a path."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from zero.errors import Damaged, ZeroError
from zero.storage.folders import write_file

MAX_BYTES = 2**29
MAX_RATIO, _SMALL_BYTES = 20, 2**24  # weights hardly shrink, so only a small member may unpack to more times its size
_MAX_LIST_BYTES = 2**20
_NOT_A_ZIP = (zipfile.BadZipFile, zlib.error, OverflowError, EOFError, OSError, RuntimeError, ValueError, KeyError)


def write_zip(path: Path, members: Mapping[str, bytes]) -> None:
    write_file(path, pack_zip(members))


def pack_zip(members: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            is_too_dense = len(data) > _SMALL_BYTES and len(data) > MAX_RATIO * len(zlib.compress(data)) / 2
            method = zipfile.ZIP_STORED if is_too_dense else zipfile.ZIP_DEFLATED  # or `open_zip` would refuse it
            archive.writestr(zipfile.ZipInfo(name), data, method)  # with no date, so that equal contents are one file
    return packed.getvalue()


@contextmanager
def open_zip(path: Path, source: object) -> Iterator[Callable[[str, int], bytes]]:
    """Yields `read(name, most_bytes)`. Errors call the file `source`."""

    def read(name: str, limit: int) -> bytes:
        member = archive.getinfo(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without a bound
            method = {zipfile.ZIP_BZIP2: "bzip2", zipfile.ZIP_LZMA: "LZMA"}.get(member.compress_type, "another method")
            raise ZeroError(f"{source} was repacked with {method}. Use the original, or unpack it and give the folder.")
        check_size(source, f"its {name}", member.file_size, limit)
        if member.file_size > max(_SMALL_BYTES, MAX_RATIO * min(member.compress_size, packed)):
            raise ZeroError(f"{source} is too large: its {name} unpacks to more than the limit of {MAX_RATIO} times.")
        with archive.open(member) as opened:
            return opened.read(member.file_size)

    if not (packed := path.stat().st_size):
        raise Damaged(f"{source} is empty. Copy or download it again.")
    check_size(source, "it", packed, MAX_BYTES)
    with _ZipSource(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                file.is_listed = True
                yield read
        except _NOT_A_ZIP as error:
            raise damaged(source, error) from None


def has_member(path: Path, name: str) -> bool:
    try:
        with _ZipSource(path) as file, zipfile.ZipFile(file) as archive:
            return name in archive.namelist()
    except _NOT_A_ZIP:
        return False


class _ZipSource(io.FileIO):
    """Limits the size of the central directory, which `zipfile` reads in one piece and holds at ten times its size."""

    is_listed = False

    def read(self, size: int | None = -1) -> bytes:
        if not self.is_listed and (size or 0) > _MAX_LIST_BYTES:
            raise zipfile.BadZipFile(f"its list of members is over the limit of {_MAX_LIST_BYTES // 2**20} MiB")
        return super().read(size)


def check_size(source: object, what: str, size: int, limit: int) -> None:
    if size > limit:
        raise ZeroError(
            f"{source} is too large: {what} takes {size / 2**20:,.0f} MiB, and the limit is {limit // 2**20} MiB."
        )


def damaged(source: object, error: Exception) -> Damaged:
    return Damaged(f"{source} is damaged, or is not a zero export ({str(error)[:120]}).")
