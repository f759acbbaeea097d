import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import delete, update

from helpers import add_run, snapshot
from zero.errors import ZeroError
from zero.registry import Registry, tables
from zero.registry.database import Database
from zero.registry.records import Outcome, PlayedGame, Pool


def test_the_migrations_make_the_schema_that_the_code_expects(home):
    with Database(home / "registry.db").write() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    config = Config()
    config.set_main_option("script_location", "zero.migrations:.")
    assert ScriptDirectory.from_config(config).get_heads() == [tables.REVISION]


def test_reading_creates_nothing(registry):
    assert registry.runs.all() == [] and not registry.home.exists()


def test_a_newer_registry_is_refused_untouched(registry):
    add_run(registry, "one")
    with closing(sqlite3.connect(registry.home / "registry.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = snapshot(registry.home)
    with pytest.raises(ZeroError, match="newer release"):
        add_run(Registry(registry.home), "two")
    assert snapshot(registry.home) == before


def test_a_file_that_is_no_database_is_named(registry):
    registry.home.mkdir()
    (registry.home / "registry.db").write_text("not a database at all")
    with pytest.raises(ZeroError, match=r"registry\.db: file is not a database"):
        registry.runs.all()


@pytest.mark.parametrize("change", [delete(tables.games), update(tables.games).values(moves="")])
def test_games_are_append_only(registry, change):
    pool = registry.results.open_pool(Pool("connect4", 1, "none"))
    game = PlayedGame((1, 2), 7, "4", "4 5", (1.0, -1.0), "rules")
    registry.results.add_games(pool, [game])
    with pytest.raises(ZeroError, match="append-only"), Database(registry.home / "registry.db").write() as connection:
        connection.execute(change)
    assert registry.results.games(pool) == [game]
    assert registry.results.outcomes(pool) == [Outcome((1, 2), (1, -1), (7,))]


def test_writers_wait_for_each_other(registry):
    add_run(registry, "first", iterations=())
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: add_run(Registry(registry.home), f"run{n}", iterations=range(1, 11)), range(4)))
    assert len(registry.runs.checkpoints()) == 40


def test_a_silent_run_shows_as_interrupted(registry, monkeypatch):
    add_run(registry, "one", status="running")
    assert registry.runs.named("one").status == "running"
    later = time.time() + 120
    monkeypatch.setattr(time, "time", lambda: later)
    assert registry.runs.named("one").status == "interrupted"


def test_ls_imports_neither_jax_nor_alembic(registry):
    add_run(registry, "one")
    command = [sys.executable, "-X", "importtime", "-m", "zero", "ls", "connect4"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "one@4" in done.stdout and "sqlalchemy" in imported and not imported & {"jax", "numpy", "alembic"}
