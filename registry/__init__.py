"""The home folder and its database. Frozen records and paths go in and come out; never arrays, never JAX."""

import os
from pathlib import Path

from zero.registry.database import Database
from zero.registry.results import Results
from zero.registry.runs import Runs


class Registry:
    """Opens `home`, or else ZERO_HOME, or else ~/.zero. Nothing is created until something is written."""

    def __init__(self, home: Path | str | None = None) -> None:
        self.home = Path(home or os.environ.get("ZERO_HOME") or "~/.zero").expanduser().absolute()
        database = Database(self.home / "registry.db")
        self.runs = Runs(database)
        self.results = Results(database)
