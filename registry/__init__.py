"""The home folder and its database. Frozen records and paths go in and come out; never arrays, never JAX."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from zero.registry import locks, renaming
from zero.registry.database import Database
from zero.registry.ladders import Ladders
from zero.registry.records import Run
from zero.registry.results import Results
from zero.registry.runs import Runs
from zero.registry.sources import Sources
from zero.registry.studies import Studies


class Registry:
    """Opens `home`, or else ZERO_HOME, or else ~/.zero. Nothing is created until something is written."""

    def __init__(self, home: Path | str | None = None) -> None:
        self.home = Path(home or os.environ.get("ZERO_HOME") or "~/.zero").expanduser().absolute()
        self.database = Database(self.home / "registry.db", self._has_been_used, count_records)
        self.runs = Runs(self.database)
        self.results = Results(self.database)
        self.sources = Sources(self.database)
        self.studies = Studies(self.database)
        self.ladders = Ladders(self.home)
        renaming.finish_renaming(self.home, self.runs)

    def rename(self, run: Run, name: str) -> Run:
        renamed = renaming.rename(self.home, self.runs, run, name)
        self.database.snapshot()
        return renamed

    def using_weights(self, game: str) -> AbstractContextManager[None]:
        """While this context is open, `zero gc` and `zero rm` leave the game's checkpoints alone."""
        folders = (self.home / run.folder for run in self.runs.all() if run.game == game and run.status != "removed")
        return locks.using_weights(list(folders))

    def _has_been_used(self) -> bool:
        return self.database.snapshot_path.exists() or any(self.home.glob("runs/*/*/*/manifest.json"))


def count_records(database: Database) -> dict[str, int]:
    """Count the records by decoding each, since SQLite's checks miss a flipped bit within one. Raises Damaged."""
    runs, results = Runs(database), Results(database)
    return {
        "runs": len(every_run := runs.all()),
        "iterations": sum(len(runs.metrics(run)) for run in every_run),
        "checkpoints": len(runs.checkpoints()),
        "games": sum(len(each.samples) for id_ in results.rating_lists() for each in results.outcomes(id_)),
    }
