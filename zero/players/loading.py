"""From the registry's records to networks."""

from pathlib import Path

from msgspec.structs import replace

from zero.errors import Damaged, UsageError, ZeroError
from zero.games.game import Game
from zero.games.seeded_play import sees_alike
from zero.networks.counting import weight_shapes
from zero.networks.network import Network
from zero.players.spec import ExportSpec, RungSpec
from zero.recipes.encoded import by_recipe
from zero.registry import Registry
from zero.registry.records import Checkpoint
from zero.registry.selectors import with_weights
from zero.runtime import fingerprints, usercode
from zero.storage.archive import read_export, read_network
from zero.storage.checkpoints import load_checkpoint
from zero.storage.manifest import Manifest, NetworkSpec
from zero.storage.weights import Arrays, from_arrays

_MEND = "Import an export of it, or put a good copy back. Otherwise, `zero doctor --repair` writes it off."


def load_network(
    registry: Registry, game: Game, checkpoint: Checkpoint, typed: str | None = None
) -> tuple[Manifest, Network]:
    if player := checkpoint.run.info.player:
        raise UsageError(f"{checkpoint.name} is a file for {player}, and this needs a network that zero has trained.")
    manifest, weights = load_weights(registry, checkpoint)
    spec = located_spec(registry, manifest, typed)
    return manifest, build_network(game, manifest, spec, weights, registry.home / checkpoint.path)


def load_rung(registry: Registry, game: Game, spec: RungSpec) -> tuple[Manifest, Network]:
    assert spec.rung.network
    manifest, weights = read_network(spec.file, spec.rung.network)
    located = located_spec(registry, manifest)
    if not fingerprints.matches(manifest.run.network_fingerprint, located.kind):
        raise ZeroError(
            f"{located.kind} is not as it was when {spec.name} was rated. Put it back, or build a ladder with --new."
        )
    return manifest, build_network(game, manifest, located, weights, f"{spec.name} of {spec.file}")


def load_export(registry: Registry, game: Game, spec: ExportSpec) -> tuple[Manifest, Network]:
    contents, weights = read_export(spec.file)
    manifest = contents.checkpoint
    return manifest, build_network(game, manifest, located_spec(registry, manifest), weights, spec.label)


def located_spec(registry: Registry, manifest: Manifest, typed: str | None = None) -> NetworkSpec:
    """The manifest's network, with a user's class located. `typed` is the user's path to it, if the names match."""
    kind = (spec := manifest.recipe.network).kind
    typed = typed if typed and usercode.name_of(typed) == kind else None
    if kind != manifest.run.own_code:
        return replace(spec, kind=registry.sources.locate(kind, typed))
    return replace(spec, kind=registry.sources.own_code(manifest.run, typed).reference)


def load_weights(registry: Registry, checkpoint: Checkpoint) -> tuple[Manifest, Arrays]:
    """A checkpoint's manifest and weights, checked against the registry's record."""
    try:
        return _verified(registry.home / with_weights(checkpoint).path, checkpoint)
    except Damaged as error:
        for now in registry.runs.checkpoints(checkpoint.run):
            if now.id == checkpoint.id:
                with_weights(now)  # another command may just have deleted them
        raise Damaged(f"{error} {_MEND}") from error


def why_unusable(registry: Registry, checkpoint: Checkpoint) -> ZeroError | None:
    """The error from reading a checkpoint's folder, or None if it holds the weights. Damaged means certain damage."""
    path = checkpoint.run.checkpoint_folder(checkpoint.cost.iteration)  # a removed run may have been renamed
    try:
        _verified(registry.home / path, checkpoint)
    except ZeroError as error:
        return error
    return None


def _verified(folder: Path, checkpoint: Checkpoint) -> tuple[Manifest, Arrays]:
    manifest, weights = load_checkpoint(folder, checkpoint.sha256)
    if (manifest.run, manifest.cost, manifest.sha256) != (checkpoint.run.info, checkpoint.cost, checkpoint.sha256):
        raise Damaged(f"{folder} is damaged: its manifest does not say what the registry does.")
    return manifest, weights


def build_network(game: Game, manifest: Manifest, spec: NetworkSpec, weights: Arrays, source: object) -> Network:
    """`spec` is the manifest's, with a user's class located."""
    for what in ("rules_version", "observation_version"):
        if (stored := getattr(manifest.run, what)) != getattr(game, what):
            described = what.replace("_", " ")
            raise ZeroError(
                f"{source} is for {described} {stored} of {game.name}, which now has {getattr(game, what)}."
            )
    try:
        template = weight_shapes(by_recipe(game, manifest.recipe), spec)
    except UsageError as error:
        raise ZeroError(f"{source} cannot play here. {error}") from None
    try:
        network = from_arrays(template, weights)
    except ValueError as error:
        changed = game.fingerprint or usercode.split(spec.kind)
        problem = "does not fit the game or the network as they are now" if changed else "is damaged"
        raise ZeroError(f"{source} {problem}: {error}.") from None
    has_its_rules = manifest.run.rules_digest == game.rules_digest  # other rules lead to other positions
    if has_its_rules and not sees_alike(manifest.run.observation_checksum, game.observation_checksum):
        raise ZeroError(
            f"{source} was trained on other observations than {game.name} gives now. "
            f"Put `observe` back, or train a new agent: zero train {game.name}"
        )
    return network
