"""Where users' games and networks are. Only what was typed for this home is here, never what an export names.

Two projects can each have a `bot.py:Bot`. So the home knows the file that it was last given, and also each run's own.
"""

from pathlib import Path
from typing import NamedTuple

from sqlalchemy import insert, select

from zero.errors import UsageError
from zero.registry.database import Database, from_json
from zero.registry.identities import CHECKPOINT_VERSION
from zero.registry.tables import run_sources, runs, sources
from zero.runtime import fingerprints, usercode
from zero.storage.manifest import RunInfo


class OwnCode(NamedTuple):
    """A run's network, or the player of a tracked run, as it is now."""

    reference: str
    version: int  # of the run's players; an edit to the class since the run began makes them new players


class Sources:
    def __init__(self, database: Database) -> None:
        self._database = database

    def locate(self, name: str, typed: str | None = None, run: RunInfo | None = None) -> str:
        """A reference that may be run, for a game's or a network's name. `typed` is how the user has just spelled it.

        A bare file name means the file in this folder if there is one, else that of the `run`, and else the one that
        this home last used.
        """
        if (code := usercode.split(name)) is None:
            return name
        own = run and self._of_run(run, code.base)
        known = own[0] if own and own[1].exists() else self._reference(code.base)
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

    def own_code(self, run: RunInfo, typed: str | None = None) -> OwnCode:
        """Locate a run's own class. Refuses a class of the same name that belongs to another run."""
        reference = self.locate(run.own_code, typed, run)
        if (code := usercode.split(reference)) is None or fingerprints.matches(run.network_fingerprint, reference):
            return OwnCode(reference, CHECKPOINT_VERSION)
        own, file = self._of_run(run, run.own_code), usercode.find_file(code.place)
        if not (typed or (own and own[1] == file)) and (other := self._owner(run, reference, file)):
            raise UsageError(
                f"{file} is the {run.own_code} of {other}, and not the one that {run.name} began with. To supply that, "
                f"continue {run.name} with it, or import {run.name} again with --network {code.example}."
            )
        return OwnCode(reference, int((fingerprints.of_reference(reference) or "")[:12], 16))

    def knows(self, name: str) -> bool:
        """False only for a user's code that this home has not been given."""
        code = usercode.split(name)
        return code is None or self._reference(code.base) is not None

    def remember(self, *references: str, run: RunInfo | None = None) -> None:
        """Record where the code is, for the home and also for `run`."""
        for code in filter(None, map(usercode.split, references)):
            row = {"name": usercode.name_of(code.base), "reference": code.base}
            own = run and row | {"uid": run.uid, "file": str(usercode.find_file(code.place))}
            with self._database.write() as connection:
                connection.execute(insert(sources).prefix_with("OR REPLACE"), row)
                if own:
                    connection.execute(insert(run_sources).prefix_with("OR REPLACE"), own)

    def _reference(self, name: str) -> str | None:
        rows = self._database.rows(select(sources.c.reference).where(sources.c.name == name))
        return rows[0].reference if rows else None

    def _of_run(self, run: RunInfo, name: str) -> tuple[str, Path] | None:
        rows = self._database.rows(select(*run_sources.c["reference", "file"]).filter_by(uid=run.uid, name=name))
        return (rows[0].reference, Path(rows[0].file)) if rows else None

    def _owner(self, run: RunInfo, reference: str, file: Path) -> str | None:
        """The name of another run that owns `file` and began with different code than `run`."""
        for name, text in self._database.rows(select(*runs.c["name", "origin"])):
            other = from_json(text, RunInfo)
            if other.own_code == run.own_code and other.network_fingerprint != run.network_fingerprint:
                theirs = self._of_run(other, other.own_code)
                if (theirs and theirs[1] == file) or fingerprints.matches(other.network_fingerprint, reference):
                    return name
        return None
