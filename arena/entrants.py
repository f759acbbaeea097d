"""From an agent in the registry to a player that can move."""

from contextlib import closing
from pathlib import Path

from zero.agents.analysis import Analysis, analyze, read_positions
from zero.agents.checkpoints import load_network
from zero.agents.players import SEARCH_VERSION, Player, check_sims, network_player
from zero.arena.anchors import ANCHOR_VERSION, anchor_player
from zero.arena.engines import ENGINE_VERSION, USUAL_TIMEOUT, engine_player
from zero.devices import Devices, Platform, use_devices
from zero.games.catalog import make_game
from zero.games.game import Game
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Agent, Entrant
from zero.registry.selectors import find_agents


def entrant(agent: Agent, sims: int) -> Entrant:
    """The identity under which an agent's games are stored. `sims` matters only to checkpoints."""
    if agent.checkpoint:
        return Entrant(agent.checkpoint.id, sims, None, SEARCH_VERSION)
    return Entrant(None, None, agent.name, ENGINE_VERSION if agent.is_engine else ANCHOR_VERSION)


def load_player(
    registry: Registry, game: Game, devices: Devices, agent: Agent, sims: int, engine_timeout: float = USUAL_TIMEOUT
) -> Player:
    if checkpoint := agent.checkpoint:
        _, network = load_network(game, registry.home / checkpoint.path, checkpoint.sha256)
        return network_player(devices, network, sims)
    return engine_player(game, agent.name, engine_timeout) if agent.is_engine else anchor_player(devices, agent.name)


def analyze_file(
    registry: Registry,
    agent: str,
    path: Path,
    *,
    game: str | None = None,
    sims: int = RATED_SIMS,
    platform: Platform | None = None,
) -> list[Analysis]:
    """`zero analyze`: what an agent makes of each position in a file."""
    check_sims(sims)
    name, (found,) = find_agents(registry, [agent], game)
    rules = make_game(name)
    positions = read_positions(rules, path)
    with closing(load_player(registry, rules, use_devices(platform), found, sims)) as player:
        return analyze(rules, player, positions)
