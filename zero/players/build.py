"""From a PlayerSpec to a Player that can move."""

from zero.errors import UsageError
from zero.games.game import Game
from zero.networks.architectures import faded
from zero.networks.network import Network
from zero.players.anchors import anchor_player
from zero.players.engines import engine_player
from zero.players.epsilon import EpsilonGreedy
from zero.players.loading import load_export, load_network, load_rung, located_spec
from zero.players.network import network_player
from zero.players.own import BotPlayer
from zero.players.player import Player
from zero.players.rules import check_has_rules
from zero.players.spec import (
    AnchorSpec,
    BotSpec,
    CheckpointSpec,
    EngineSpec,
    ExportSpec,
    PlayerSpec,
    RungSpec,
    TimedSpec,
)
from zero.players.timed import TimedPlayer
from zero.players.tracked import tracked_player
from zero.registry import Registry
from zero.runtime.devices import Devices


def check_can_play(game: Game, spec: PlayerSpec) -> None:
    """What can be told without loading or starting anything."""
    if isinstance(spec, TimedSpec):
        if game.hidden_information:
            raise UsageError(f"{spec.name} cannot play {game.name}: looking ahead would show it what is hidden.")
        spec = spec.agent
    if game.hidden_information and (spec.sims or (isinstance(spec, AnchorSpec) and spec.playouts)):
        advice = "Use --sims 0." if spec.sims else "`random` can."
        raise UsageError(f"{spec.name} cannot play {game.name}: looking ahead would show it what is hidden. {advice}")
    if isinstance(spec, CheckpointSpec | ExportSpec):
        digest = spec.checkpoint.run.rules_digest if isinstance(spec, CheckpointSpec) else spec.origin.rules_digest
        check_has_rules(game, spec.name, spec.origin.rules_version, digest or game.rules_digest)


def build_player(registry: Registry, game: Game, devices: Devices, spec: PlayerSpec) -> Player:
    """Close it when it has played."""
    check_can_play(game, spec)
    match spec:
        case CheckpointSpec() if spec.is_external:
            return tracked_player(registry, spec)
        case CheckpointSpec():
            network = network_of(registry, game, spec)
            return _with_epsilon(network_player(game, devices, network, spec.sims), spec.epsilon)
        case RungSpec(rung=rung):
            if rung.network is None:
                return anchor_player(devices, AnchorSpec())
            _, network = load_rung(registry, game, spec)
            return _with_epsilon(network_player(game, devices, network, rung.sims), rung.epsilon)
        case ExportSpec():
            return network_player(game, devices, network_of(registry, game, spec), spec.sims)
        case TimedSpec():
            return TimedPlayer(devices, network_of(registry, game, spec.agent), spec.seconds)
        case AnchorSpec():
            return anchor_player(devices, spec)
        case EngineSpec():
            return engine_player(game, spec)
        case BotSpec():
            return BotPlayer(spec)
    raise TypeError(f"There is no builder for {spec!r}.")


def network_of(registry: Registry, game: Game, spec: CheckpointSpec | ExportSpec) -> Network:
    if isinstance(spec, ExportSpec):
        return load_export(registry, game, spec)[1]
    manifest, network = load_network(registry, game, spec.checkpoint)
    return faded(game, located_spec(registry, manifest), network, spec.faded / 100) if spec.faded else network


def _with_epsilon(player: Player, percent: int) -> Player:
    return EpsilonGreedy(player, percent / 100) if percent else player
