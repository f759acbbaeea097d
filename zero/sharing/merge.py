"""`zero import`, for whole runs: another home folder, or a file from `zero export --format run`.

An import removes nothing, and it joins two runs only when one provably continues the other. Otherwise both are kept.
"""

import logging
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from msgspec import Struct

from zero.errors import UsageError, ZeroError, suggest
from zero.games.catalog import base_name, canonical_name
from zero.registry import Registry, locks
from zero.registry.database import Database
from zero.registry.ladders import Ladders
from zero.registry.names import checked_name, name_key, nearest_name
from zero.registry.records import Checkpoint, Run
from zero.registry.runs import NameTaken
from zero.runtime import usercode
from zero.sharing.bundle import Bundle, RunRecord, gather
from zero.sharing.download import is_address
from zero.sharing.merge_games import merge_games
from zero.sharing.merge_runs import merge_run
from zero.sharing.relatives import Placement, find_place, known_checkpoints, team_key
from zero.sharing.run_file import Files, HomeFiles, RunFile
from zero.sharing.rungs import adopt_ladder, adopt_rungs
from zero.storage.archive import RUN_INDEX
from zero.storage.manifest import MANIFEST
from zero.storage.zips import has_member

Names = Mapping[str, str] | str | None  # new names by old ones, or one for the only run that needs it

_DATABASE = "registry.db"
_log = logging.getLogger("zero")


class MergedRun(Struct, frozen=True):
    """Fields may be added, never renamed."""

    run: str
    old_name: str  # in the other home
    game: str
    new: bool  # this home did not have the run
    checkpoints: int  # how many are new here, or have their weights back


class Merged(Struct, frozen=True):
    """What `zero import` has added from another home, or from a run's file. Fields may be added, never renamed."""

    runs: list[MergedRun]
    games: int  # rated games that are new here
    new: bool  # whether any run, checkpoint or game is


def holds_runs(source: str) -> bool:
    """Whether `source` is a home or a run file. An exported folder is neither, whatever other files it holds."""
    if is_address(source) or ((path := Path(source).expanduser()) / MANIFEST).exists():
        return False
    return (path / _DATABASE).exists() or (path / "runs").is_dir() or has_member(path, RUN_INDEX)


def import_runs(
    registry: Registry, source: Path, names: Names = None, game: str | None = None, network: str | None = None
) -> Merged:
    """Merge in `source`, which is only read. No code that it names runs: `game` and `network` supply a user's own."""
    with _opened(registry, source) as (bundle, files):
        supplied = _supplied(registry, bundle, source, game, network)
        registry.database.prepare_to_write()
        with locks.reorganising(registry.home):
            teams = _by_team(bundle.runs)
            chosen = _chosen_names(registry, bundle.runs, _runs_here(registry, teams, files), names)
            registry.sources.remember(*supplied)
            if isinstance(files, HomeFiles):
                _adopt_ladders(registry, files, bundle)
                if rows := [row for row in bundle.studies if row not in registry.studies.rows()]:
                    registry.studies.add(rows)
            else:
                adopt_rungs(registry, files.rungs, bundle.runs[0].info.game, source)
            merged, checkpoints = [], dict[int, Checkpoint]()
            for records in teams:
                place = find_place(registry, records, files)
                for record in records:
                    run = place.runs.get(record.info.uid) or _create(registry, record, place, chosen, bundle)
                    merged.append(_merge(registry, run, record, files, place))
                    checkpoints |= known_checkpoints(registry, record, run)
                    own = (base_name(run.game), run.info.own_code)
                    registry.sources.remember(
                        *(each for each in supplied if base_name(usercode.name_of(each)) in own), run=run.info
                    )
            games = sum(merge_games(registry, each, checkpoints) for each in bundle.rating_lists)
    registry.database.snapshot()
    return Merged(merged, games, bool(games) or any(each.new or each.checkpoints for each in merged))


@contextmanager
def _opened(registry: Registry, source: Path) -> Iterator[tuple[Bundle, Files]]:
    """A home's database is read from a copy, since opening one of an earlier release would upgrade it."""
    if not (source := source.expanduser().absolute()).is_dir():
        file = RunFile(source)
        yield file.bundle, file
        return
    if source.resolve() == registry.home.resolve():
        raise UsageError(f"{source} is this home itself. Name the home to import into with --home.")
    if not (source / _DATABASE).is_file():
        raise UsageError(f"{source} has no {_DATABASE}. If it is a home: zero doctor --repair --home {source}")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            Database(source / _DATABASE).copy_to(Path(scratch, _DATABASE))
            bundle = gather(Registry(scratch))
        except ZeroError as error:
            text = str(error).replace(scratch, str(source)).replace("--repair`", f"--repair --home {source}`")
            raise ZeroError(text) from error
    yield bundle, HomeFiles(source)


