"""From a PlayerSpec to a Player that can move."""

from collections.abc import Sequence
from typing import final

import numpy as np

from zero.errors import UsageError
from zero.games.batch import History
from zero.games.game import Game, State
from zero.networks.architectures import toward_untrained
from zero.networks.network import Network
from zero.players.anchors import anchor_player
from zero.players.engines import engine_player
from zero.players.loading import load_export, load_network, load_rung, located_spec
from zero.players.network import network_player
from zero.players.own import BotPlayer, tracked_player
from zero.players.player import Choice, Player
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
from zero.recipes.encoded import EncodedGame, by_recipe
from zero.registry import Registry
from zero.runtime.devices import Devices


def check_can_play(game: Game, spec: PlayerSpec) -> None:
    """Raises UsageError if the player cannot play this game, as far as is known without loading or starting it."""
    if game.hidden_information and isinstance(spec, TimedSpec):
        raise UsageError(f"{spec.name} cannot play {game.name}: looking ahead would show it what is hidden.")
    spec = spec.untimed
    if game.hidden_information and (spec.sims or (isinstance(spec, AnchorSpec) and spec.playouts)):
        advice = "Use --sims 0." if spec.sims else "`random` can."
        raise UsageError(f"{spec.name} cannot play {game.name}: looking ahead would show it what is hidden. {advice}")
    if isinstance(spec, CheckpointSpec | ExportSpec):
        digest = spec.checkpoint.run.rules_digest if isinstance(spec, CheckpointSpec) else spec.info.rules_digest
        check_has_rules(game, spec.name, spec.info.rules_version, digest or game.rules_digest)


def build_player(registry: Registry, game: Game, devices: Devices, spec: PlayerSpec) -> Player:
    """The caller must close the player."""
    check_can_play(game, spec)
    match spec:
        case CheckpointSpec() if spec.is_external:
            return tracked_player(registry, spec)
        case CheckpointSpec():
            encoded, network = network_of(registry, game, spec)
            return _with_epsilon(network_player(encoded, devices, network, spec.sims), spec.epsilon)
        case RungSpec(rung=rung):
            if rung.network is None:
                return anchor_player(devices, AnchorSpec())
            manifest, network = load_rung(registry, game, spec)
            player = network_player(by_recipe(game, manifest.recipe), devices, network, rung.sims)
            return _with_epsilon(player, rung.epsilon)
        case ExportSpec():
            encoded, network = network_of(registry, game, spec)
            return network_player(encoded, devices, network, spec.sims)
        case TimedSpec():
            encoded, network = network_of(registry, game, spec.agent, timed=True)
            return TimedPlayer(encoded, devices, network, spec.seconds)
        case AnchorSpec():
            return anchor_player(devices, spec)
        case EngineSpec():
            return engine_player(game, spec)
        case BotSpec():
            return BotPlayer(spec)
    raise TypeError(f"There is no builder for {spec!r}.")


def network_of(
    registry: Registry, game: Game, spec: CheckpointSpec | ExportSpec, timed: bool = False
) -> tuple[EncodedGame, Network]:
    """The game as that agent sees it, and its network."""
    if isinstance(spec, ExportSpec):
        manifest, network = load_export(registry, game, spec)
    else:
        manifest, network = load_network(registry, game, spec.checkpoint)
    encoded = by_recipe(game, manifest.recipe, timed)
    if isinstance(spec, CheckpointSpec) and spec.untrained:
        network = toward_untrained(encoded, located_spec(registry, manifest), network, spec.untrained / 100)
    return encoded, network


def _with_epsilon(player: Player, percent: int) -> Player:
    return _EpsilonGreedy(player, percent / 100) if percent else player


@final
class _EpsilonGreedy(Player):
    """A player that is made weaker by some random moves."""

    stochastic = True

    def __init__(self, player: Player, epsilon: float) -> None:
        self._player, self._epsilon = player, epsilon
        self.batch_size, self.memory = player.batch_size, player.memory

    def act(self, game: Game, states: State, histories: Sequence[History], rng: np.random.Generator) -> Choice:
        self._player.batch_size = self.batch_size
        choice = self._player.act(game, states, histories, rng)
        any_move = np.argmax(states.legal * (1 + rng.random(states.legal.shape)), axis=1)
        return choice._replace(move=np.where(rng.random(len(any_move)) < self._epsilon, any_move, choice.move))
