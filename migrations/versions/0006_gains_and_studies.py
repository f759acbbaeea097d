"""What each checkpoint gained on its run's past, pairings with no openings left, and the results of studies."""

from alembic import op
from sqlalchemy import Column, Float, ForeignKey, Integer, Text

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("ratings", Column("gain", Text))
    op.create_table(
        "complete_pairings",
        Column("player_id", Integer, ForeignKey("players.id"), primary_key=True),
        Column("opponent_id", Integer, ForeignKey("players.id"), primary_key=True),
    )
    op.create_table(
        "studies",
        Column("kind", Text, primary_key=True),
        Column("game", Text, primary_key=True),
        Column("rules_version", Integer, primary_key=True),
        Column("rules_digest", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("result", Text, nullable=False),
        Column("created_at", Float, nullable=False),
    )
