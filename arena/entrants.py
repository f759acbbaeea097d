"""From an agent in the registry to a player that can move, and from a game's name to its rules."""

import logging
from functools import cache

from msgspec.structs import replace

from zero import usercode
from zero.agents.architectures import faded
from zero.agents.checkpoints import build_network, load_checkpoint
from zero.agents.networks import Network
from zero.agents.players import SEARCH_VERSION, Player, network_player
from zero.agents.weights import Arrays
from zero.arena.anchors import ANCHOR_VERSION, anchor_player
from zero.arena.engines import ENGINE_VERSION, USUAL_TIMEOUT, engine_player
from zero.devices import Devices
from zero.errors import Damaged, UsageError
from zero.games.catalog import base_name, make_game
from zero.games.game import Game
from zero.manifest import Manifest, NetworkSpec, Origin
from zero.registry import Registry
from zero.registry.records import Agent, Checkpoint, Entrant
from zero.registry.selectors import with_weights


def open_game(registry: Registry, name: str, typed: str | None = None) -> Game:
    """`name` is canonical, and `typed` is how the user has just spelled it, if they have. Choose the devices first."""
    game = make_game(registry.sources.locate(name, typed))
    for run in registry.runs.all()[::-1] if game.fingerprint else ():
        same = base_name(run.game) == base_name(name) and run.origin.rules_version == game.rules_version
        if same and run.status != "removed" and run.origin.fingerprint != game.fingerprint:
            logging.getLogger("zero").warning(
                f"The file of {base_name(name)} has changed since {run.name} began, but its rules_version is still "
                f"{game.rules_version}. If the rules have changed, raise it, or ratings will mix old rules with new."
            )
            break
    return game


def entrant(agent: Agent, sims: int) -> Entrant:
    """The identity under which an agent's games are stored. `sims` matters only to checkpoints."""
    if checkpoint := agent.checkpoint:
        stone = f"{agent.faded}% faded" if agent.faded else None
        return Entrant(checkpoint.id, checkpoint.run.sims(sims), stone, SEARCH_VERSION)
    return Entrant(None, None, agent.name, ENGINE_VERSION if agent.is_engine else ANCHOR_VERSION)


def check_can_play(game: Game, agent: Agent, sims: int) -> None:
    looks_ahead = agent.checkpoint.run.sims(sims) if agent.checkpoint else agent.name.startswith("rollout:")
    if game.hidden_information and looks_ahead:
        advice = "Use --sims 0." if agent.checkpoint else "`random` can."
        raise UsageError(f"{agent.name} cannot play {game.name}: looking ahead would show it what is hidden. {advice}")
    if agent.checkpoint and (version := agent.checkpoint.run.origin.rules_version) != game.rules_version:
        raise UsageError(
            f"{agent.name} is for rules version {version} of {game.name}, which now has {game.rules_version}. "
            f"Train a new agent: zero train {game.name}"
        )


def load_player(
    registry: Registry, game: Game, devices: Devices, agent: Agent, sims: int, engine_timeout: float = USUAL_TIMEOUT
) -> Player:
    check_can_play(game, agent, sims)
    if checkpoint := agent.checkpoint:
        manifest, network = load_network(registry, game, checkpoint)
        if agent.faded:
            network = faded(game, located_spec(registry, manifest), network, agent.faded / 100)
        return network_player(devices, network, checkpoint.run.sims(sims))
    return engine_player(game, agent.name, engine_timeout) if agent.is_engine else anchor_player(devices, agent.name)


def load_network(
    registry: Registry, game: Game, checkpoint: Checkpoint, typed: str | None = None
) -> tuple[Manifest, Network]:
    manifest, weights = load_weights(registry, checkpoint)
    spec = located_spec(registry, manifest, typed)
    warn_if_network_changed(manifest.run, spec.kind)
    return manifest, build_network(game, manifest, spec, weights, registry.home / checkpoint.path)


def warn_if_network_changed(origin: Origin, reference: str) -> None:
    if (now := usercode.fingerprint_of(reference)) != origin.network_fingerprint:
        _warn_once(origin.uid, now, f"{reference} is not as it was when {origin.name} began, so it may play otherwise.")


@cache
def _warn_once(run: str, fingerprint: str | None, text: str) -> None:
    logging.getLogger("zero").warning(text)


def located_spec(registry: Registry, manifest: Manifest, typed: str | None = None) -> NetworkSpec:
    """`typed` is how the user has just spelled a network, which counts if it has this one's name."""
    kind = manifest.network.kind
    typed = typed if typed and usercode.name_of(typed) == kind else None
    return replace(manifest.network, kind=registry.sources.locate(kind, typed))


def load_weights(registry: Registry, checkpoint: Checkpoint) -> tuple[Manifest, Arrays]:
    """Checked against the registry's record."""
    folder = registry.home / with_weights(checkpoint).path
    manifest, weights = load_checkpoint(folder, checkpoint.sha256)
    if (manifest.run, manifest.cost, manifest.sha256) != (checkpoint.run.origin, checkpoint.cost, checkpoint.sha256):
        raise Damaged(f"{folder} is damaged: its manifest does not say what the registry does.")
    return manifest, weights
