"""Connections, transactions and schema upgrades.

The rollback journal stays on: WAL fails on network drives, and a copy of a live WAL database's file loses rows.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import URL, Connection, Executable, NullPool, create_engine, inspect
from sqlalchemy.exc import DatabaseError

from zero.errors import ZeroError
from zero.registry.tables import REVISION


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        # The driver must not open transactions itself: it would begin them late, and commit before each DDL statement.
        arguments = {"timeout": 30, "isolation_level": None}
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)), connect_args=arguments, poolclass=NullPool
        )
        self._current = False

    def rows(self, query: Executable) -> Sequence[Any]:
        if not self.path.exists():
            return []
        self._make_current()
        with self._transaction("BEGIN") as connection:
            return connection.execute(query).all()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._make_current()
        # A transaction that reads and only then asks to write fails at once when another process is writing.
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("PRAGMA foreign_keys = ON")
                connection.exec_driver_sql(begin)
                yield connection
        except DatabaseError as error:
            raise ZeroError(f"Cannot use the registry {self.path}: {error.orig}.") from error

    def _make_current(self) -> None:
        if self._current:
            return
        with self._transaction("BEGIN") as connection:
            stored = None
            if inspect(connection).has_table("alembic_version"):
                stored = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if stored is not None and stored > REVISION:
            raise ZeroError(
                f"The registry {self.path} is from a newer release of zero (schema {stored}). Upgrade zero."
            )
        if stored != REVISION:
            self._upgrade()
        self._current = True

    def _upgrade(self) -> None:
        from alembic import command, config  # slow to import, and rarely needed

        settings = config.Config()
        settings.set_main_option("script_location", "zero.migrations:.")
        with self._transaction("BEGIN IMMEDIATE") as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, REVISION)


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
