"""Connections, transactions, schema upgrades and snapshots.

The rollback journal stays on: WAL fails on network drives, and a copy of a live WAL database's file loses rows.
"""

import logging
import operator
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import URL, Connection, Executable, NullPool, create_engine, inspect, select
from sqlalchemy.exc import DatabaseError

from zero.errors import Damaged, DiskFull, Outdated, ZeroError
from zero.registry.tables import REVISION
from zero.storage.folders import PARTIAL, flush

_SECONDS_BETWEEN_SNAPSHOTS = 600
_MOST_WRITES = 2**31 - 1  # SQLite's `user_version` counts them
_REPAIR = "`zero doctor --repair` rebuilds it."
_ADVICE = {
    "FULL": " Free some space, as with `zero gc`, and run the command again.",
    "IOERR": " Check that the disk has room and is still mounted.",
    "READONLY": " Make the folder writable, or copy it and use --home.",
    "CANTOPEN": " Check that the folder is writable and its disk has room, or use another --home.",
}


class Database:
    """`has_existed` tells a database that was lost from one that is yet to be made. `read_records` raises Damaged
    unless it can read all that a database holds."""

    def __init__(
        self,
        path: Path,
        has_existed: Callable[[], bool] = lambda: False,
        read_records: Callable[["Database"], object] = lambda database: None,
    ) -> None:
        self.path, self.snapshot_path = path, path.with_suffix(".snapshot.db")
        # The driver must not open transactions itself: it would begin them late, and commit before each DDL statement.
        arguments = {"timeout": 30, "isolation_level": None}
        url = URL.create("sqlite", database=str(path))
        self._engine = create_engine(url, connect_args=arguments, poolclass=NullPool)
        self._has_existed, self._read_records, self._current = has_existed, read_records, False
        self._unsaved_since: float | None = None  # the time of this process's first write since a snapshot
        self._outdated: Outdated | None = None  # if set, the database can be read but not written

    def rows(self, query: Executable) -> Sequence[Any]:
        if not self._current:
            if not self._exists():
                return []
            self.make_current()
            if self._outdated:
                logging.getLogger("zero").warning(self._outdated)
        with self._transaction("BEGIN") as connection:
            return connection.execute(query).all()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        self.prepare_to_write()
        # A transaction that reads and only then asks to write fails at once when another process is writing.
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection
            writes = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
            connection.exec_driver_sql(f"PRAGMA user_version = {min(writes + 1, _MOST_WRITES)}")
        self._unsaved_since = self._unsaved_since or time.monotonic()
        if time.monotonic() - self._unsaved_since > _SECONDS_BETWEEN_SNAPSHOTS:
            self.snapshot()

    def prepare_to_write(self) -> None:
        self.make_current()
        if self._outdated:
            raise self._outdated

    def snapshot(self) -> None:
        """Update the snapshot if this process has written. A failure keeps the last snapshot, and raises nothing."""
        if self._unsaved_since is not None:
            self._unsaved_since = None
            with suppress(ZeroError, OSError):
                self.copy_to(self.snapshot_path, self._check_as_snapshot)

    def _check_as_snapshot(self, copy: "Database") -> None:
        self._read_records(copy)
        if outdated := copy.lag_behind(self.snapshot_path):
            raise outdated

    def lag_behind(self, snapshot: Path) -> Outdated | None:
        """An error if this file is older than `snapshot`, as after restoring a backup or during a drive's sync."""
        try:
            theirs = snapshot.exists() and Database(snapshot)._age()  # first, since both only grow
        except ZeroError:
            return None
        if theirs and any(map(operator.lt, self._age(), theirs)):
            return Outdated(
                f"The registry {self.path} is older than its snapshot, which has later work. `zero doctor --repair` "
                f"goes back to the snapshot. To keep the older registry instead, move {snapshot.name} away."
            )
        return None

    def writes(self) -> int:
        """The number of committed writes, which tells whether the registry has changed."""
        return self._age()[0] if self.rows(select(1)) else 0

    def _age(self) -> Sequence[int]:
        """Counters that never fall: writes, and also games and checkpoints, since release 0.1.0 counted no writes."""
        rows = ", ".join(f"(SELECT coalesce(max(id), 0) FROM {table})" for table in ("games", "checkpoints"))
        with self._transaction("BEGIN") as connection:
            return connection.exec_driver_sql(f"SELECT user_version, {rows} FROM pragma_user_version").one()

    def copy_to(self, path: Path, check: Callable[["Database"], object] = lambda copy: None) -> None:
        """Copy the database. `path` is replaced only by a complete copy that passes the checks."""
        for left in path.parent.glob(f"{path.name}.*{PARTIAL}"):  # left by a killed process
            with suppress(FileNotFoundError):
                if time.time() - left.stat().st_mtime > _SECONDS_BETWEEN_SNAPSHOTS:
                    left.unlink()
        partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}{PARTIAL}")
        try:
            with self._transaction(None) as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(partial),))
            copy = Database(partial)
            copy.check("quick_check")
            check(copy)
            flush(partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def check(self, pragma: str = "integrity_check") -> None:
        with self._transaction("BEGIN") as connection:
            connection.exec_driver_sql("SELECT count(*) FROM alembic_version").all()  # SQLite calls an empty file sound
            if (finding := connection.exec_driver_sql(f"PRAGMA {pragma}(1)").scalar_one()) != "ok":
                raise Damaged(f"The registry {self.path} is damaged: {finding.splitlines()[-1]}. {_REPAIR}")

    def make_current(self) -> None:
        """Create the database, or bring its schema up to date."""
        if self._current:
            return
        if not self._exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction("BEGIN") as connection:
            stored = None
            if inspect(connection).has_table("alembic_version"):
                stored = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if stored is not None and stored > REVISION:
            raise ZeroError(
                f"The registry {self.path} is from a newer release of zero (schema {stored}). Upgrade zero."
            )
        if stored != REVISION:
            self._upgrade(stored)
        self._current, self._outdated = True, self.lag_behind(self.snapshot_path)

    def _exists(self) -> bool:
        """Raises Damaged if the file is lost. A new one would hide the loss, and replace the last good snapshot."""
        has_existed = self._has_existed()  # first, since another process may be creating the database just now
        exists = self.path.exists() and self.path.stat().st_size > 0
        if has_existed and not exists:
            raise Damaged(f"The registry {self.path} is lost, though its home has been in use. {_REPAIR}")
        return exists

    @contextmanager
    def _transaction(self, begin: str | None) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("PRAGMA foreign_keys = ON")
                if begin:
                    connection.exec_driver_sql(begin)
                yield connection
        except DatabaseError as error:
            message = f"Cannot use the registry {self.path}: {error.orig}."
            # Errors with no code are the driver's, about text that is not UTF-8. ERROR is a table that has gone.
            code = getattr(error.orig, "sqlite_errorname", "SQLITE_CORRUPT").split("_")[1]
            if code in ("CORRUPT", "NOTADB", "ERROR"):
                raise Damaged(f"{message} {_REPAIR}") from error
            raise (DiskFull if code == "FULL" else ZeroError)(message + _ADVICE.get(code, "")) from error

    def _upgrade(self, stored: str | None) -> None:
        from alembic import command, config  # slow to import, and rarely needed

        if stored is not None:
            self.copy_to(self.path.with_suffix(f".before-{REVISION}.db"))
        settings = config.Config()
        settings.set_main_option("script_location", "zero.migrations:.")
        with self._transaction("BEGIN IMMEDIATE") as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, REVISION)


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def from_json(text: str, kind: Any = Any) -> Any:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError as error:
        raise Damaged(f"The registry is damaged: a record is not valid ({error}). {_REPAIR}") from None
