"""Runs, with their metrics, checkpoints and tags."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, Select, delete, func, insert, select, tuple_, update

from zero.errors import UsageError, ZeroError, suggest
from zero.registry import locks, tables
from zero.registry.database import Database, from_json, to_json
from zero.registry.names import MAX_LENGTH, checked_name, checked_note, name_key
from zero.registry.records import Checkpoint, Run, Status, checkpoint_folder
from zero.storage.folders import numbered
from zero.storage.manifest import Budget, Cost, Manifest, PastRating, RunInfo

HEARTBEAT_SECONDS = 10
_SILENCE_SECONDS = 60  # a running run that is silent for this long has lost its process, even if its lock cannot say so
_EXPLOITABILITY = "$.exploitability"  # its place in a row of metrics
_PAST = tuple[PastRating, ...]
_CHECKPOINTS = select(
    *tables.checkpoints.c["id", "run_id", "cost", "path", "sha256", "imported_ratings", "has_weights"]
)


class NameTaken(UsageError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is already a run or tag called {name!r}. Choose another name.")


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Run]:
        """Oldest first."""
        return self._runs(select(tables.runs).order_by(tables.runs.c.id))

    def named(self, name: str) -> Run | None:
        return next(iter(self._runs(select(tables.runs).where(tables.runs.c.key == name_key(name)))), None)

    def _runs(self, query: Select) -> list[Run]:
        rows, home = self._database.rows(query), self._database.path.parent
        running = (row for row in rows if row.status == "running")
        unlocked = {row.id for row in running if locks.is_held(home / _run(row).folder) is False}
        if unlocked:  # read again, or a run that has just ended would look as if it had died
            rows = self._database.rows(query)
        return [_run(row, row.id in unlocked) for row in rows]

    def free_name(self, stem: str, reserved: Iterable[str] = ()) -> str:
        """The first of `stem-1`, `stem-2`... that no run or tag has."""
        taken = {name_key(name) for name in (*(run.name for run in self.all()), *self.tags(), *reserved)}
        names = (f"{stem[: MAX_LENGTH - 8]}-{number}" for number in itertools.count(1))
        return next(name for name in names if name_key(name) not in taken)

    def create(
        self,
        name: str,
        info: RunInfo,
        status: Status,
        budget: Budget,
        started_from: str | None = None,
        branch: int | None = None,
    ) -> Run:
        self._make_way(name)
        with self._database.write() as connection:
            return _insert_run(connection, name, info, status, budget, started_from, branch)

    def rename(self, run: Run, name: str) -> None:
        """Rename a run in the database only. `renaming` also moves its folder."""
        self._make_way(name, but=run)
        with self._database.write() as connection:
            if name_key(name) != name_key(run.name):
                _check_unused(connection, name)
            connection.execute(update(tables.runs).filter_by(id=run.id).values(name=name, key=name_key(name)))
            own = select(*tables.checkpoints.c["id", "iteration"]).filter_by(run_id=run.id)
            for id_, iteration in connection.execute(own).all():
                path = checkpoint_folder(name, iteration)
                connection.execute(update(tables.checkpoints).filter_by(id=id_).values(path=path))

    def is_in_use(self, name: str) -> bool:
        """Whether a run that was not removed, or a tag, has that name."""
        run = self.named(name)
        return bool(run and run.status != "removed") or name_key(name) in map(name_key, self.tags())

    def check_name_is_free(self, name: str) -> None:
        if self.is_in_use(name):
            raise NameTaken(name)
        self.check_folder_is_free(name)

    def _make_way(self, name: str, but: Run | None = None) -> None:
        """A removed run gives up its name, and keeps its history as `NAME-removed-1`."""
        if (old := self.named(checked_name(name))) and old.status == "removed" and old != but:
            aside = self.free_name(f"{old.name}-removed")
            self._update(old, name=aside, key=name_key(aside))

    def create_imported(self, name: str, manifest: Manifest, ratings: tuple[PastRating, ...]) -> Checkpoint:
        """Register an imported run and its checkpoint in one transaction."""
        with self._database.write() as connection:
            run = _insert_run(connection, name, manifest.run, "imported", Budget(), None)
            path = run.checkpoint_folder(manifest.cost.iteration)
            return _insert_checkpoint(connection, Checkpoint(0, run, manifest.cost, path, manifest.sha256, ratings))

    def check_folder_is_free(self, name: str, but: Path | None = None) -> None:
        """A new run must not write over one that the registry has forgotten. The checkpoint `but` may be there."""
        folder = self._database.path.parent / "runs" / name
        if {*numbered(folder / "checkpoints"), *numbered(folder / "resume")} - {but}:
            raise ZeroError(
                f"{folder} holds a run that the registry does not list. `zero doctor --repair` registers it."
            )

    def discard(self, run: Run) -> None:
        """Forget a run that has saved nothing."""
        with self._database.write() as connection:
            connection.execute(delete(tables.metrics).where(tables.metrics.c.run_id == run.id))
            connection.execute(delete(tables.runs).where(tables.runs.c.id == run.id))

    def begin(self, run: Run, budget: Budget, iteration: int) -> None:
        """Mark a run as going on from `iteration`. Metrics of later work, lost with a killed process, are dropped."""
        self._update(run, status="running", budget=to_json(budget), heartbeat=time.time())
        lost = (tables.metrics.c.run_id == run.id) & (tables.metrics.c.iteration > iteration)
        with self._database.write() as connection:
            connection.execute(delete(tables.metrics).where(lost))

    def beat(self, run: Run) -> None:
        self._update(run, heartbeat=time.time())

    def end(self, run: Run, status: Status, budget: Budget | None = None) -> None:
        self._update(run, status=status, **({"budget": to_json(budget)} if budget else {}))

    def add_metrics(self, run: Run, iteration: int, values: Mapping[str, float | None]) -> None:
        self.put_metrics(run, {iteration: values})

    def put_metrics(self, run: Run, by_iteration: Mapping[int, Mapping[str, float | None]]) -> None:
        if rows := [{"run_id": run.id, "iteration": at, "values": to_json(row)} for at, row in by_iteration.items()]:
            with self._database.write() as connection:
                connection.execute(insert(tables.metrics).prefix_with("OR REPLACE"), rows)

    def metrics(self, run: Run, newest: int | None = None) -> dict[int, dict[str, float]]:
        """A run's metrics by iteration. `newest` limits them to that many of the latest."""
        table = tables.metrics
        query = select(*table.c["iteration", "values"]).filter_by(run_id=run.id).order_by(table.c.iteration.desc())
        return {at: from_json(values) for at, values in reversed(self._database.rows(query.limit(newest)))}

    def set_exploitability(self, checkpoint: Checkpoint, value: float) -> None:
        """It joins the metrics of the checkpoint's iteration."""
        row = update(tables.metrics).filter_by(run_id=checkpoint.run.id, iteration=checkpoint.cost.iteration)
        with self._database.write() as connection:
            connection.execute(
                row.values({"values": func.json_set(tables.metrics.c["values"], _EXPLOITABILITY, value)})
            )

    def exploitabilities(self, run: Run | None = None) -> dict[int, dict[int, float]]:
        """Of the checkpoints whose iteration has that metric, by run id and then by iteration."""
        checkpoints, metrics = tables.checkpoints.c, tables.metrics.c
        value = func.json_extract(metrics["values"], _EXPLOITABILITY)
        its_row = (metrics.run_id == checkpoints.run_id) & (metrics.iteration == checkpoints.iteration)
        query = select(checkpoints.run_id, checkpoints.iteration, value).where(its_row, value.is_not(None))
        found = defaultdict[int, dict[int, float]](dict)
        for run_id, iteration, each in self._database.rows(query.where(metrics.run_id == run.id) if run else query):
            found[run_id][iteration] = each
        return found

    def exploitability(self, checkpoint: Checkpoint) -> float | None:
        return self.exploitabilities(checkpoint.run)[checkpoint.run.id].get(checkpoint.cost.iteration)

    def add_checkpoint(
        self,
        run: Run,
        cost: Cost,
        path: str,
        sha256: str,
        imported_ratings: tuple[PastRating, ...] = (),
        has_weights: bool = True,
    ) -> Checkpoint:
        with self._database.write() as connection:
            return _insert_checkpoint(connection, Checkpoint(0, run, cost, path, sha256, imported_ratings, has_weights))

    def drop_weights(self, checkpoints: Iterable[Checkpoint], keep_tags: bool = False) -> None:
        with self._database.write() as connection:
            for each in checkpoints:
                if not keep_tags:
                    connection.execute(delete(tables.tags).filter_by(checkpoint_id=each.id))
                connection.execute(update(tables.checkpoints).filter_by(id=each.id).values(has_weights=False))

    def regain_weights(self, checkpoint: Checkpoint) -> None:
        path = checkpoint.run.checkpoint_folder(checkpoint.cost.iteration)  # a removed run may have been renamed
        with self._database.write() as connection:
            row = update(tables.checkpoints).filter_by(id=checkpoint.id)
            connection.execute(row.values(has_weights=True, path=path))
            removed = update(tables.runs).filter_by(id=checkpoint.run.id, status="removed")
            connection.execute(removed.values(status="imported"))

    def playable(self, run: Run | None = None) -> list[Checkpoint]:
        """The checkpoints that still have their weights, in the order of `checkpoints`."""
        return [each for each in self.checkpoints(run) if each.has_weights]

    def checkpoints(self, run: Run | None = None) -> list[Checkpoint]:
        """One run's checkpoints by iteration, or those of all runs in the order of registration."""
        table = tables.checkpoints
        if run:
            return self._checkpoints(_CHECKPOINTS.where(table.c.run_id == run.id).order_by(table.c.iteration), run)
        return self._checkpoints(_CHECKPOINTS.order_by(table.c.id))

    def newest_checkpoints(self) -> list[Checkpoint]:
        """Each run's checkpoint with the highest iteration."""
        table = tables.checkpoints
        newest = select(table.c.run_id, func.max(table.c.iteration)).group_by(table.c.run_id)
        return self._checkpoints(_CHECKPOINTS.where(tuple_(table.c.run_id, table.c.iteration).in_(newest)))

    def _checkpoints(self, query: Select, run: Run | None = None) -> list[Checkpoint]:
        rows = self._database.rows(query)  # before the runs, so that the run of each row is there
        runs = {each.id: each for each in ([run] if run else self.all())}
        return [
            Checkpoint(id_, runs[run_id], from_json(cost, Cost), path, sha, from_json(past, _PAST), has_weights)
            for id_, run_id, cost, path, sha, past, has_weights in rows
        ]

    def tags(self) -> dict[str, int]:
        """Checkpoint ids, by tag."""
        query = select(tables.tags.c.name, tables.tags.c.checkpoint_id).order_by(tables.tags.c.key)
        return dict(map(tuple, self._database.rows(query)))

    def tag(self, checkpoint: Checkpoint, name: str) -> None:
        """Make `name` mean this checkpoint, whatever it meant before."""
        name = checked_name(name, "tag")
        with self._database.write() as connection:
            if _has(connection, tables.runs, name):
                raise UsageError(f"There is a run called {name!r}, so a tag cannot have that name. Choose another.")
            row = {"key": name_key(name), "name": name, "checkpoint_id": checkpoint.id}
            connection.execute(insert(tables.tags).prefix_with("OR REPLACE"), row)

    def untag(self, name: str) -> None:
        if name_key(name) not in map(name_key, tags := self.tags()):
            raise UsageError(f"Unknown tag {name!r}. {suggest(name, tags) if tags else 'There are no tags.'}")
        with self._database.write() as connection:
            connection.execute(delete(tables.tags).where(tables.tags.c.key == name_key(name)))

    def set_rules_digest(self, run: Run, digest: str) -> None:
        self._update(run, rules_digest=digest)

    def set_note(self, run: Run, note: str) -> None:
        self._update(run, note=checked_note(note))

    def _update(self, run: Run, **values: Any) -> None:
        with self._database.write() as connection:
            connection.execute(update(tables.runs).where(tables.runs.c.id == run.id).values(**values))


