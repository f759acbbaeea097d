"""The newest result of each study, for the report: a game's balance, and each sweep."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.dialects import sqlite

from zero.registry.database import Database, from_json, to_json
from zero.registry.tables import studies
from zero.storage.manifest import Rules
from zero.storage.studies import Balance, SweepSummary


class StudyRow(NamedTuple):
    """As it is stored, which is also how it goes to another home."""

    kind: Literal["balance", "sweep"]
    game: str
    rules_version: int
    rules_digest: str
    name: str
    result: str
    created_at: float


class Studies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, rules: Rules, result: Balance | SweepSummary) -> None:
        if isinstance(result, Balance):
            self.add([StudyRow("balance", *rules, "", to_json(result), time.time())])
        else:
            self.add([StudyRow("sweep", *rules, result.name, to_json(result), time.time())])

    def add(self, rows: Sequence[StudyRow]) -> None:
        """Each replaces an older result of the same study."""
        insert = sqlite.insert(studies)
        newer = {"result": insert.excluded.result, "created_at": insert.excluded.created_at}
        is_newer = insert.excluded.created_at >= studies.c.created_at
        with self._database.write() as connection:
            for row in rows:
                connection.execute(
                    insert.on_conflict_do_update(studies.primary_key, set_=newer, where=is_newer), row._asdict()
                )

    def rows(self) -> list[StudyRow]:
        """Oldest first."""
        return [StudyRow(*row) for row in self._database.rows(select(studies).order_by(studies.c.created_at))]

    def balances(self) -> dict[Rules, Balance]:
        return {Rules(*row[1:4]): from_json(row.result, Balance) for row in self.rows() if row.kind == "balance"}

    def sweeps(self) -> list[SweepSummary]:
        return [from_json(row.result, SweepSummary) for row in self.rows() if row.kind == "sweep"]
