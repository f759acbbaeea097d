"""Where users' games and networks are. Only what was typed for this home is here, never what an export names."""

from pathlib import Path

from sqlalchemy import insert, select

from zero.errors import UsageError
from zero.registry.database import Database
from zero.registry.tables import sources
from zero.runtime import usercode


class Sources:
    def __init__(self, database: Database) -> None:
        self._database = database

    def locate(self, name: str, typed: str | None = None) -> str:
        """A reference that may be run, for a game's or a network's name. `typed` is how the user has just spelled it.

        A bare file name means the file in this folder if there is one, and else the one that this home last used.
        """
        if (code := usercode.split(name)) is None:
            return name
        known = self._reference(code.base)
        if typed and (given := usercode.split(typed)):
            if not code.is_file:
                return name
            path = Path(given.place).expanduser()
            if not known or given.place != code.place or path.exists():
                return str(code._replace(place=str(path.absolute())))
        if not known:
            raise UsageError(
                f"This home has not been given {code.base}, and zero runs no code that only an export names. "
                f"To supply it, name it as {code.example}, or import the file again with that after --game or "
                "--network."
            )
        return known + code.options

    def knows(self, name: str) -> bool:
        """False only for a user's code that this home has not been given."""
        code = usercode.split(name)
        return code is None or self._reference(code.base) is not None

    def remember(self, *references: str) -> None:
        for code in filter(None, map(usercode.split, references)):
            with self._database.write() as connection:
                row = {"name": usercode.name_of(code.base), "reference": code.base}
                connection.execute(insert(sources).prefix_with("OR REPLACE"), row)

    def _reference(self, name: str) -> str | None:
        rows = self._database.rows(select(sources.c.reference).where(sources.c.name == name))
        return rows[0].reference if rows else None
