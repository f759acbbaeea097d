"""Folders and files that appear whole or not at all, and that show any later damage."""

import fcntl
import hashlib
import os
import shutil
import stat
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zero.errors import Damaged, Unreadable, UsageError, ZeroError

PARTIAL = ".partial"
_SUMS = "SHA256SUMS"  # as `sha256sum --check` reads it


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yields a temporary folder that becomes `folder` once complete. Removes what a killed attempt left."""
    partial = folder.with_name(folder.name + PARTIAL)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        for path in (*partial.rglob("*"), partial):
            flush(path)
        replaced = _retire(folder)
        partial.rename(folder)
        flush(folder.parent)
        erase(replaced)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_file(path: Path, data: bytes) -> None:
    """Write a file atomically. If writing fails, the old file stays."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Give the name of one.")
    target = path.resolve()  # through a link, not over it
    partial = target.with_name(f".zero-{uuid.uuid4().hex[:8]}{PARTIAL}")
    try:
        partial.write_bytes(data)
        flush(partial)
        partial.replace(target)
    except OSError as error:
        raise ZeroError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def check_suffix(path: Path, suffixes: Collection[str], option: str = "-o", otherwise: str = "") -> None:
    """Refuse a suffix that names another format. A folder, or a name with no suffix, is accepted."""
    if path.suffix.lower() not in ("", *suffixes) and not path.is_dir():
        listed = " or ".join(filter(None, suffixes))
        raise UsageError(f"{option} cannot write a {path.suffix} file. End its name in {listed}{otherwise}.")


def discard(folder: Path) -> None:
    with suppress(OSError):  # on a full disk, even a new name may find no room
        folder = _retire(folder)
    erase(folder)


def _retire(folder: Path) -> Path:
    """Rename a folder before deleting it, so that what a kill leaves behind is not taken for damage."""
    retired = folder.with_suffix(f".{uuid.uuid4().hex[:8]}{PARTIAL}")
    with suppress(FileNotFoundError):
        folder.rename(retired)
    return retired


def erase(folder: Path) -> None:
    """Delete a folder. Files are truncated first, since Google Drive's bin counts against the quota."""
    if folder.is_symlink():
        folder.unlink()
        return
    for path in folder.rglob("*"):
        with suppress(OSError):
            if stat.S_ISREG((facts := path.lstat()).st_mode) and facts.st_nlink == 1:  # a backup may be hard links
                os.truncate(path, 0)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


def set_aside(path: Path, why: str = "damaged") -> Path:
    """Move `path` to a name that zero neither reads nor cleans up."""
    return path.rename(path.with_name(f"{path.name}.{why}-{time.time_ns():x}"))


def flush(path: Path) -> None:
    """Sync a file or a folder to disk. A pre-empted machine loses what was still in its cache."""
    if path.is_file():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
            with suppress(AttributeError, OSError):  # on macOS, `fsync` leaves it in the drive's own cache
                fcntl.fcntl(file, fcntl.F_FULLFSYNC)  # type: ignore[attr-defined,unused-ignore]
    else:
        descriptor = os.open(path, os.O_RDONLY)
        with suppress(OSError):  # some network drives cannot do it for a folder
            os.fsync(descriptor)
        os.close(descriptor)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn errors in reading stored data into Damaged for a missing file, and Unreadable for all others."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError) as error:
        raise Damaged(f"{error.filename or path} is missing.") from None
    except OSError as error:
        raise Unreadable(f"Cannot read {error.filename or path}: {error.strerror or error}.") from None
    except MemoryError:
        raise Unreadable(f"Cannot read {path}: there is not enough memory.") from None


def numbered(parent: Path) -> list[Path]:
    """The complete folders of checkpoints or of resume states, oldest first."""
    with reading(parent), suppress(FileNotFoundError, NotADirectoryError):  # `glob` would hide a lack of permission
        return sorted((each for each in parent.iterdir() if each.name.isdecimal()), key=lambda each: int(each.name))
    return []


def seal(folder: Path) -> None:
    """Record the SHA-256 of every file."""
    (folder / _SUMS).write_bytes(b"".join(_line(path) for path in sorted(folder.iterdir())))


def check_seal(folder: Path) -> None:
    with reading(folder):
        if not (lines := (folder / _SUMS).read_bytes().splitlines(keepends=True)):
            raise Damaged(f"{folder} is damaged: its {_SUMS} is empty.")
        files = {path.name.encode(errors="replace"): path for path in folder.iterdir()}
        for line in lines:
            if (name := line[66:].strip()) not in files or _line(files[name]) != line:
                path = folder / name.decode(errors="replace")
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
