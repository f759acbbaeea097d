"""`zero import`, for a ladder's file."""

from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from zero.arena.ladders.conditions import mismatch
from zero.errors import UsageError, ZeroError
from zero.games.catalog import is_built_in
from zero.players.loading import build_network
from zero.players.rules import open_game
from zero.players.stored import check_stored_name
from zero.registry import Registry, locks
from zero.registry.ladders import LadderFile
from zero.runtime import usercode
from zero.sharing.download import downloaded, is_address
from zero.storage.archive import read_network, read_networks, write_ladder
from zero.storage.folders import write_file
from zero.storage.ladder import INDEX, MAX_RUNGS, MIN_GAP, SUFFIX, Ladder, read_ladder
from zero.storage.zips import has_member


class ImportedLadder(NamedTuple):
    ladder: Ladder  # the game's ladder after the import
    new: bool


def is_ladder(source: str) -> bool:
    """Whether `source` is a ladder. A file is known by its content too, and an address only by its suffix."""
    return source.partition("?")[0].lower().endswith(SUFFIX) or has_member(Path(source), INDEX)


def import_ladder(
    registry: Registry, source: Path | str, game: str | None = None, network: str | None = None
) -> ImportedLadder:
    """Install a ladder for its game, unless a later version is installed. No code runs because the file names it."""
    with downloaded(source) if is_address(source := str(source)) else nullcontext(Path(source)) as path:
        if not path.is_file():
            raise UsageError(f"There is no file {path}. Give one that `zero ladder GAME -o FILE` wrote.")
        with locks.reorganising(registry.home):
            return install_ladder(registry, path, source, game, network)


def install_ladder(
    registry: Registry, path: Path, source: str, game: str | None = None, network: str | None = None
) -> ImportedLadder:
    """The caller holds the home's lock."""
    ladder = read_ladder(path, source)
    kinds = _check_playable(registry, ladder, path, source, game)
    supplied = [
        (ladder.game, game),
        *((kind, network) for kind in kinds if network and kind == usercode.name_of(network)),
    ]
    for kind in kinds - {name for name, _ in supplied}:
        registry.sources.locate(kind)  # refuses a network that this home has not been given
    now = registry.ladders.find(ladder.game, ladder.conditions.rules_digest)
    if ladder.self_built and now and now.ladder.name == ladder.name:
        return _raised(now, ladder, path)
    for known, _ in registry.ladders.known(ladder.game):
        is_namesake = known.name == ladder.name and not (known.self_built or ladder.self_built)
        if is_namesake and any(a != b for a, b in zip(known.rungs, ladder.rungs, strict=False)):
            raise ZeroError(f"{source} has other rungs than {known.title}, so it needs another name than that.")
    if now and (now.ladder == ladder or (now.ladder.name == ladder.name and now.ladder.version > ladder.version)):
        return ImportedLadder(now.ladder, new=False)
    write_file(registry.ladders.next_path(ladder.game), path.read_bytes())
    registry.sources.remember(*(registry.sources.locate(name, typed) for name, typed in supplied if typed))
    return ImportedLadder(ladder, new=True)


def _raised(own: LadderFile, other: Ladder, path: Path) -> ImportedLadder:
    """Two homes can add different rungs to one self-built ladder. This home keeps its own, and takes any above them."""
    digests, top = {rung.digest for rung in own.ladder.rungs}, own.ladder.rungs[-1].elo
    higher = [rung for rung in other.rungs if rung.elo >= top + MIN_GAP and rung.digest not in digests]
    if not (higher and own.ladder.self_built):
        return ImportedLadder(own.ladder, new=False)
    ladder = replace(own.ladder, rungs=(*own.ladder.rungs, *higher)[:MAX_RUNGS])
    networks = read_networks(path, other) | read_networks(own.path, own.ladder)
    write_ladder(own.path, ladder, (networks[sha256] for sha256 in ladder.networks))
    return ImportedLadder(ladder, new=True)


def _check_playable(registry: Registry, ladder: Ladder, path: Path, source: str, typed: str | None) -> set[str]:
    """Check a ladder, running only zero's code and code that the user named. Returns its kinds of network."""
    check_stored_name(source, "--game", name := ladder.game, typed)
    game = open_game(registry, name, typed) if typed or is_built_in(name) else None
    if game and (problem := mismatch(ladder, game)):
        raise ZeroError(problem)
    kinds = set()
    for sha256 in ladder.networks:
        manifest, weights = read_network(path, sha256, source)
        kinds.add((spec := manifest.recipe.network).kind)
        if game and not usercode.split(spec.kind):
            build_network(game, manifest, spec, weights, source)
    return kinds
