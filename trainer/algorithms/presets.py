"""Settings that work, for a game's traits, a kind of hardware and a length of run. A game may declare its own."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from zero.games.game import Game
from zero.games.traits import PresetSize
from zero.runtime import usercode
from zero.runtime.devices import Devices
from zero.storage.manifest import NetworkSpec
from zero.trainer.algorithms import capacity

_REPLAY_BYTES = 300e6  # of a game whose positions can have any size
_MOST_ON_HOST = 256  # games at once for each device
_MOST_DENSE_CELLS, _FEW_CELLS, _FEW_FEATURES = 128, 16, 16
_FLAT_NETWORKS, _NARROW_NETWORKS, _MOST_NARROW_CHANNELS = ("dense", "conv"), ("rings", "windows"), 64
_OF_THE_OPTIMISER = ("optimiser", "learning_rate", "momentum")  # tuned together, and for one network
_NOTHING: Mapping[str, Any] = MappingProxyType({})
# A run that grows starts as one so long would, with the replay buffer of a longer one.
_FIRST_SECONDS, _REPLAY_SECONDS = 120, 1800

# AlphaZero's, for games that declare no sizes: on a board, and on a list of features.
_ON_BOARDS = {"value_lambda": 0.95, "value_scale": 0.5, "random_early": 0.2, "reuse": 2}
_ON_BOARDS |= {"learning_rate": 0.006, "average_updates": 200}
# With eight symmetries, values are learned soon enough to trust search more, and to skip decided positions.
_WITH_RINGS = {"value_lambda": 0.9, "value_scale": 1.2, "reuse": 4, "uncertainty_exponent": 0.5}
_ON_FEATURES = {"value_lambda": 0.85, "value_scale": 0.5, "random_early": 0.2}
_BOARD_SIZES = (
    PresetSize(24, 2, 24, 6, 2**17),
    PresetSize(200, 4, 32, 8, 2**18),
    PresetSize(1000, 6, 48, 16, 2**19),
    PresetSize(10_000, 8, 64, 32, 2**19),
    PresetSize(1e9, 12, 128, 32, 2**19),
)
_RESNET_SIZES = (PresetSize(12, 2, 16, 6, 2**17), *_BOARD_SIZES)  # it has three times the arithmetic of rings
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
# A young model makes a deep search worth little. It learns sooner from many fresh games, with many odd moves in them.
_MUZERO_WITH_CHEAP_MOVES = {"reuse": 1, "window": 0.1, "priority_exponent": 0, "random_early": 0.5, "random_later": 0.1}
_MUZERO_WITH_CHEAP_MOVES |= {
    "unroll": 2,
    "n_step": 6,
    "value_weight": 2,
    "consistency_weight": 4,
    "learning_rate": 0.012,
}


def budget_seconds(game: Game) -> float:
    return 60 * game.training_preset.minutes


def alphazero(game: Game, devices: Devices, seconds: float, chosen: Mapping[str, Any] = _NOTHING) -> dict[str, Any]:
    """At a fixed size. It suits the network that the user has `chosen`, if any."""
    declared, size, usual = game.training_preset, _alphazero_size(game, devices, seconds), _alphazero_network(game)
    network, shape = chosen.get("network", usual), {"blocks": size.blocks, "channels": size.channels}
    shape |= shape_for(network, usual) | {key: chosen[key] for key in shape if key in chosen}
    on_a_core = 32 if game.on_host and not declared.sizes else 64 // _shrink(game)
    timed = NetworkSpec(usual if usercode.split(network) else network, shape["blocks"], shape["channels"])
    games = _games_at_once(game, devices, timed, on_a_core)
    held_whole = affordable_replay(game, devices, games * game.max_plies) // game.max_plies
    games = devices.count * max(on_a_core, held_whole // devices.count)  # so that their results reach the buffer
    # Many small updates teach more than a few large ones, so the batch grows only to keep each device busy.
    batch = max(128, 32 * devices.count, games // 2)
    settings: dict[str, Any] = {
        "network": network,
        **shape,
        "sims": size.sims,
        "parallel_games": games,
        "batch_size": -(-batch // devices.count) * devices.count,
        "replay_size": _replay_size(game, devices, size, games),
    }
    is_narrow = network in _NARROW_NETWORKS and chosen.get("channels", 0) <= _MOST_NARROW_CHANNELS
    if devices.platform == "cpu" and is_narrow:  # with small batches, too
        settings |= {"optimiser": "shampoo", "momentum": 0.9, "reuse": 2}
    if not declared.sizes:
        settings |= _ON_BOARDS if _is_board(game) else _ON_FEATURES
        settings |= _WITH_RINGS if network == "rings" else {}
        if game.on_host:  # moves cost more than updates
            settings["reuse"] = 6
        if game.chance:  # a lucky roll must not look like a good move
            settings["value_scale"] = 0.2
    has_other_network = declared.alphazero.get("network", network) != network
    left_out = ("network", "blocks", "channels", *_OF_THE_OPTIMISER) if has_other_network else ()
    return settings | {key: value for key, value in declared.alphazero.items() if key not in left_out}


def shape_for(network: str, usual: str) -> dict[str, int]:
    """The blocks and channels to start from, if those of the `usual` network would mean something else in this one."""
    if usercode.split(network) or (network in _FLAT_NETWORKS) == (usual in _FLAT_NETWORKS):
        return {}
    size = (_FEATURE_SIZES if network in _FLAT_NETWORKS else _BOARD_SIZES)[0]
    return {"blocks": size.blocks, "channels": size.channels}


def alphazero_sizes(game: Game) -> Sequence[PresetSize]:
    on_boards = _RESNET_SIZES if _alphazero_network(game) == "resnet" else _BOARD_SIZES
    return game.training_preset.sizes or (on_boards if _is_board(game) else _FEATURE_SIZES)


def growing(game: Game, devices: Devices, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """AlphaZero's, for any budget. Settings that the user has `chosen`, or that the game declares, stay as they are."""
    declared, largest = game.training_preset.alphazero, alphazero_sizes(game)[-1]
    fixed = {*chosen, *declared, *shape_for(chosen.get("network", usual := _alphazero_network(game)), usual)}
    limits = {f"max_{key}": getattr(largest, key) for key in ("blocks", "channels", "sims") if key not in fixed}
    first, later = alphazero(game, devices, _FIRST_SECONDS, chosen), _alphazero_size(game, devices, _REPLAY_SECONDS)
    replay_size = declared.get("replay_size") or _replay_size(game, devices, later, first["parallel_games"])
    return limits | first | {"replay_size": replay_size}


