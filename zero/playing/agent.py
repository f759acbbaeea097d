"""An agent that is ready to move, one position at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zero.games.batch import take
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.players.analysis import Analysis, analysis_of
from zero.players.budgets import take_budget
from zero.players.build import build_player
from zero.players.exports import parse_player_or_game
from zero.players.player import Choice, Player
from zero.players.rules import load_game, open_for
from zero.players.spec import DEFAULTS, CheckpointSpec, ExportSpec, PlayerDefaults, PlayerSpec, RungSpec, TimedSpec
from zero.players.timed import TimedPlayer
from zero.playing.go_referee import counted_returns
from zero.playing.levels import label_of
from zero.registry import Registry
from zero.registry.ratings import HomeRatings
from zero.runtime.devices import Platform, use_devices


@dataclass(frozen=True, eq=False)
class ReadyAgent:
    spec: PlayerSpec
    rules: Game
    registry: Registry
    build: Callable[[PlayerSpec], Player]
    player: Player
    has_own_budget: bool = False  # the user set a search budget, which applies even if a clock allows more

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def label(self) -> str:
        return label_of(HomeRatings(self.registry), self.rules, self.spec)

    @property
    def sims(self) -> int:
        return self.spec.sims or 0

    @property
    def searches(self) -> bool:
        return bool(self.sims) or isinstance(self.spec, TimedSpec)

    @cached_property
    def anytime(self) -> TimedPlayer | None:
        """The agent's network with an anytime search. None if the agent does not search, or is a frozen rung."""
        spec, player = self.spec, self.player
        if isinstance(spec, CheckpointSpec | ExportSpec) and spec.sims:
            player = self.build(TimedSpec(spec, 0))
        return player if isinstance(player, TimedPlayer) else None

    def replaced_by(self, spec: PlayerSpec) -> "ReadyAgent":
        return ReadyAgent(spec, self.rules, self.registry, self.build, self.build(spec))

    def view(self, node: GameNode) -> Analysis:
        if node.state.done:
            return Analysis.finished(node.position, counted_returns(node))
        return analysis_of(node.game, node.position, node.state, self.choose(node), self.player.samples)

    def choose(self, node: GameNode) -> Choice:
        rng = np.random.default_rng(None if self.player.stochastic else 0)  # a search imagines the same rolls each time
        return take(self.player.act(node.game, take(node.state, None), [node.history], rng), 0)

    def close(self) -> None:
        self.player.close()


def load_agent(
    registry: Registry,
    text: str,
    game: str | None = None,
    defaults: PlayerDefaults = DEFAULTS,
    platform: Platform | None = None,
    batched: bool = False,
) -> ReadyAgent:
    """Load the agent that `text` names. Unless `batched`, it takes one position at a time, and searches no padding."""
    spec, name, typed = parse_player_or_game(registry, text, game, defaults)
    devices = use_devices(platform)
    is_stored = spec.game or isinstance(spec, RungSpec)
    rules = open_for(registry, name, typed, [spec]) if is_stored else load_game(registry, name, typed)

    def build(spec: PlayerSpec) -> Player:
        player = build_player(registry, rules, devices, spec)
        if not (batched or spec.is_external):
            player.batch_size = devices.count
        return player

    agent = ReadyAgent(spec, rules, registry, build, build(spec), bool(take_budget(text)[1]))
    if not (batched or spec.is_external):
        start = GameNode.start(rules)
        start.after(int(start.state.legal.argmax()))  # compiles the rules now, and not while a person waits for a reply
    return agent
