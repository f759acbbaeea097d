"""The first schema."""

from alembic import op
from sqlalchemy import Column, Float, ForeignKey, Integer, Text, UniqueConstraint

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "runs",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False),
        Column("key", Text, nullable=False, unique=True),
        Column("origin", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("budget", Text, nullable=False),
        Column("started_from", Text),
        Column("note", Text, nullable=False),
        Column("created_at", Float, nullable=False),
        Column("heartbeat", Float, nullable=False),
    )
    op.create_table(
        "metrics",
        Column("run_id", Integer, ForeignKey("runs.id"), primary_key=True),
        Column("iteration", Integer, primary_key=True),
        Column("values", Text, nullable=False),
    )
    op.create_table(
        "checkpoints",
        Column("id", Integer, primary_key=True),
        Column("run_id", Integer, ForeignKey("runs.id"), nullable=False),
        Column("iteration", Integer, nullable=False),
        Column("cost", Text, nullable=False),
        Column("path", Text, nullable=False),
        Column("sha256", Text, nullable=False),
        Column("imported_ratings", Text, nullable=False),
        Column("created_at", Float, nullable=False),
        UniqueConstraint("run_id", "iteration"),
    )
    op.create_table(
        "tags",
        Column("key", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("checkpoint_id", Integer, ForeignKey("checkpoints.id"), nullable=False),
    )
    op.create_table(
        "pools",
        Column("id", Integer, primary_key=True),
        Column("game", Text, nullable=False),
        Column("rules_version", Integer, nullable=False),
        Column("opening", Text, nullable=False),
        UniqueConstraint("game", "rules_version", "opening"),
    )
    op.create_table(
        "players",
        Column("id", Integer, primary_key=True),
        Column("pool_id", Integer, ForeignKey("pools.id"), nullable=False),
        Column("checkpoint_id", Integer, ForeignKey("checkpoints.id")),
        Column("sims", Integer),
        Column("name", Text),
        Column("version", Integer, nullable=False),
    )
    op.create_index("players_by_pool", "players", ["pool_id"])
    op.create_table(
        "games",
        Column("id", Integer, primary_key=True),
        Column("pool_id", Integer, ForeignKey("pools.id"), nullable=False),
        Column("players", Text, nullable=False),
        Column("returns", Text, nullable=False),
        Column("sample", Integer, nullable=False),
        Column("opening", Text, nullable=False),
        Column("moves", Text, nullable=False),
        Column("ending", Text, nullable=False),
        Column("played_at", Float, nullable=False),
    )
    op.create_index("games_for_fits", "games", ["pool_id", "players", "returns", "sample"])
    for change in ("UPDATE", "DELETE"):
        op.execute(
            f"CREATE TRIGGER games_refuse_{change.lower()} BEFORE {change} ON games "
            "BEGIN SELECT RAISE(ABORT, 'games are append-only'); END"
        )
    op.create_table(
        "ratings",
        Column("player_id", Integer, ForeignKey("players.id"), primary_key=True),
        Column("elo", Float),
        Column("low", Float),
        Column("high", Float),
        Column("games", Integer, nullable=False),
    )
