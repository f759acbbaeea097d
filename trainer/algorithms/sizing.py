"""Turning a preset's `Sizing` into settings that suit the devices and the budget."""

from collections.abc import Mapping
from typing import Any

from zero.games.game import Game
from zero.games.traits import PresetSize
from zero.networks.architectures import can_grow
from zero.recipes.presets import Sizing, look_up
from zero.runtime import usercode
from zero.runtime.devices import Devices
from zero.trainer.algorithms import LEARNERS, capacity
from zero.trainer.algorithms.growth import Growing

_REPLAY_BYTES = 300e6  # on a CPU
_MOST_ON_HOST = 256  # games at once for each device, since an accelerator makes rules on the host no faster
# A run that grows starts at the size for so many seconds, with the replay buffer of a longer run.
_FIRST_SECONDS, _REPLAY_SECONDS = 120, 1800
_MODEL_FREE_SECONDS = 60  # a learner without search keeps the size for so short a run


def preset_settings(
    algorithm: str, game: Game, devices: Devices, seconds: float, chosen: Mapping[str, Any]
) -> dict[str, Any]:
    """The preset for a run of so many seconds. Whatever is `chosen`, or declared by the game, does not grow."""
    learner, (settings, sizing) = LEARNERS[algorithm], look_up(game, algorithm, devices.platform, chosen)
    network = sized_as = chosen.get("network", settings["network"])
    if usercode.split(network):  # it is sized as the usual network, so that its code need not run
        usual, sizing = look_up(game, algorithm, devices.platform, {"tactics": chosen["tactics"]})
        sized_as = "dense" if usercode.split(usual["network"]) else usual["network"]
    first_seconds = replay_seconds = seconds if learner.searches else _MODEL_FREE_SECONDS
    sized: dict[str, Any] = {"discount": game.discount}
    if issubclass(learner.Settings, Growing) and can_grow(network):
        first_seconds, replay_seconds = _FIRST_SECONDS, _REPLAY_SECONDS
        growing = {"blocks", "channels", "sims"} - {*chosen, *settings}
        sized |= {f"max_{key}": getattr(sizing.sizes[-1], key) for key in growing}

    size, later = (_size_for(game, devices, sized_as, sizing, each) for each in (first_seconds, replay_seconds))
    sized |= {"blocks": size.blocks, "channels": int(size.channels * sizing.channels_factor)}
    games = capacity.games_at_once(devices, sizing.games_per_core)
    games = max(1, int(sizing.games_factor * (min(games, _MOST_ON_HOST) if game.on_host else games)))
    replay, batch = int(later.replay_size * sizing.replay_factor), 0
    if algorithm == "alphazero":  # each slot of its buffer holds a whole game, so that results reach all positions
        held = _affordable(game, devices, devices.count * games * game.max_plies) // game.max_plies // devices.count
        games = max(sizing.games_per_core, held)
        replay = max(replay, devices.count * games * game.max_plies)
        batch = max(32, -(-128 // devices.count))  # many small updates teach more than a few large ones
    replay = _affordable(game, devices, replay) if sizing.limits_replay else replay
    if learner.learns_rules:  # each slot must hold the sequences that it unrolls
        replay = max(replay, 32 * devices.count * games)
    sized |= {
        "sims": int(size.sims * sizing.sims_factor),
        "parallel_games": devices.count * games,
        "batch_size": devices.count * max(batch, int(games * sizing.batch_per_game)),
        "replay_size": replay,
    }
    return {key: value for key, value in sized.items() if key in learner.Settings.__struct_fields__} | settings


def _size_for(game: Game, devices: Devices, network: str, sizing: Sizing, seconds: float) -> PresetSize:
    """The minutes of a convolutional network's sizes are for a board of 81 cells."""
    minutes = seconds / 60 * devices.count
    if network in ("dense", "conv"):  # too little arithmetic to fill an accelerator, which gains only by more games
        minutes *= capacity.games_at_once(devices, 1)
    else:
        minutes *= capacity.worth_in_cores(devices) * 81 / game.cells
    return next((size for size in sizing.sizes if minutes <= size.minutes), sizing.sizes[-1])


def _affordable(game: Game, devices: Devices, positions: int) -> int:
    """So many positions, or as many as the replay buffer's share of memory holds."""
    seen = game.observation_spec
    position_bytes = seen.size * (1 / 8 if seen.dtype == bool else seen.dtype.itemsize) + 4 * game.num_moves + 64
    return min(positions, int(_REPLAY_BYTES * (1 if devices.platform == "cpu" else 4 * devices.count) / position_bytes))
