import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import delete, update

from helpers import FIXTURES, add_run, snapshot, zero
from zero.errors import ZeroError
from zero.registry import Registry, locks, tables
from zero.registry.database import Database
from zero.registry.records import Outcome, PlayedGame, RatingListKey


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
    for command in (["doctor", "--repair"], ["gc"], ["rm", "one", "--yes"]):
        assert (refused := zero(*command)).status == 1 and "newer release" in refused.err
    assert snapshot(registry.home) == before


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


def test_a_migration_is_backed_up_first_and_is_all_or_nothing(home, monkeypatch):
    home.mkdir()
    old = dump(shutil.copy(FIXTURES / "schema-0001.db", home / "registry.db"))
    add_column = op.add_column

    def fails_halfway(*arguments):
        add_column(*arguments)
        raise OSError("planted")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="planted"):
        patch.setattr(op, "add_column", fails_halfway)
        Registry(home).runs.all()
    assert dump(home / "registry.db") == old

    checkpoints = Registry(home).runs.checkpoints()
    assert checkpoints and all(each.has_weights for each in checkpoints)
    assert dump(home / f"registry.before-{tables.REVISION}.db") == old != dump(home / "registry.db")


def test_a_file_that_is_no_database_is_named(registry):
    registry.home.mkdir()
    (registry.home / "registry.db").write_text("not a database at all")
    with pytest.raises(ZeroError, match=r"registry\.db: file is not a database"):
        registry.runs.all()


@pytest.mark.parametrize("change", [delete(tables.games), update(tables.games).values(moves="")])
def test_games_are_append_only(registry, change):
    pool = registry.results.open_list(RatingListKey("connect4", 1, "none"))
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


def test_a_run_whose_lock_is_free_shows_as_interrupted_at_once(registry):
    add_run(registry, "one", status="running")
    with locks.hold(registry.home / "runs/one"):
        assert registry.runs.named("one").status == "running"
    assert registry.runs.named("one").status == "interrupted"


def test_ls_imports_neither_jax_nor_alembic(registry):
    add_run(registry, "one")
    command = [sys.executable, "-X", "importtime", "-m", "zero", "ls", "connect4"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "one@4" in done.stdout and "sqlalchemy" in imported and not imported & {"jax", "numpy", "alembic"}
