"""From an agent in the registry to a player that can move."""

from zero.agents.architectures import faded
from zero.agents.players import SEARCH_VERSION, Player, network_player
from zero.arena.anchors import ANCHOR_VERSION, anchor_player
from zero.arena.engines import ENGINE_VERSION, USUAL_TIMEOUT, engine_player
from zero.arena.loading import load_network, located_spec
from zero.devices import Devices
from zero.errors import UsageError
from zero.games.game import Game
from zero.registry import Registry
from zero.registry.records import Agent, Entrant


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
