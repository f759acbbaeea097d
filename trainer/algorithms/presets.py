"""Settings that work, for a game's traits, a kind of hardware and a length of run. A game may declare its own."""

from collections.abc import Collection, Sequence
from typing import Any

from zero.games.game import Game
from zero.games.traits import PresetSize
from zero.runtime.devices import Platform

_REPLAY_BYTES = 300e6  # of a game whose positions can have any size
_CORES_A_CHIP = 100  # a guess at what an accelerator is worth on these small networks
_MOST_DENSE_CELLS, _FEW_CELLS, _FEW_FEATURES = 128, 16, 16
# A run that grows starts as one so long would, with the replay buffer of a longer one.
_FIRST_SECONDS, _REPLAY_SECONDS = 120, 1800

# AlphaZero's, for games that declare no sizes: on a board, and on a list of features.
_ON_BOARDS = {"value_lambda": 0.9, "value_scale": 0.5, "random_early": 0.2}
_ON_BOARDS |= {"learning_rate": 0.012, "uncertainty_exponent": 0.5}
_ON_FEATURES = {"value_lambda": 0.85, "value_scale": 0.5, "random_early": 0.2}
_BOARD_SIZES = (
    PresetSize(24, 2, 24, 6, 2**17),
    PresetSize(200, 4, 32, 8, 2**18),
    PresetSize(1000, 6, 48, 16, 2**19),
    PresetSize(1e9, 8, 64, 32, 2**19),
)
_FEATURE_SIZES = (
    PresetSize(40, 2, 128, 16, 2**17),
    PresetSize(1000, 3, 256, 24, 2**18),
    PresetSize(1e9, 4, 512, 32, 2**19),
)
_MUZERO_SIZES = (
    PresetSize(40, 1, 128, 8, 2**17),
    PresetSize(1000, 2, 256, 16, 2**18),
    PresetSize(1e9, 4, 512, 32, 2**19),
)


def budget_seconds(game: Game) -> float:
    return 60 * game.training_preset.minutes


def alphazero(game: Game, platform: Platform, devices: int, seconds: float) -> dict[str, Any]:
    """At a fixed size."""
    declared, on_cpu, is_board = game.training_preset, platform == "cpu", _is_board(game)
    minutes = _core_minutes(platform, devices, seconds) * (81 / game.cells if is_board else 1)
    size = _size_for(minutes, alphazero_sizes(game))
    # Larger boards get fewer games at once, which keeps a step short and the search tree in memory.
    shrink = 1 if game.cells <= 128 else 2 if game.cells <= 256 else 4
    games = (64 if on_cpu else 2048) // shrink * devices
    # Many small updates teach more than a few large ones, so the batch grows only to keep each device busy.
    batch = max(128, 32 * devices) if on_cpu else 1024
    settings: dict[str, Any] = {
        "network": _network_for(game),
        "blocks": size.blocks,
        "channels": size.channels,
        "sims": size.sims,
        "parallel_games": games,
        "batch_size": -(-batch // devices) * devices,
        "replay_size": max(size.replay_size // shrink, games * game.max_plies),  # a whole game in each slot
    }
    if not declared.sizes:
        settings |= _ON_BOARDS if is_board else _ON_FEATURES
        settings["replay_size"] = affordable_replay(game, platform, devices, settings["replay_size"])
        if game.on_host:  # moves cost more than updates, and an accelerator does not make them any faster
            settings |= {"parallel_games": (32 if on_cpu else 256) * devices, "reuse": 6}
        if game.chance:  # a lucky roll must not look like a good move
            settings["value_scale"] = 0.2
    return settings | declared.alphazero


def alphazero_sizes(game: Game) -> Sequence[PresetSize]:
    return game.training_preset.sizes or (_BOARD_SIZES if _is_board(game) else _FEATURE_SIZES)


def growing(game: Game, platform: Platform, devices: int, chosen: Collection[str]) -> dict[str, Any]:
    """AlphaZero's, for any budget. Settings that the user has `chosen`, or that the game declares, stay as they are."""
    declared, largest = game.training_preset.alphazero, alphazero_sizes(game)[-1]
    free = [key for key in ("blocks", "channels", "sims") if key not in chosen and key not in declared]
    limits = {f"max_{key}": getattr(largest, key) for key in free}
    replay = {"replay_size": alphazero(game, platform, devices, _REPLAY_SECONDS)["replay_size"]}
    return limits | alphazero(game, platform, devices, _FIRST_SECONDS) | replay


def muzero(game: Game, platform: Platform, devices: int, seconds: float) -> dict[str, Any]:
    _, blocks, channels, sims, replay_size = _size_for(_core_minutes(platform, devices, seconds), _MUZERO_SIZES)
    games, single_player = _games_at_once(game, platform, 64) * devices, game.seats == 1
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
        "unroll": 4 if single_player else 3,
        "n_step": 30 if single_player else 10,
        "random_early": 0.2 if single_player else 0.3,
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


def _network_for(game: Game) -> str:
    if not _is_board(game):
        return "conv" if game.pixels else "dense"
    return "rings" if game.moves_are_cells and len(game.symmetries.cells) == 8 else "resnet"


def _is_board(game: Game) -> bool:
    return game.cells > _FEW_CELLS and not game.pixels


def _games_at_once(game: Game, platform: Platform, on_a_core: int) -> int:
    """On each device. An accelerator does not make rules on the host any faster."""
    games = on_a_core // (8 if game.pixels else 2 if game.on_host else 1)
    return games if platform == "cpu" else games * (4 if game.on_host else 16)


def _core_minutes(platform: Platform, devices: int, seconds: float) -> float:
    return seconds / 60 * devices * (1 if platform == "cpu" else _CORES_A_CHIP)


def _size_for(minutes: float, sizes: Sequence[PresetSize]) -> PresetSize:
    return next((size for size in sizes if minutes <= size.minutes), sizes[-1])
