"""Budgets and settings that work, for each game, kind of hardware and length of run."""

from typing import Any, NamedTuple

from zero.devices import Platform
from zero.games.catalog import base_name, is_built_in
from zero.games.game import Game

_MINUTES = {"tictactoe": 1, "connect2": 0.5, "connect4": 5, "caro": 10, "go5": 5, "go7": 15, "go9": 30}
_MINUTES_OTHERWISE, _MINUTES_OUTSIDE = 60, 10
_REPLAY_BYTES = 300e6  # of a game whose positions can have any size
_CORES_A_CHIP = 100  # a guess at what an accelerator is worth on these small networks


class Size(NamedTuple):
    """What suits runs of up to so many core-minutes, on a board of 81 cells."""

    minutes: float
    blocks: int
    channels: int
    sims: int
    replay_size: int


_SIZES = {
    "tiny": [Size(1e9, 1, 64, 16, 2**17)],
    "lines": [
        Size(12, 2, 24, 8, 2**17),
        Size(40, 3, 24, 8, 2**18),
        Size(200, 5, 24, 12, 2**18),
        Size(1000, 6, 48, 16, 2**19),
        Size(1e9, 8, 64, 32, 2**19),
    ],
    "territory": [
        Size(12, 2, 32, 6, 2**17),
        Size(40, 3, 32, 6, 2**17),
        Size(200, 4, 32, 8, 2**18),
        Size(1000, 6, 48, 16, 2**19),
        Size(1e9, 8, 64, 32, 2**19),
    ],
    "any board": [
        Size(24, 2, 24, 16, 2**17),
        Size(200, 3, 32, 16, 2**18),
        Size(1000, 6, 48, 24, 2**19),
        Size(1e9, 8, 64, 32, 2**19),
    ],
    "any list": [Size(40, 2, 128, 16, 2**17), Size(1000, 3, 256, 24, 2**18), Size(1e9, 4, 512, 32, 2**19)],
}
_MODELS = [Size(40, 1, 128, 8, 2**17), Size(1000, 2, 256, 16, 2**18), Size(1e9, 4, 512, 32, 2**19)]
_MOST_DENSE_CELLS, _FEW_FEATURES = 128, 16
_RECIPES: dict[str, dict[str, Any]] = {
    "tiny": {"network": "dense", "optimiser": "adamw", "learning_rate": 0.003, "reuse": 4, "value_scale": 0.3}
    | {"value_lambda": 0.8, "owner_weight": 0, "random_early": 0.4, "random_later": 0.08, "window": 0.5},
    "lines": {"network": "lines", "reuse": 3, "value_lambda": 0.93, "random_early": 0.2, "random_later": 0.02},
    "territory": {"network": "rings", "reuse": 3, "value_lambda": 0.95, "owner_weight": 6},
    "any board": {"network": "resnet", "value_lambda": 0.9, "value_scale": 0.5, "random_early": 0.2},
    "any list": {"network": "dense", "value_lambda": 0.85, "value_scale": 0.5, "random_early": 0.2},
}
# With few moves to choose from, self-play would soon repeat itself.
_GRAVITY = {"learning_rate": 0.008, "reuse": 4, "owner_weight": 5, "early_plies": 6, "random_early": 0.6}
_FREE_PLACEMENT = {"margin": 20}  # the candidates are an input plane there, so a wide margin is easy to learn


def budget_seconds(game: Game) -> float:
    return 60 * _MINUTES.get(base_name(game.name), _MINUTES_OTHERWISE if is_built_in(game.name) else _MINUTES_OUTSIDE)


