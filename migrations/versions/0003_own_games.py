"""Where users' games and networks are, and how many seats a pool has."""

from alembic import op
from sqlalchemy import Column, Integer, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("pools", Column("seats", Integer, nullable=False, server_default="2"))
    op.create_table("sources", Column("name", Text, primary_key=True), Column("reference", Text, nullable=False))
