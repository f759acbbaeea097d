"""Which rules a run and a rating list have, each run's own code, copies of a run, and the stake of a list's games."""

import json
from collections import Counter

from alembic import op
from sqlalchemy import Column, Connection, Float, Integer, Text

revision = "0005"
down_revision = "0004"

_POOLS = """CREATE TABLE pools (
    id INTEGER NOT NULL, game TEXT NOT NULL, rules_version INTEGER NOT NULL, opening TEXT NOT NULL,
    seats INTEGER DEFAULT '2' NOT NULL, ladder TEXT, rules_digest TEXT DEFAULT '' NOT NULL,
    PRIMARY KEY (id), UNIQUE (game, rules_version, rules_digest, opening))"""
_KEPT = "id, game, rules_version, opening, seats, ladder"


def upgrade() -> None:
    connection = op.get_bind()
    # SQLite cannot change a constraint, so the table is made anew. Its rows are back before the keys are checked.
    op.execute("PRAGMA defer_foreign_keys = ON")
    op.execute("CREATE TEMPORARY TABLE earlier_pools AS SELECT * FROM pools")
    op.drop_table("pools")
    op.execute(_POOLS)
    op.execute(f"INSERT INTO pools ({_KEPT}) SELECT {_KEPT} FROM earlier_pools")
    op.drop_table("earlier_pools")
    op.add_column("pools", Column("checked_with", Text))
    op.add_column("pools", Column("stake", Float))
    op.add_column("runs", Column("rules_digest", Text, nullable=False, server_default=""))
    op.add_column("runs", Column("branch", Integer, nullable=False, server_default="0"))
    op.create_table(
        "run_sources",
        Column("uid", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("reference", Text, nullable=False),
        Column("file", Text, nullable=False),
    )
    _number_branches(connection)
    _forget_ratings_that_ignored_stakes(connection)


def _number_branches(connection: Connection) -> None:
    seen = Counter[str]()
    for id_, origin in connection.exec_driver_sql("SELECT id, origin FROM runs ORDER BY id").all():
        connection.exec_driver_sql("UPDATE runs SET branch = ? WHERE id = ?", (seen[origin], id_))
        seen[origin] += 1


def _forget_ratings_that_ignored_stakes(connection: Connection) -> None:
    """Where results have different sizes. The next view fits them again, from the same games."""
    sizes: dict[int, set[float]] = {}
    for pool, text in connection.exec_driver_sql("SELECT DISTINCT pool_id, returns FROM games").all():
        if gap := max(returns := json.loads(text)) - min(returns):
            sizes.setdefault(pool, set()).add(gap)
    for pool in (pool for pool, seen in sizes.items() if len(seen) > 1):
        connection.exec_driver_sql(
            "UPDATE ratings SET elo = NULL, low = NULL, high = NULL "
            "WHERE player_id IN (SELECT id FROM players WHERE pool_id = ?)",
            (pool,),
        )