def _insert_run(
    connection: Connection,
    name: str,
    info: RunInfo,
    status: Status,
    budget: Budget,
    started_from: str | None,
    branch: int | None = None,
) -> Run:
    name, now = checked_name(name), time.time()
    _check_unused(connection, name)
    if branch is None:
        copies = tables.runs.c.origin.contains(to_json(info.uid), autoescape=True)
        rows = connection.execute(select(*tables.runs.c["origin", "branch"]).where(copies))
        branch = max((row.branch + 1 for row in rows if from_json(row.origin, RunInfo) == info), default=0)
    values: dict[str, Any] = {"origin": to_json(info), "status": status, "budget": to_json(budget), "note": ""}
    values |= {"name": name, "key": name_key(name), "rules_digest": info.rules_digest, "branch": branch}
    connection.execute(insert(tables.runs).values(**values, started_from=started_from, created_at=now, heartbeat=now))
    return _run(connection.execute(select(tables.runs).where(tables.runs.c.key == name_key(name))).one())


def _insert_checkpoint(connection: Connection, new: Checkpoint) -> Checkpoint:
    """Returns the checkpoint with its new id."""
    values = {"run_id": new.run.id, "iteration": new.cost.iteration, "cost": to_json(new.cost), "path": new.path}
    values |= {"sha256": new.sha256, "imported_ratings": to_json(new.imported_ratings), "has_weights": new.has_weights}
    inserted = connection.execute(insert(tables.checkpoints).values(**values, created_at=time.time()))
    return replace(new, id=inserted.lastrowid)


def _check_unused(connection: Connection, name: str) -> None:
    if _has(connection, tables.runs, name) or _has(connection, tables.tags, name):
        raise NameTaken(name)


def _has(connection: Connection, table: Any, name: str) -> bool:
    return connection.execute(select(table.c.key).where(table.c.key == name_key(name))).first() is not None


def _run(row: Any, unlocked: bool = False) -> Run:
    dead = row.status == "running" and (unlocked or time.time() - row.heartbeat > _SILENCE_SECONDS)
    info, budget = from_json(row.origin, RunInfo), from_json(row.budget, Budget)
    status: Status = "interrupted" if dead else row.status
    return Run(row.id, row.name, info, status, budget, row.started_from, row.note, row.rules_digest, row.branch)