def alphazero(game: Game, platform: Platform, devices: int, seconds: float) -> dict[str, Any]:
    cells, on_cpu, family = game.cells, platform == "cpu", _family(game)
    variant = _FREE_PLACEMENT if game.moves_are_cells else _GRAVITY
    settings = _RECIPES[family] | (variant if family == "lines" else {})

    minutes = seconds / 60 * devices * (1 if on_cpu else _CORES_A_CHIP) * (1 if family == "any list" else 81 / cells)
    _, blocks, channels, sims, replay_size = next(
        (s for s in _SIZES[family] if minutes <= s.minutes), _SIZES[family][-1]
    )
    # Larger boards get fewer games at once, which keeps a step short and the search tree in memory.
    shrink = 1 if cells <= 128 else 2 if cells <= 256 else 4
    if game.pixels:
        settings["network"] = "conv"
    if family == "lines" and shrink > 1:  # the work of joining cells to lines grows with the square of the board
        settings["network"] = "resnet"
    games = (64 if on_cpu else 2048) // shrink * devices
    replay_size = max(replay_size // shrink, games * game.max_plies)  # a whole game in each slot
    if family.startswith("any"):
        replay_size = affordable_replay(game, platform, devices, replay_size)
        if game.on_host:  # moves cost more than updates, and an accelerator does not make them any faster
            games, settings["reuse"] = 32 * devices if on_cpu else 256 * devices, 6
        if game.chance:  # a lucky roll must not look like a good move
            settings["value_scale"] = 0.2
    # Many small updates teach more than a few large ones, so the batch grows only to keep each device busy.
    batch = max(128, 32 * devices) if on_cpu else 1024
    return settings | {
        "blocks": blocks,
        "channels": channels,
        "sims": sims,
        "parallel_games": games,
        "batch_size": -(-batch // devices) * devices,
        "replay_size": replay_size,
    }


def muzero(game: Game, platform: Platform, devices: int, seconds: float) -> dict[str, Any]:
    on_cpu = platform == "cpu"
    minutes = seconds / 60 * devices * (1 if on_cpu else _CORES_A_CHIP)
    _, blocks, channels, sims, replay_size = next((s for s in _MODELS if minutes <= s.minutes), _MODELS[-1])
    games, alone = _games_at_once(game, platform, 64) * devices, game.seats == 1
    return {
        "network": "conv" if game.cells > _MOST_DENSE_CELLS else "dense",
        "blocks": blocks,
        "channels": channels // (2 if game.observation_spec.size <= _FEW_FEATURES else 1),
        "sims": sims,
        "parallel_games": games,
        "batch_size": 2 * games,
        "replay_size": affordable_replay(game, platform, devices, replay_size),
        "moves_per_iteration": 64,
        "reuse": 2,
        "value_scale": 0.3,
        "unroll": 4 if alone else 3,
        "n_step": 30 if alone else 10,
        "random_early": 0.2 if alone else 0.3,
        "random_later": 0.02,
    }


def without_search(game: Game, platform: Platform, devices: int) -> dict[str, Any]:
    """What PPO, A2C and DQN start from. They need many more games, so their networks are small.

    Rules in JAX make moves cheap, so they learn from large batches, and can afford to explore for longer.
    """
    if game.cells <= _MOST_DENSE_CELLS and (game.cells <= 64 or game.seats == 1):
        network, blocks, channels = "dense", 1, 128
    elif game.seats == 1 or game.pixels:
        network, blocks, channels = "conv", 0, 512
    else:
        size = alphazero(game, platform, devices, 60)
        network, blocks, channels = size["network"], size["blocks"], size["channels"]
    return {
        "network": network,
        "blocks": blocks,
        "channels": channels,
        "parallel_games": _games_at_once(game, platform, 64 if game.on_host else 128) * devices,
        "moves_per_iteration": 32 if game.pixels else 256,
        "discount": game.discount,
        "optimiser": "adamw",
        "learning_rate": 0.00025 if game.pixels else 0.001 if game.on_host else 0.002,
        "precision": "float32",  # they learn from small differences between values
    }


def affordable_replay(game: Game, platform: Platform, devices: int, positions: int) -> int:
    seen = game.observation_spec
    position_bytes = seen.size * (1 / 8 if seen.dtype == bool else seen.dtype.itemsize) + 4 * game.num_moves + 64
    return min(positions, int(_REPLAY_BYTES * (1 if platform == "cpu" else 4 * devices) / position_bytes))


def _games_at_once(game: Game, platform: Platform, on_a_core: int) -> int:
    """On each device. An accelerator does not make rules on the host any faster."""
    games = on_a_core // (8 if game.pixels else 2 if game.on_host else 1)
    return games if platform == "cpu" else games * (4 if game.on_host else 16)


def _family(game: Game) -> str:
    if not is_built_in(game.name):
        return "any board" if game.cells > 16 and not game.pixels else "any list"
    return "tiny" if game.cells <= 16 else "territory" if game.lines is None else "lines"
