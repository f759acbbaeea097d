"""A checkpoint outlives its weights."""

from alembic import op
from sqlalchemy import Boolean, Column

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("checkpoints", Column("has_weights", Boolean, nullable=False, server_default="1"))
