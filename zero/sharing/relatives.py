"""Finding the run in this home that another home's run continues, or is continued by."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from zero.registry import Registry
from zero.registry.records import Checkpoint, Run
from zero.sharing.bundle import CheckpointRecord, RunRecord
from zero.sharing.history import RunHistory
from zero.sharing.run_file import Files
from zero.storage.folders import numbered
from zero.storage.manifest import RunInfo
from zero.storage.resume import whole_state


class Placement(NamedTuple):
    """Where a run goes in this home, or all the runs of a team."""

    branch: int
    runs: dict[str, Run]  # the runs that are here already, by uid
    is_ahead: bool  # the arriving run is new here, or has progress that this home lacks


def team_key(info: RunInfo) -> str:
    return info.team.uid if info.team else info.uid


def find_place(registry: Registry, records: Sequence[RunRecord], files: Files) -> Placement:
    """Find the local branch for the `records` of one run or one team."""
    states = [state for each in records for state in files.resume_states(each)]
    theirs = history_of([(each.info, each.checkpoints) for each in records], states)
    branches = _branches(registry, records)
    histories = {branch: own_history(registry, runs) for branch, runs in branches.items()}
    places = []
    for branch, own in histories.items():
        # A copy that was set apart earlier has only the checkpoints that were new here.
        elsewhere = {key for other, each in histories.items() if other != branch for key in each.checkpoints}
        is_here = own.contains(theirs.without(elsewhere - {*own.checkpoints}))
        if is_here or theirs.contains(own):
            place = Placement(branch, {run.info.uid: run for run in branches[branch]}, not is_here)
            places.append(((is_here, own.head.seconds if own.head else 0), place))
    return max(places, key=lambda each: each[0])[1] if places else Placement(max(branches, default=-1) + 1, {}, True)


def own_history(registry: Registry, runs: Sequence[Run]) -> RunHistory:
    states = [state for run in runs for state in numbered(registry.home / run.resume_folder)]
    return history_of([(run.info, registry.runs.checkpoints(run)) for run in runs], states)


def history_of(
    members: Sequence[tuple[RunInfo, Sequence[Checkpoint] | Sequence[CheckpointRecord]]], states: Sequence[Path] = ()
) -> RunHistory:
    checkpoints, earlier, team = {}, [], members[0][0].team
    for info, own in members:
        for each in own:
            checkpoints[info.team.member if info.team else 0, each.cost.iteration, each.sha256] = each.cost
            earlier += [past.cost for past in each.imported_ratings]
    state = whole_state(states)
    saved = state and state.manifest.cost
    return RunHistory(checkpoints, team.share_of(saved) if team and saved else saved, (*earlier,))


def known_checkpoints(registry: Registry, record: RunRecord, run: Run) -> dict[int, Checkpoint]:
    """The record's checkpoints that this home has, by source id. The `run`'s own take precedence over a copy's."""
    copies = sorted((each for each in registry.runs.all() if each.info == record.info), key=lambda r: r.id == run.id)
    here = {(each.cost.iteration, each.sha256): each for copy in copies for each in registry.runs.checkpoints(copy)}
    found = {each.id: here.get((each.cost.iteration, each.sha256)) for each in record.checkpoints}
    return {id_: each for id_, each in found.items() if each}


def _branches(registry: Registry, records: Sequence[RunRecord]) -> dict[int, list[Run]]:
    """This home's copies of the run or team, by branch. A run with the same uid but other info is no copy."""
    infos, branches = {each.info.uid: each.info for each in records}, dict[int, list[Run]]()
    for run in registry.runs.all():
        if team_key(run.info) == team_key(records[0].info) and infos.get(run.info.uid, run.info) == run.info:
            branches.setdefault(run.branch, []).append(run)
    return branches
