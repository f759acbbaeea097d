"""An agent that is ready to move, one position at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from zero.games.batch import take
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.players.analysis import Analysis, analysis_of
from zero.players.build import build_player
from zero.players.loading import open_game
from zero.players.parse import parse_player_or_game
from zero.players.player import Choice, Player
from zero.players.spec import DEFAULTS, CheckpointSpec, PlayerDefaults, PlayerSpec, ShippedSpec
from zero.registry import Registry
from zero.registry.ratings import HomeRatings
from zero.registry.records import RATED_SIMS, SCALE_TITLES, Rating, scale_of
from zero.runtime.devices import Platform, use_devices
from zero.runtime.durations import format_duration
from zero.storage.archive import read_export
from zero.storage.manifest import Cost, PastRating


class LabelledName(NamedTuple):
    """An agent's name, and a line that adds its strength and cost."""

    name: str
    label: str


@dataclass(frozen=True, eq=False)
class ReadyAgent:
    spec: PlayerSpec
    rules: Game
    player: Player
    checkpoints: tuple[LabelledName, ...]  # the checkpoints of its run at the same search, or else itself

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def label(self) -> str:
        return dict(self.checkpoints)[self.name]

    @property
    def sims(self) -> int:
        return self.spec.sims or 0

    def view(self, node: GameNode) -> Analysis:
        if node.state.done:
            return Analysis.finished(node.position, node.returns)
        return analysis_of(node.game, node.position, node.state, self.choose(node))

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
    """Unless it is `batched`, it is made for one position at a time, which saves searching a batch of padding."""
    spec, name, typed = parse_player_or_game(registry, text, game, defaults)
    devices = use_devices(platform)
    rules = open_game(registry, name, typed)
    player = build_player(registry, rules, devices, spec)
    if not (batched or spec.is_external):
        player.batch_size = devices.count
        start = GameNode.start(rules)
        start.after(int(start.state.legal.argmax()))  # compiles the rules now, and not while a person waits for a reply
    return ReadyAgent(spec, rules, player, tuple(_checkpoints(registry, spec, rules.seats)))


def _checkpoints(registry: Registry, spec: PlayerSpec, seats: int) -> Iterator[LabelledName]:
    if isinstance(spec, CheckpointSpec):
        ratings = HomeRatings(registry).of(spec.checkpoint.run)
        for each in registry.runs.playable(spec.checkpoint.run):
            here = (ratings.of(each, spec.sims), ratings.title)
            yield _labelled(replace(spec, checkpoint=each), each.cost, each.imported_ratings, seats, *here)
    elif isinstance(spec, ShippedSpec):
        contents, _ = read_export(spec.file)
        yield _labelled(spec, contents.checkpoint.cost, contents.ratings, seats, Rating(), None)
    else:
        yield LabelledName(spec.name, spec.name)


def _labelled(
    spec: PlayerSpec, cost: Cost, history: tuple[PastRating, ...], seats: int, here: Rating, ladder: str | None
) -> LabelledName:
    scale = scale_of(seats)
    own = [past for past in history if (past.cost.iteration, past.sims) == (cost.iteration, spec.sims)]
    if here.games:
        strength = (
            f"{SCALE_TITLES[scale]} {here}"
            + f" on {ladder}" * bool(ladder)
            + " in this home" * (scale == "elo" and not ladder)
        )
    elif own:
        where = f"on {own[0].ladder}" if own[0].ladder else "where it was made"
        strength = f"{SCALE_TITLES[scale]} {Rating.recorded(own[0], scale)} {where}"
    else:
        strength = "unrated" + f" at {spec.sims} simulations" * (spec.sims not in (0, RATED_SIMS))
    return LabelledName(spec.name, f"{spec.name}: {strength}, {format_duration(cost.seconds)} of training")