def _supplied(registry: Registry, bundle: Bundle, source: Path, game: str | None, network: str | None) -> list[str]:
    infos = [each.info for each in bundle.runs]
    if game and base_name(canonical_name(game)) not in {base_name(each.game) for each in infos}:
        raise UsageError(f"No run in {source} plays {game}. A game's file must keep its name.")
    if network and usercode.name_of(network) not in {each.own_code for each in infos}:
        raise UsageError(f"No run in {source} uses {network}. Its file must keep its name.")
    typed = [(canonical_name(game), game)] if game else []
    typed += [(usercode.name_of(network), network)] if network else []
    return [registry.sources.locate(*each) for each in typed]


def _by_team(records: Sequence[RunRecord]) -> list[list[RunRecord]]:
    """A team's runs have one resume state, so they are placed together. Removed runs get their names last."""
    teams: dict[tuple, list[RunRecord]] = {}
    for record in records:
        teams.setdefault((team_key(record.info), record.branch), []).append(record)
    return sorted(teams.values(), key=lambda team: all(each.status == "removed" for each in team))


def _runs_here(registry: Registry, teams: Sequence[Sequence[RunRecord]], files: Files) -> dict[str, Run]:
    """The arriving runs that this home already has, by their names in the other home."""
    here: dict[str, Run] = {}
    for records in teams:
        runs = find_place(registry, records, files).runs
        here |= {each.name: runs[each.info.uid] for each in records if each.info.uid in runs}
    return here


def _chosen_names(
    registry: Registry, records: Sequence[RunRecord], here: Mapping[str, Run], names: Names
) -> dict[str, str]:
    """The names for new runs, by their old names. The user's choices are checked before anything is written."""
    new = [each.name for each in records if each.name not in here]
    if isinstance(names, str) and (named := registry.runs.named(names)):
        is_done = any(run.id == named.id for run in here.values())
        names = None if is_done else names  # the same command has run before
    if isinstance(names, str):
        clashes = new if len(new) == 1 else [name for name in new if registry.runs.is_in_use(name)]
        if len(clashes) > 1 or (new and not clashes):
            raise UsageError(f"Say which run is to be called {names}, as in --name {(clashes or new)[0]}={names}")
        names = dict.fromkeys(clashes, names)
    by_key, chosen = {name_key(each.name): each.name for each in records}, dict[str, str]()
    for old, name in (names or {}).items():
        if name_key(old) not in by_key:
            raise UsageError(f"There is no run {old!r} to import. {suggest(old, by_key.values())}")
        if (old := by_key[name_key(old)]) in new:
            if registry.runs.is_in_use(name := checked_name(name)) or name_key(name) in map(name_key, chosen.values()):
                raise NameTaken(name)
            chosen[old] = name
    # The other runs keep their names where those are free.
    wanted = {name_key(name) for name in chosen.values()}
    kept = [name for name in new if name not in chosen and name_key(name) not in wanted]
    return chosen | {name: name for name in kept if name == nearest_name(name) and not registry.runs.is_in_use(name)}


def _merge(registry: Registry, run: Run, record: RunRecord, files: Files, place: Placement) -> MergedRun:
    is_new, added = record.info.uid not in place.runs, 0
    try:
        with nullcontext() if record.status == "removed" else locks.hold(registry.home / run.folder):
            added = merge_run(registry, run, record, files, place.is_ahead or is_new)
    except locks.Busy:
        _log.warning(f"{run.name} is training here, so nothing was added to it.")
    return MergedRun(run.name, record.name, run.game, is_new, added)


def _create(registry: Registry, record: RunRecord, place: Placement, chosen: Mapping[str, str], bundle: Bundle) -> Run:
    """Create the local run. Its status is `imported` until the merge is complete."""
    stem, reserved = f"{nearest_name(record.name)}-imported", [each.name for each in bundle.runs]
    name = chosen.get(record.name) or registry.runs.free_name(stem, reserved)
    registry.runs.check_folder_is_free(name)
    return registry.runs.create(name, record.info, "imported", record.budget, record.started_from, place.branch)


def _adopt_ladders(registry: Registry, source: HomeFiles, bundle: Bundle) -> None:
    for game, digest in dict.fromkeys((each.info.game, each.rules_digest) for each in bundle.runs):
        if (theirs := Ladders(source.folder).find(game, digest)) and not theirs.is_shipped:
            met = {each.version for record in bundle.rating_lists for each in record.players.values() if each.is_rung}
            adopt_ladder(registry, theirs.path, theirs.path, met)
