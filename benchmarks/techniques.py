"""What each technique is worth: train without it for the same time, compilation left out, then play the preset.

python benchmarks/techniques.py GAME [--for 1m] [--games 200] [--only NAME...]
"""

import argparse
import dataclasses
import itertools
import time
from functools import partial
from typing import Any

import baseline
import msgspec
from head_to_head import head_to_head

from zero.games.catalog import make_game
from zero.games.game import Game
from zero.players.network import network_player
from zero.players.player import Choice, Player
from zero.registry.records import RATED_SIMS
from zero.runtime.devices import Devices, use_devices
from zero.runtime.durations import parse_duration
from zero.trainer.algorithms.alphazero import AlphaZero, Settings
from zero.trainer.runner.compiled import CompiledLearner

# Settings, or methods of the game.
WITHOUT: dict[str, dict[str, Any]] = {
    "another-seed": {},  # shows how much two runs differ by chance
    "stones-alone": {"observe": baseline.stones},
    "no-search-aids": {"candidates": Game.candidates, "verdict": Game.verdict},
    "plain-convolutions": {"network": "resnet", "channels": 24},
    "adamw": {"optimiser": "adamw", "learning_rate": 0.003},
    "muon": {"optimiser": "muon"},
    "no-averaging": {"average_updates": 0},
    "large-batches": {"batch_size": 512},
    "deep-search": {"sims": 32},
    "soft-policy-targets": {"value_scale": 0.1},
    "no-owners": {"owner_weight": 0},
    "results-alone": {"value_lambda": 1},
    "no-random-moves": {"random_early": 0, "random_later": 0},
    "no-margin": {"margin": 0},
    "whole-window": {"window": 1},
    "no-score-utility": {"score_utility": 0, "value_scale": 1.2},
    "no-resigning": {"resign_threshold": 1},
    "even-replay": {"uncertainty_exponent": 0},
}


class OwnView(Player):
    """Plays with the planes and search aids that it was trained with, whatever its opponent's are."""

    def __init__(self, game: Game, player: Player) -> None:
        self.game, self.player = game, player
        self.stochastic, self.batch_size = player.stochastic, player.batch_size

    def act(self, game: Game, *rest: Any) -> Choice:
        return self.player.act(self.game, *rest)


def trained(game: Game, devices: Devices, changes: dict[str, Any], seconds: float, seed: int) -> Player:
    if methods := {name: partial(value, game) for name, value in changes.items() if callable(value)}:
        fields = {field.name: getattr(game, field.name) for field in dataclasses.fields(game)}
        game = type("Changed", (type(game),), methods)(**fields)
    settings = msgspec.convert(AlphaZero.preset(game, devices, seconds) | changes, Settings)
    learner = CompiledLearner(AlphaZero, game, settings, devices, seed)
    state, _ = learner.step(learner.init(), 0, 0)
    started = time.monotonic()
    for step in itertools.count(1):
        if (progress := (time.monotonic() - started) / seconds) >= 1:
            break
        state, _ = learner.step(state, step, progress)
    return OwnView(game, network_player(game, devices, state.network, RATED_SIMS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--for", dest="seconds", type=parse_duration, default=60)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=WITHOUT, default=WITHOUT)
    arguments = parser.parse_args()
    devices = use_devices()
    game = make_game(arguments.game)
    preset = trained(game, devices, {}, arguments.seconds, seed=0)
    for name in arguments.only:
        other = trained(game, devices, WITHOUT[name], arguments.seconds, seed=int(name == "another-seed"))
        print(f"{name}: {head_to_head(game, other, preset, arguments.games)}", flush=True)
