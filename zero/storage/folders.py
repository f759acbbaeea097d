"""Folders and files that appear whole or not at all, and that show any later damage."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zero.errors import Damaged, UsageError, ZeroError

PARTIAL = ".partial"
_SUMS = "SHA256SUMS"  # as `sha256sum --check` reads it


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A place to write that becomes `folder` only when complete. What an earlier, killed try left there is removed."""
    partial = folder.with_name(folder.name + PARTIAL)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        for path in (*partial.rglob("*"), partial):
            flush(path)
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
        flush(folder.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_file(path: Path, data: bytes) -> None:
    """A file that a user asked for. If writing fails, what was there stays."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Give the name of one.")
    target = path.resolve()  # through a link, not over it
    partial = target.with_name(f".{target.name}{PARTIAL}")
    try:
        partial.write_bytes(data)
        partial.replace(target)
    except OSError as error:
        raise ZeroError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def discard(folder: Path) -> None:
    """It loses its name first, so that what a kill leaves of it does not pass for damage."""
    with suppress(OSError):
        folder = folder.rename(folder.with_suffix(PARTIAL))
    shutil.rmtree(folder, ignore_errors=True)


def flush(path: Path) -> None:
    """Onto the disk itself. A machine that is pre-empted loses what was still in its cache."""
    if path.is_file():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    elif sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY)
        with suppress(OSError):  # some network drives cannot do it for a folder
            os.fsync(descriptor)
        os.close(descriptor)


def numbered(parent: Path) -> list[Path]:
    """The complete folders of checkpoints or of resume states, oldest first."""
    return sorted((each for each in parent.glob("*") if each.name.isdecimal()), key=lambda each: int(each.name))


def seal(folder: Path) -> None:
    """Record the SHA-256 of every file."""
    (folder / _SUMS).write_bytes(b"".join(_line(path) for path in sorted(folder.iterdir())))


def check_seal(folder: Path) -> None:
    if not (folder / _SUMS).is_file() or not (lines := (folder / _SUMS).read_bytes().splitlines(keepends=True)):
        raise Damaged(f"{folder} is damaged: it has lost its {_SUMS}.")
    for line in lines:
        path = folder / line[66:].strip().decode(errors="replace")
        if not path.is_file() or _line(path) != line:
            raise Damaged(f"{path} is missing or damaged: its SHA-256 is not the one recorded.")


def size(path: Path) -> int:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())


def format_size(size: float) -> str:
    for unit, least in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if size >= least:
            return f"{size / least:,.1f} {unit}"
    return f"{size / 1e3:.0f} kB"


def _line(path: Path) -> bytes:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n".encode()
