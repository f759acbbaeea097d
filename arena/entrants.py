"""From an agent in the registry to a player that can move."""

from zero.agents.architectures import faded
from zero.agents.checkpoints import load_network
from zero.agents.players import SEARCH_VERSION, Player, network_player
from zero.arena.anchors import ANCHOR_VERSION, anchor_player
from zero.arena.engines import ENGINE_VERSION, USUAL_TIMEOUT, engine_player
from zero.devices import Devices
from zero.games.game import Game
from zero.registry import Registry
from zero.registry.records import Agent, Entrant


def entrant(agent: Agent, sims: int) -> Entrant:
    """The identity under which an agent's games are stored. `sims` matters only to checkpoints."""
    if agent.checkpoint:
        return Entrant(agent.checkpoint.id, sims, f"{agent.faded}% faded" if agent.faded else None, SEARCH_VERSION)
    return Entrant(None, None, agent.name, ENGINE_VERSION if agent.is_engine else ANCHOR_VERSION)


def load_player(
    registry: Registry, game: Game, devices: Devices, agent: Agent, sims: int, engine_timeout: float = USUAL_TIMEOUT
) -> Player:
    if checkpoint := agent.checkpoint:
        manifest, network = load_network(game, registry.home / checkpoint.path, checkpoint.sha256)
        if agent.faded:
            network = faded(game, manifest.network, network, agent.faded / 100)
        return network_player(devices, network, sims)
    return engine_player(game, agent.name, engine_timeout) if agent.is_engine else anchor_player(devices, agent.name)
