"""Budgets and settings that work, for each game and kind of hardware."""

from typing import Any

from zero.devices import Platform
from zero.games.catalog import base_name
from zero.games.game import Game

_MINUTES = {"tictactoe": 1, "connect2": 0.5, "connect4": 5, "caro": 10, "go5": 5, "go7": 15, "go9": 30}
_MINUTES_OTHERWISE = 60

_DENSE = {"network": "dense", "optimiser": "adamw", "learning_rate": 0.003, "random_early": 0.4, "random_later": 0.08}
# The longer the game, the further back its result must reach.
_LINES = {"value_lambda": 0.93}
_TERRITORY = {"value_lambda": 0.95}

# Keyed by the family of the game. `parallel_games` and `batch_size` are for each device.
_CPU: dict[str, dict[str, Any]] = {
    "tiny": _DENSE | {"blocks": 1, "channels": 64, "sims": 16, "parallel_games": 64, "batch_size": 128},
    "columns": _DENSE
    | {"blocks": 1, "channels": 192, "sims": 24, "parallel_games": 128, "batch_size": 256, "reuse": 6},
    "lines": _LINES | {"blocks": 2, "channels": 24, "sims": 8, "parallel_games": 64, "batch_size": 128, "reuse": 3},
    "territory": _TERRITORY
    | {"blocks": 3, "channels": 24, "sims": 6, "parallel_games": 64, "batch_size": 128, "reuse": 3},
}
_ACCELERATOR: dict[str, dict[str, Any]] = {
    "tiny": _DENSE | {"blocks": 1, "channels": 128, "sims": 16, "parallel_games": 1024, "batch_size": 1024},
    "columns": {"blocks": 4, "channels": 64, "sims": 32, "parallel_games": 4096, "batch_size": 2048},
    "lines": _LINES | {"blocks": 5, "channels": 64, "sims": 16, "parallel_games": 2048, "batch_size": 1024},
    "territory": _TERRITORY | {"blocks": 6, "channels": 64, "sims": 16, "parallel_games": 2048, "batch_size": 1024},
}


def budget_seconds(game: Game) -> float:
    return 60 * _MINUTES.get(base_name(game.name), _MINUTES_OTHERWISE)


def alphazero(game: Game, platform: Platform, devices: int) -> dict[str, Any]:
    rows, columns, _ = game.observation_spec.shape
    cells = rows * columns
    family = "territory" if game.has_owners else "lines" if game.moves_are_cells else "columns"
    family = "tiny" if cells <= 16 else family
    settings: dict[str, Any] = {"network": "resnet", "moves_per_iteration": 16} | (
        _CPU if platform == "cpu" else _ACCELERATOR
    )[family]
    # Larger boards get fewer games at once, which keeps a step short and the search tree in memory.
    shrink = 1 if cells <= 128 else 2 if cells <= 256 else 4
    settings["parallel_games"] = settings["parallel_games"] // shrink * devices
    # The batch does not grow with the devices: more of them should mean more updates, not larger ones.
    settings["batch_size"] = -(-2 * settings["batch_size"] // shrink // devices) * devices
    usual = (2**17 if platform == "cpu" else 2**19) * (2 if family == "columns" else 1) // shrink
    settings["replay_size"] = max(usual, settings["parallel_games"] * game.max_plies)  # a whole game in each slot
    return settings
