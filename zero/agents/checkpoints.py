"""A checkpoint folder: Orbax weights and a JSON manifest."""

from pathlib import Path

import jax

from zero import usercode
from zero.agents.architectures import make_network
from zero.agents.networks import Network
from zero.agents.weights import Arrays, from_arrays, load_arrays, save_arrays
from zero.errors import ZeroError
from zero.folders import new_folder
from zero.games.game import Game
from zero.manifest import FORMAT, MANIFEST, WEIGHTS, Manifest, NetworkSpec, encode_manifest, read_manifest


def save_checkpoint(folder: Path, manifest: Manifest, weights: Arrays) -> None:
    with new_folder(folder) as partial:
        save_arrays(partial / WEIGHTS, weights)
        (partial / MANIFEST).write_bytes(encode_manifest(manifest))


def load_checkpoint(folder: Path, sha256: str) -> tuple[Manifest, Arrays]:
    return read_manifest(folder, Manifest, FORMAT), load_arrays(folder / WEIGHTS, sha256)


def build_network(game: Game, manifest: Manifest, spec: NetworkSpec, weights: Arrays, source: object) -> Network:
    """`spec` is the manifest's, with a user's class located."""
    for what in ("rules_version", "observation_version"):
        if (stored := getattr(manifest.run, what)) != getattr(game, what):
            described = what.replace("_", " ")
            raise ZeroError(
                f"{source} is for {described} {stored} of {game.name}, which now has {getattr(game, what)}."
            )
    template = jax.eval_shape(lambda: make_network(game, spec, jax.random.key(0)))
    try:
        return from_arrays(template, weights)
    except ValueError as error:
        changed = game.fingerprint or usercode.split(spec.kind)
        problem = "does not fit the game or the network as they are now" if changed else "is damaged"
        raise ZeroError(f"{source} {problem}: {error}.") from None
