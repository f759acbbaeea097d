"""`zero export` and `zero import`."""

import logging
import shutil
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from zero import usercode
from zero.agents.checkpoints import build_network, save_checkpoint
from zero.agents.weights import Arrays
from zero.arena.entrants import load_weights, located_spec, open_game
from zero.errors import UsageError, ZeroError
from zero.games.catalog import base_name, canonical_name, is_built_in
from zero.manifest import FORMAT as CHECKPOINT_FORMAT
from zero.manifest import Origin, PastRating
from zero.registry import Registry
from zero.registry.names import name_key, nearest_name
from zero.registry.records import Budget, Checkpoint, Run
from zero.registry.selectors import best_first, find_checkpoint, newest_run
from zero.sharing.archive import FORMAT, Contents, read_archive, write_archive
from zero.sharing.card import model_card


class Imported(NamedTuple):
    checkpoint: Checkpoint
    new: bool


def export_agent(registry: Registry, agent: str | None = None, path: Path | None = None) -> tuple[Checkpoint, Path]:
    """Write `agent`, or else the best of the newest run, to `path`: a file, or a folder to put it in."""
    if agent is None:
        checkpoint = best_first(registry, registry.runs.playable(newest_run(registry)))[0]
    else:
        checkpoint = find_checkpoint(registry, agent)
    if path is None or path.is_dir():
        path = (path or Path()) / f"{checkpoint.run.name}-{checkpoint.cost.iteration}.zero"
    manifest, weights = load_weights(registry, checkpoint)
    contents = Contents(FORMAT, manifest, _history(registry, checkpoint))
    write_archive(path, contents, weights, model_card(f"{manifest.run.name}@{manifest.cost.iteration}", contents))
    return checkpoint, path


def import_agent(registry: Registry, path: Path, game: str | None = None, network: str | None = None) -> Imported:
    """Register an exported agent with its cost. Its ratings come along as history; only games here rate it here.

    No code runs because the file names it. `game` and `network` supply a user's own, and the home remembers them.
    """
    contents, weights = read_archive(path)
    manifest, origin = contents.checkpoint, contents.checkpoint.run
    if manifest.format > CHECKPOINT_FORMAT:
        raise ZeroError(f"{path} holds a checkpoint of the newer format {manifest.format}. Upgrade zero.")
    try:
        name, kind = canonical_name(origin.game), usercode.name_of(manifest.network.kind)
    except UsageError as error:
        raise ZeroError(f"{path} is for a game that this zero does not have. {error}") from None
    for stored, spelled in ((origin.game, name), (manifest.network.kind, kind)):
        if stored != spelled:
            raise ZeroError(f"{path} is damaged: it spells a name {stored!r}, not {spelled!r}.")
    for flag, typed, wanted in (("--game", game, name), ("--network", network, kind)):
        if typed and base_name((canonical_name if flag == "--game" else usercode.name_of)(typed)) != base_name(wanted):
            raise UsageError(f"{path} is for {wanted}, so {flag} cannot be {typed}. A file must keep its name.")

    # Without its code, the shapes of the weights are checked when the agent first plays.
    if (game or is_built_in(name)) and (network or not usercode.split(kind)):
        rules = open_game(registry, name, game)
        build_network(rules, manifest, located_spec(registry, manifest, network), weights, path)
        if rules.fingerprint != origin.fingerprint:
            logging.getLogger("zero").warning(f"This {name} differs from the one that the agent was trained on.")
    imported = _register(registry, contents, weights)
    supplied = ((name, game), (kind, network))
    registry.sources.remember(*(registry.sources.locate(each, typed) for each, typed in supplied if typed))
    registry.database.snapshot()
    return imported


def _register(registry: Registry, contents: Contents, weights: Arrays) -> Imported:
    manifest, origin = contents.checkpoint, contents.checkpoint.run
    same_run = [each for each in registry.runs.checkpoints() if each.run.origin == origin]
    same_age = [each for each in same_run if each.cost.iteration == manifest.cost.iteration]
    if known := next((each for each in same_age if each.sha256 == manifest.sha256), None):
        if not known.has_weights:  # they come back to their old games and ratings
            folder = known.run.checkpoint_folder(known.cost.iteration)
            save_checkpoint(registry.home / folder, replace(manifest, cost=known.cost), weights)
            registry.runs.regain_weights(known)
            return Imported(find_checkpoint(registry, known.name), new=True)
        return Imported(known, new=False)
    # Copies of one home can be trained apart, so one run can have two different checkpoints at an iteration.
    full = {each.run.id for each in same_age}
    joined = next((each.run for each in same_run if each.run.status == "imported" and each.run.id not in full), None)
    run = joined or _new_run(registry, origin)
    folder = run.checkpoint_folder(manifest.cost.iteration)
    try:
        save_checkpoint(registry.home / folder, manifest, weights)
        return Imported(
            registry.runs.add_checkpoint(run, manifest.cost, folder, manifest.sha256, contents.ratings), True
        )
    except BaseException:
        if not joined:
            registry.runs.discard(run)
            shutil.rmtree(registry.home / run.folder, ignore_errors=True)
        raise


def _new_run(registry: Registry, origin: Origin) -> Run:
    name = nearest_name(origin.name)
    if registry.runs.named(name) or name_key(name) in map(name_key, registry.runs.tags()):
        name = registry.runs.free_name(f"{name}-imported")
    registry.runs.check_folder_is_free(name)
    return registry.runs.create(name, origin, "imported", Budget())


def _history(registry: Registry, checkpoint: Checkpoint) -> tuple[PastRating, ...]:
    """The run's curve up to a checkpoint. What was measured here replaces what came with an import."""
    costs = {each.id: each.cost for each in registry.runs.checkpoints(checkpoint.run)}
    points = {(past.cost.iteration, past.sims): past for past in checkpoint.imported_ratings}
    for (id_, sims), rating in registry.results.ratings().items():
        if isinstance(id_, int) and id_ in costs and sims is not None:
            past = PastRating(costs[id_], sims, rating.elo, rating.low, rating.high, rating.games)
            points[past.cost.iteration, sims] = past
    return tuple(points[key] for key in sorted(points) if key[0] <= checkpoint.cost.iteration)
