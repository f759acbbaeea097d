"""Whole runs on their way from one home to another: their records and their rated games. Weights travel beside them."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from zero.registry import Registry
from zero.registry.identities import PlayerIdentity
from zero.registry.ratings import HomeRatings
from zero.registry.records import Checkpoint, PlayedGame, RatingListKey, Run, Status
from zero.registry.studies import StudyRow
from zero.storage.manifest import Budget, Cost, Count, Label, PastRating, RunInfo

FORMAT = 3


class CheckpointRecord(Struct, frozen=True):
    id: int  # in the source home; players refer to the checkpoint by this id
    cost: Cost
    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
    imported_ratings: tuple[PastRating, ...]
    has_weights: bool
    tags: tuple[Label, ...]


class RunRecord(Struct, frozen=True, rename={"info": "origin"}):
    name: Label
    info: RunInfo
    status: Status
    budget: Budget
    started_from: Label | None
    note: str
    checkpoints: list[CheckpointRecord]  # by iteration
    metrics: dict[Count, dict[Label, int | float | None]]  # by iteration
    rules_digest: Label = ""
    branch: Count = 0


class RatingListRecord(Struct, frozen=True):
    key: RatingListKey
    has_ladder: bool
    players: dict[int, PlayerIdentity]
    games: list[tuple[PlayedGame, float]]  # each with the time at which it was played
    complete: list[tuple[int, int]] = []  # pairings that have played every opening


class Bundle(Struct, frozen=True):
    format: int
    runs: list[RunRecord]
    rating_lists: list[RatingListRecord]
    studies: list[StudyRow] = []  # of a whole home


def gather(registry: Registry, runs: Sequence[Run] | None = None) -> Bundle:
    """Bundle the whole home, or only `runs` with their games against each other and against players with no run."""
    home = HomeRatings(registry)
    records = [_run_record(registry, run, home) for run in (registry.runs.all() if runs is None else runs)]
    own, lists = {each.id for record in records for each in record.checkpoints}, []
    for list_id, key in registry.results.rating_lists().items():
        players = registry.results.players_of(list_id)
        players = {id_: each for id_, each in players.items() if each.checkpoint_id in (None, *own)}
        wanted = {id_ for id_, each in players.items() if runs is None or each.checkpoint_id}
        games = [
            (game, at)
            for game, at in (registry.results.dated_games(list_id) if wanted else ())
            if players.keys() >= {*game.players} and not wanted.isdisjoint(game.players)
        ]
        if games:
            played = {id_ for game, _ in games for id_ in game.players}
            players = {id_: each for id_, each in players.items() if id_ in played}
            complete = sorted(each for each in registry.results.complete_pairings(list_id) if played >= {*each})
            lists.append(RatingListRecord(key, list_id in registry.results.ladders(), players, games, complete))
    return Bundle(FORMAT, records, lists, registry.studies.rows() if runs is None else [])


def _run_record(registry: Registry, run: Run, home: HomeRatings) -> RunRecord:
    def record(each: Checkpoint) -> CheckpointRecord:
        tags = home.of(run).tags.get(each.id, ())
        return CheckpointRecord(each.id, each.cost, each.sha256, each.imported_ratings, each.has_weights, tags)

    checkpoints = [record(each) for each in registry.runs.checkpoints(run)]
    status: Status = "interrupted" if run.status == "running" else run.status  # nothing trains the copy
    metrics: dict = registry.runs.metrics(run)
    facts = (run.name, run.info, status, run.budget, run.started_from, run.note)
    return RunRecord(*facts, checkpoints, metrics, run.rules_digest, run.branch)
