"""`zero export` and `zero import`."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from zero.errors import UsageError, ZeroError, choice
from zero.games.catalog import is_built_in
from zero.networks.network import Network
from zero.players import shipped
from zero.players.budgets import take_budget
from zero.players.build import check_can_play, network_of
from zero.players.exports import agent_of_game, find_export
from zero.players.loading import build_network, load_weights, located_spec
from zero.players.parse import find_checkpoint, is_ranked
from zero.players.rules import open_for, open_game
from zero.players.spec import CheckpointSpec, ExportSpec
from zero.players.stored import check_format, check_stored_name
from zero.recipes.encoded import EncodedGame
from zero.registry import Registry, locks
from zero.registry.game_names import game_name
from zero.registry.names import nearest_name
from zero.registry.ratings import HomeRatings
from zero.registry.records import Checkpoint, Run
from zero.registry.selectors import best_first, default_game, find_run, newest_run, playable_checkpoints
from zero.runtime import usercode
from zero.runtime.devices import use_devices
from zero.runtime.extras import require
from zero.sharing.card import FRONT_MATTER, file_card, folder_card, onnx_card
from zero.sharing.card_file import write_card
from zero.sharing.curve import draw_curve
from zero.sharing.download import is_address, read_address
from zero.sharing.registration import Imported, register
from zero.sharing.run_file import write_run_file
from zero.sharing.rungs import adopt_rungs, rungs_to_carry
from zero.storage.archive import CARD, FORMAT, Contents, read_export, read_rungs, write_archive, write_folder
from zero.storage.folders import check_suffix, write_file
from zero.storage.manifest import PastRating
from zero.storage.weights import Arrays

_SUFFIXES = {"zero": ".zero", "dir": "", "onnx": ".onnx", "html": ".html", "run": ".zero"}  # of each format


class Exported(NamedTuple):
    agent: str  # for a whole run, its newest checkpoint
    game: str
    path: Path
    kind: str
    rungs: int = 0  # networks of its ladder that go with it


def export_agent(
    registry: Registry,
    agent: str | None = None,
    path: Path | None = None,
    kind: str | None = None,
    game: str | None = None,
) -> Exported:
    """Write `agent`, or else the newest run's best checkpoint, to `path`, or into `path` if that is a folder."""
    if path and kind is None:
        check_suffix(path, dict.fromkeys(_SUFFIXES.values()), otherwise=", or give --format")
        kind = next((name for name, suffix in _SUFFIXES.items() if suffix and suffix == path.suffix.lower()), None)
    if (kind := choice("--format", kind or "zero", _SUFFIXES)) == "run":
        return _export_run(registry, agent, path, game)
    if kind == "onnx":
        require("onnx", "ONNX", "onnx", "onnxruntime")
    spec, contents, weights = _read_agent(registry, agent, game)
    run = spec.checkpoint.run.name if isinstance(spec, CheckpointSpec) else nearest_name(contents.run_name)
    iteration = contents.checkpoint.cost.iteration
    if path is None or (path.is_dir() and kind != "dir"):
        path = (path or Path()) / f"{run}-{iteration}{_SUFFIXES[kind]}"
    count, rungs = _rungs(registry, spec, contents) if kind in ("zero", "dir") else (0, b"")
    contents = structs.replace(contents, rungs=count)
    if kind == "zero":
        write_archive(path, contents, weights, file_card(contents), rungs)
    elif kind == "dir":
        earlier = _earlier_card(path)
        write_folder(path, contents, weights, draw_curve(contents), rungs)
        write_card(path / CARD, folder_card(contents), FRONT_MATTER, earlier)
    elif kind == "onnx":
        from zero.sharing.onnx_model import to_onnx

        rules, network = _open(registry, spec, game)
        card = onnx_card(contents, rules)
        write_file(path, to_onnx(rules, network, card))
        write_card(path.with_name(f"{path.name}.md"), card)
    else:
        from zero.playing.levels import ladder_of
        from zero.sharing.standalone.writer import standalone_page

        note = spec.checkpoint.run.note if isinstance(spec, CheckpointSpec) else ""
        seen, network = _open(registry, spec, game)
        ladder = (found := ladder_of(registry, seen.game)) and found.ladder
        write_file(path, standalone_page(seen, network, contents, note, ladder))
    return Exported(f"{run}@{iteration}", spec.game, path, kind, count)


def _rungs(registry: Registry, spec: CheckpointSpec | ExportSpec, contents: Contents) -> tuple[int, bytes]:
    """An export that is written in another format keeps its own."""
    if isinstance(spec, ExportSpec) and (own := read_rungs(spec.file)):
        return contents.rungs, own
    return rungs_to_carry(registry, contents.checkpoint.run, contents.ratings)


def _earlier_card(folder: Path) -> str | None:
    with suppress(ZeroError):
        return FRONT_MATTER + folder_card(read_export(folder)[0])
    return None


