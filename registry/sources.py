"""Where users' games and networks are. Only what was typed for this home is here, never what an export names."""

from pathlib import Path

from sqlalchemy import insert, select

from zero import usercode
from zero.errors import UsageError
from zero.registry.database import Database
from zero.registry.tables import sources


class Sources:
    def __init__(self, database: Database) -> None:
        self._database = database

    def locate(self, name: str, typed: str | None = None) -> str:
        """A reference that may be run, for a game's or a network's name. `typed` is how the user has just spelled it.

        A bare file name means the file in this folder if there is one, and else the one that this home last used.
        """
        if (parts := usercode.split(name)) is None:
            return name
        file, attribute, options = parts
        known = self._reference(f"{file}:{attribute}")
        if typed and (given := usercode.split(typed)):
            if not file.endswith(".py"):
                return name
            path = Path(given[0]).expanduser()
            if not known or given[0] != file or path.exists():
                return f"{path.absolute()}:{attribute}{options}"
        if not known:
            example = f"{'path/to/' * file.endswith('.py')}{file}:{attribute}"
            raise UsageError(
                f"This home has not been given {file}:{attribute}, and zero runs no code that only an export names. "
                f"To supply it, name it as {example}, or import the agent again with that after --game or --network."
            )
        return known + options

    def knows(self, name: str) -> bool:
        """False only for a user's class that this home has not been given."""
        parts = usercode.split(name)
        return parts is None or self._reference(f"{parts[0]}:{parts[1]}") is not None

    def _reference(self, name: str) -> str | None:
        rows = self._database.rows(select(sources.c.reference).where(sources.c.name == name))
        return rows[0].reference if rows else None

    def remember(self, *references: str) -> None:
        for parts in filter(None, map(usercode.split, references)):
            reference = f"{parts[0]}:{parts[1]}"
            with self._database.write() as connection:
                row = {"name": usercode.name_of(reference), "reference": reference}
                connection.execute(insert(sources).prefix_with("OR REPLACE"), row)
