"""The ladder that a pool's ratings were fitted to. Ratings from before have none."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("pools", Column("ladder", Text))