def _read_agent(
    registry: Registry, agent: str | None, game: str | None
) -> tuple[CheckpointSpec | ExportSpec, Contents, Arrays]:
    """Find and load the agent to export. A shipped agent, or one in a file, need not be imported first."""
    if agent is None:
        checkpoint = best_first(registry, registry.runs.playable(_newest_run(registry, game)))[0]
    elif isinstance(found := agent_of_game(registry, take_budget(agent.strip())[0], game), Checkpoint):
        checkpoint = found
    elif export := find_export(registry, found or agent.strip(), game):
        return export, *read_export(export.file)
    else:
        checkpoint = find_checkpoint(registry, agent, game)
    manifest, weights = load_weights(registry, checkpoint)
    name = re.sub(r"-imported-\d+\Z", "", checkpoint.run.name)  # that suffix settles a clash in this home alone
    contents = Contents(FORMAT, manifest, _history(registry, checkpoint), None if name == manifest.run.name else name)
    return CheckpointSpec(checkpoint), contents, weights


def _open(registry: Registry, spec: CheckpointSpec | ExportSpec, typed_game: str | None) -> tuple[EncodedGame, Network]:
    use_devices()
    rules = open_for(registry, spec.game, typed_game, [spec])
    check_can_play(rules, replace(spec, sims=0))
    return network_of(registry, rules, spec)


def _export_run(registry: Registry, name: str | None, path: Path | None, game: str | None) -> Exported:
    if name is None or is_ranked(name):
        run = _newest_run(registry, game) if name is None else find_checkpoint(registry, name, game).run
    else:
        run = find_run(registry, name)
    newest = playable_checkpoints(registry, run)[-1]
    if path is None or path.is_dir():
        path = (path or Path()) / f"{run.name}-run{_SUFFIXES['run']}"
    count, rungs = rungs_to_carry(registry, run.info, _history(registry, newest))
    write_run_file(registry, run, path, rungs)
    return Exported(newest.name, run.game, path, "run", count)


def _newest_run(registry: Registry, game: str | None) -> Run:
    name = game_name(registry, game) if game else default_game(registry, prefer_own=True)
    return newest_run(registry, prefer_own=True, game=name)


def import_agent(
    registry: Registry,
    source: Path | str,
    game: str | None = None,
    network: str | None = None,
    run_name: str | None = None,
) -> Imported:
    """Register an exported agent with its cost. Its ratings come along as history; only games here rate it here.

    `source` is a file, a folder, an https address, or the name of an agent that comes with zero. No code runs because
    an export names it. `game` and `network` supply a user's own, and the home remembers them.
    """
    if is_address(source := str(source)):
        contents, weights, rungs = read_address(source)
    else:
        path = Path(source) if Path(source).exists() else shipped.file_of(source) or Path(source)
        (contents, weights), rungs = read_export(path), read_rungs(path)
    manifest, info = contents.checkpoint, contents.checkpoint.run
    check_format(source, manifest)
    name, kind = info.game, manifest.recipe.network.kind
    check_stored_name(source, "--game", name, game)
    check_stored_name(source, "--network", kind, network)

    # Only code that was typed, or is zero's own, may run.
    # Without it, the shapes of the weights are checked when the agent first plays.
    if (game or is_built_in(name)) and (network or not usercode.split(kind)) and not info.player:
        rules = open_game(registry, name, game, info)
        build_network(rules, manifest, located_spec(registry, manifest, network), weights, source)
        seeded = (each.partition("-")[0] for each in (info.rules_digest, rules.rules_digest))
        if info.rules_digest and len({*seeded}) > 1:
            raise UsageError(
                f"{source} was trained under other rules than this {name} has. Supply the file that it had."
            )
    imported = register(registry, contents, weights, run_name)
    supplied = ((name, game), (kind, network))
    registry.sources.remember(*(registry.sources.locate(each, typed) for each, typed in supplied if typed), run=info)
    with locks.reorganising(registry.home):
        adopt_rungs(registry, rungs, name, source)
    registry.database.snapshot()
    return imported


def _history(registry: Registry, checkpoint: Checkpoint) -> tuple[PastRating, ...]:
    """The run's curve up to a checkpoint. What was measured here replaces what came with an import."""
    ratings = HomeRatings(registry).of(checkpoint.run)
    points = {(past.cost.iteration, past.sims): past for past in checkpoint.imported_ratings}
    for each in registry.runs.checkpoints(checkpoint.run):
        for sims in ratings.budgets(each):
            own = ratings.of(each, sims)
            past = PastRating(each.cost, sims, own.value, own.low, own.high, own.games, ratings.title)
            points[each.cost.iteration, sims] = past
    return tuple(points[key] for key in sorted(points) if key[0] <= checkpoint.cost.iteration)
