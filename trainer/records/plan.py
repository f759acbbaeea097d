"""`--records`: what a run that learns from recorded games needs."""

import dataclasses
import itertools

from msgspec.structs import replace

from zero.errors import UsageError
from zero.games.batch import GameBatch, take
from zero.games.positions import Position, illegal_move
from zero.registry import Registry
from zero.registry.records import Run
from zero.storage.manifest import Records
from zero.storage.resume import newest_state
from zero.trainer.plan import Plan
from zero.trainer.plan.lineage import check_no_conflict
from zero.trainer.plan.request import Request
from zero.trainer.records.collection import Collection, GameStream, Reading
from zero.trainer.records.runner import STATE_FILE

DEFAULT_SHARE = 0.5
_CHECKED_GAMES = 32


def with_records(registry: Registry, request: Request, plan: Plan) -> Plan:
    """The plan with a collection, unless its run has no records or has gone on to self-play."""
    run, stored = plan.existing, plan.info.records
    if not (request.records or stored):
        if request.records_share is not None:
            raise UsageError("--records-share is the part of the budget for recorded games. Add --records.")
        return plan
    if plan.info.algorithm != "alphazero":
        raise UsageError(
            f"Only alphazero learns from --records, and this run's learner is {plan.info.algorithm}. If alphazero can "
            f"play {plan.game.name}, train with it first, and then give that run to --from."
        )
    advice = "Keep that, or start a new run with another --name."
    if run and stored is None:
        raise UsageError(f"{run.name} began without records. {advice}")
    if run and stored:
        check_no_conflict(
            run.name, {"--records-share": stored.share}, {"--records-share": request.records_share}, advice
        )
        if not _needs_records(registry, run, stored, plan):
            return plan
        if not request.records:
            raise UsageError(f"{run.name} is still learning from its records. Name the same files with --records.")
    collection = Collection(request.records)
    if stored and stored.digest != collection.digest:
        raise UsageError(f"{plan.name} began with records of other names or sizes. {advice}")
    _check_first_games(plan, collection)
    records = stored or Records(collection.digest, request.records_share or DEFAULT_SHARE)
    return dataclasses.replace(plan, info=replace(plan.info, records=records), collection=collection)


def _needs_records(registry: Registry, run: Run, records: Records, plan: Plan) -> bool:
    checkpoints = registry.runs.checkpoints(run)
    if checkpoints and plan.budget.is_spent(checkpoints[-1].cost):
        return False
    if resume := newest_state(registry.home / run.resume_folder):
        return (resume.folder / STATE_FILE).exists()
    return records.share == 1 or not checkpoints


def _check_first_games(plan: Plan, collection: Collection) -> None:
    """Many formats do not say which game they hold, but most games of another break this one's rules."""
    stream = GameStream(game := plan.game, collection, plan.info.seed, Reading())
    if not (first := list(itertools.islice(stream.rest_of_pass(), _CHECKED_GAMES))):
        raise stream.no_games()
    batch = GameBatch(game, len(first), [each.seed for each in first])
    batch.replay([each.moves for each in first])
    broken = [row for row, each in enumerate(first) if batch.moves[row] != each.moves and not batch.states.done[row]]
    if 2 * len(broken) > len(first):
        row = broken[0]
        position = Position(first[row].where, first[row].moves)
        example = illegal_move(game, position, len(batch.moves[row]), take(batch.states, row))
        raise UsageError(
            f"{len(broken)} of the first {len(first)} recorded games break the rules of {game.name}.\n{example}"
        )
