"""`zero mv`. A run's name is in the database and on its folder, and the two cannot change in one step.

So a journal says what is about to happen. Whoever opens the home after a kill finishes the work.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from zero.errors import ZeroError
from zero.registry import locks
from zero.registry.names import checked_name, name_key
from zero.registry.records import Run
from zero.registry.runs import Runs
from zero.storage.folders import flush, write_file

_JOURNAL = "renaming.json"


class _Journal(msgspec.Struct):
    run_id: int
    old: str
    new: str


def rename(home: Path, runs: Runs, run: Run, name: str) -> Run:
    name, folder = checked_name(name), home / run.folder
    with locks.reorganising(home), locks.hold(folder), locks.deleting_weights(folder):
        if name_key(name) != name_key(run.name):
            runs.check_name_is_free(name)
            _clear_away(folder.with_name(name))
        write_file(home / _JOURNAL, msgspec.json.encode(_Journal(run.id, run.name, name)))
        flush(home)
        try:
            runs.rename(run, name)
        finally:
            _follow_journal(home, runs)
    return msgspec.structs.replace(run, name=name)


def finish_renaming(home: Path, runs: Runs) -> None:
    """Finish a rename that was killed. Errors are left for the command itself, which may be there to repair them."""
    with suppress(ZeroError, OSError, msgspec.DecodeError):
        if (home / _JOURNAL).exists():
            with locks.reorganising(home):
                _follow_journal(home, runs)


def _follow_journal(home: Path, runs: Runs) -> None:
    journal = msgspec.json.decode((home / _JOURNAL).read_bytes(), type=_Journal)
    if (run := runs.named(journal.new)) and (run.id, run.name) == (journal.run_id, journal.new):
        folder = home / run.folder
        with suppress(FileNotFoundError):  # it has moved already
            folder.with_name(journal.old).rename(folder)
        flush(folder.parent)
    (home / _JOURNAL).unlink()


def _clear_away(folder: Path) -> None:
    """Remove a folder that holds only a lock, as a refused command can leave."""
    if folder.exists():
        if any(each.name != locks.LOCK for each in folder.iterdir()):
            raise ZeroError(f"{folder} is in the way. Move it, or choose another name.")
        (folder / locks.LOCK).unlink(missing_ok=True)
        folder.rmdir()
