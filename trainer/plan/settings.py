"""A run's settings: the preset, then a TOML file, then KEY=VALUE pairs."""

import reprlib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from zero.errors import BrokenCode, UsageError, suggest
from zero.games.game import Game
from zero.runtime import usercode
from zero.runtime.devices import Devices
from zero.storage.manifest import Budget
from zero.storage.textfiles import read_text
from zero.trainer.algorithms import LEARNERS, presets
from zero.trainer.algorithms.growth import Growing

MAX_BYTES = 2**20
MAX_LINE, MAX_CHARACTERS = 1000, 8000  # without lines of comment; the work of parsing grows with their square


def gather(config: Path | None, pairs: Iterable[str]) -> dict[str, Any]:
    given = {} if config is None else _read_toml(config)
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--set needs KEY=VALUE, as in --set sims=32, not {pair!r}.")
        given.pop(key, None)  # so that it comes last, and wins over other spellings
        given[key] = value
    return given


def _read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_BYTES)
    lengths = [len(line) for line in map(str.strip, text.split("\n")) if not line.startswith("#")]
    if max(lengths, default=0) > MAX_LINE or sum(lengths) > MAX_CHARACTERS:
        raise UsageError(
            f"{path} is over the limit of {MAX_LINE:,} characters a setting, or {MAX_CHARACTERS:,} in all."
        )
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Write a setting a line, as in sims = 32.") from None


def setting_key(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def checked(kind: type[msgspec.Struct], given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, with each key spelled as the struct `kind` has it and each value converted to its type."""
    types = {field.name: field.type for field in msgspec.structs.fields(kind)}
    result = {}
    for typed, value in given.items():
        key = setting_key(typed)
        if isinstance(value, dict):
            raise UsageError(f"Settings have no sections. Remove the line [{typed}].")
        if isinstance(value, list):
            raise UsageError(f"{typed} takes one value, not a list.")
        if key not in types:
            raise UsageError(f"Unknown setting {typed!r}. {suggest(key, types)}")
        if isinstance(value, str) and len(value) > MAX_LINE:
            raise UsageError(f"The value of {key} is over the limit of {MAX_LINE:,} characters.")
        if isinstance(plain := value, str):
            plain = value.strip() if usercode.split(value) else value.strip().lower()
        try:
            result[key] = msgspec.convert(plain, types[key], strict=False)
        except msgspec.ValidationError as error:
            choices = get_args(types[key]) if get_origin(types[key]) is Literal else ()
            hint = suggest(str(value), choices) if choices else f"{str(error).partition(', got')[0]}."
            raise UsageError(f"{key} cannot be {reprlib.repr(value)}. {hint}") from None
    return result


def split_network(given: dict[str, Any]) -> tuple[dict[str, Any], str | None]:
    """The settings with a user's network under its name alone, and that network as it was typed."""
    if not (typed := given.get("network")):
        return given, None
    if (code := usercode.split(typed)) and code.options:
        raise UsageError("A network takes no options. Size it with --set blocks=N and --set channels=N.")
    return given | {"network": usercode.name_of(typed)}, typed


def resolve(
    algorithm: str, game: Game, devices: Devices, budget: Budget, inherited: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Every setting of a new run: as `given`, or else as `inherited` from a parent, or else as the preset has it."""
    learner, chosen = LEARNERS[algorithm], {**inherited, **given}
    seconds, asked = budget.seconds or presets.budget_seconds(game), game.training_preset.alphazero | chosen
    if not issubclass(learner.Settings, Growing):
        preset = learner.preset(game, devices, seconds)
        preset |= presets.shape_for(chosen.get("network", preset["network"]), preset["network"])
    elif usercode.split(str(asked.get("network"))):
        if limits := [key for key in ("max_blocks", "max_channels") if asked.get(key)]:
            raise UsageError(f"Your own network cannot grow. Drop {limits[0]}, and set blocks and channels.")
        preset = presets.alphazero(game, devices, seconds, {"network": asked["network"], **chosen})
    else:  # a parent's network decides the optimiser too, and still grows
        preset = presets.growing(game, devices, {key: chosen[key] for key in chosen.keys() & {"network", *given}})
    try:
        preset = checked(learner.Settings, preset)
    except UsageError as error:
        raise BrokenCode(f"{game.name}: its training_preset is wrong. {error}") from None
    return with_defaults(algorithm, preset | chosen)


def with_defaults(algorithm: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """A run from an earlier release gains the newer settings, whose defaults change nothing."""
    return msgspec.structs.asdict(msgspec.convert(config, LEARNERS[algorithm].Settings))
