"""Alembic revisions of the registry. They are append-only, and import no live code."""
