"""What `zero train --dry-run` prints."""

import json

from msgspec.structs import asdict

from zero.cli.standings import hours
from zero.runtime.console import say
from zero.runtime.durations import format_duration
from zero.trainer.forecast import DryRun


def print_forecast(forecast: DryRun) -> None:
    """As TOML, so that it can be saved, edited and given to --config."""
    hardware = f"{forecast.chips} x {forecast.device}"
    say(f"# {forecast.run}: {forecast.game}, {forecast.algorithm}, seed {forecast.seed}, on {hardware}")
    for key, value in forecast.config.items():
        say(f"{key} = {json.dumps(value)}")
    say(f"\n# Memory: {forecast.memory}.")
    start = format_duration(forecast.start_seconds)
    say(f"# Speed: {forecast.positions_per_second:,.0f} positions a second, after {start} to start.")
    say(
        f"# DryRun: {forecast.iterations:,} iteration{'s' * (forecast.iterations != 1)} and {forecast.positions:,} "
        f"positions in {format_duration(forecast.train_seconds)} ({hours(forecast.device_hours)} device-hours), "
        "without rating."
    )
    if any(forecast.config.get(key, value) != value for key, value in asdict(forecast.last_size).items()):
        say(f"# By then it will have grown to {forecast.last_size}. The memory and the speed above are for now.")
    if length := forecast.assumed_game_length:
        say(f"# That takes a game to last {length:.0f} moves. Games change in length as the agent learns.")