def muzero(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
    network, single_player = "conv" if game.cells > _MOST_DENSE_CELLS else "dense", game.seats == 1
    _, blocks, channels, sims, replay_size = _size_for(game, devices, seconds, network, _MUZERO_SIZES)
    channels //= 2 if game.observation_spec.size <= _FEW_FEATURES else 1
    has_cheap_moves = not (single_player or game.on_host) and network == "dense"
    on_a_core = 256 if has_cheap_moves else _on_a_core(game, 64)
    games = _games_at_once(game, devices, NetworkSpec(network, blocks, channels), on_a_core)
    settings = {
        "network": network,
        "blocks": blocks,
        "channels": channels,
        "sims": sims,
        "parallel_games": games,
        "batch_size": 2 * games,
        "replay_size": affordable_replay(game, devices, replay_size),
        "moves_per_iteration": 64,
        "reuse": 2,
        "value_scale": 0.3,
        "unroll": 4 if single_player else 3,
        "n_step": 30 if single_player else 10,
        "random_early": 0.2 if single_player else 0.3,
        "random_later": 0.02,
    }
    if has_cheap_moves:
        replay_size = max(affordable_replay(game, devices, replay_size // 2), 32 * games)
        settings |= _MUZERO_WITH_CHEAP_MOVES | {"sims": sims // 2, "batch_size": games, "replay_size": replay_size}
    return settings


def without_search(game: Game, devices: Devices) -> dict[str, Any]:
    """What PPO, A2C and DQN start from. They need many more games, so their networks are small.

    Rules in JAX make moves cheap, so they learn from large batches, and can afford to explore for longer.
    """
    if game.cells <= _MOST_DENSE_CELLS and (game.cells <= 64 or game.seats == 1):
        network, blocks, channels = "dense", 1, 128
    elif game.seats == 1 or game.pixels:
        network, blocks, channels = "conv", 0, 512
    else:
        _, blocks, channels, *_ = _alphazero_size(game, devices, 60)
        network = _alphazero_network(game)
    on_a_core = _on_a_core(game, 64 if game.on_host else 128)
    return {
        "network": network,
        "blocks": blocks,
        "channels": channels,
        "parallel_games": _games_at_once(game, devices, NetworkSpec(network, blocks, channels), on_a_core),
        "moves_per_iteration": 32 if game.pixels else 256,
        "discount": game.discount,
        "optimiser": "adamw",
        "learning_rate": 0.00025 if game.pixels else 0.001 if game.on_host else 0.002,
        "precision": "float32",  # they learn from small differences between values
    }


def is_control_task(game: Game) -> bool:
    """Such as Gymnasium's classic ones: independent agents, few features, and moves that are slow to make."""
    return game.on_host and not game.pixels and (game.seats == 1 or math.isinf(game.max_return))


def affordable_replay(game: Game, devices: Devices, positions: int) -> int:
    seen = game.observation_spec
    position_bytes = seen.size * (1 / 8 if seen.dtype == bool else seen.dtype.itemsize) + 4 * game.num_moves + 64
    return min(positions, int(_REPLAY_BYTES * (1 if devices.platform == "cpu" else 4 * devices.count) / position_bytes))


def _alphazero_network(game: Game) -> str:
    """A built-in one. It stands in for a user's, whose code is not to be run just for sizing."""
    if (declared := game.training_preset.alphazero.get("network")) and not usercode.split(str(declared)):
        return declared
    if not _is_board(game):
        return "conv" if game.pixels else "dense"
    return "rings" if game.moves_are_cells and len(game.symmetries.cells) == 8 else "resnet"


def _alphazero_size(game: Game, devices: Devices, seconds: float) -> PresetSize:
    seconds *= 81 / game.cells if _is_board(game) else 1
    return _size_for(game, devices, seconds, _alphazero_network(game), alphazero_sizes(game))


def _size_for(game: Game, devices: Devices, seconds: float, network: str, sizes: Sequence[PresetSize]) -> PresetSize:
    largest = NetworkSpec(network, sizes[-1].blocks, sizes[-1].channels)
    cores = devices.count * capacity.worth_in_cores(game, devices, largest, 64 // _shrink(game))
    return next((size for size in sizes if cores * seconds / 60 <= size.minutes), sizes[-1])


def _replay_size(game: Game, devices: Devices, size: PresetSize, games: int) -> int:
    positions = max(size.replay_size // _shrink(game), games * game.max_plies)  # a whole game in each slot
    return positions if game.training_preset.sizes else affordable_replay(game, devices, positions)


def _games_at_once(game: Game, devices: Devices, spec: NetworkSpec, on_a_core: int) -> int:
    """Over all devices. An accelerator does not make rules on the host any faster."""
    games = capacity.games_at_once(game, devices, spec, on_a_core)
    return devices.count * (min(games, _MOST_ON_HOST) if game.on_host else games)


def _on_a_core(game: Game, games: int) -> int:
    return games // (8 if game.pixels else 2 if game.on_host else 1)


def _shrink(game: Game) -> int:
    """Larger boards get fewer games at once, which keeps a step short and the search tree in memory."""
    return 1 if game.cells <= 128 else 2 if game.cells <= 256 else 4


def _is_board(game: Game) -> bool:
    return game.cells > _FEW_CELLS and not game.pixels
