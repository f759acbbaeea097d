"""A run's settings: the preset, then a TOML file, then KEY=VALUE pairs."""

import reprlib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from zero.errors import BrokenCode, UsageError, suggest
from zero.games.game import Game
from zero.networks.architectures import can_grow
from zero.recipes.encoded import encode
from zero.recipes.encoders.recall import recalling_encoder
from zero.recipes.presets import look_up
from zero.runtime import usercode
from zero.runtime.devices import Devices
from zero.storage.manifest import Budget, RunInfo
from zero.storage.recipe import GENERAL, RAW
from zero.storage.structure import Structure
from zero.storage.textfiles import read_text
from zero.trainer.algorithms import LEARNERS, algorithm_name
from zero.trainer.algorithms.sizing import preset_settings

MAX_BYTES = 2**14  # of a settings file. Parsing the worst TOML takes time in the square of its size.

_LONGEST_VALUE = 1000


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
    try:
        return tomllib.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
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
        if isinstance(value, str) and len(value) > _LONGEST_VALUE:
            raise UsageError(f"The value of {key} is over the limit of {_LONGEST_VALUE:,} characters.")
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
    algorithm: str,
    game: Game,
    devices: Devices,
    budget: Budget,
    inherited: Mapping[str, Any],
    given: Mapping[str, Any],
    structure: Structure | None = None,
) -> dict[str, Any]:
    """Every setting of a new run: as `given`, or else as `inherited` from a parent, or else as the preset has it."""
    declared = game.training_preset.alphazero if algorithm == "alphazero" else {}
    parts = {key: declared.get(key, game.state_layout or RAW) for key in ("encoder", "tactics")}
    # What a seat recalls is a list of features, which a network for boards or a user's own would not expect.
    recalling = recalling_encoder(game) if given.get("network", "dense") == "dense" else None
    chosen = parts | {"encoder": GENERAL if structure else recalling or parts["encoder"], **inherited, **given}
    seen = encode(game, chosen["encoder"], chosen["tactics"], True, structure, False)
    # A parent's network decides the optimiser too, but it still grows.
    fixed = {key: value for key, value in chosen.items() if key in (*parts, "network", *given)}
    preset = preset_settings(algorithm, seen, devices, budget.seconds or default_budget(game).seconds or 0, fixed)
    try:
        config = checked(LEARNERS[algorithm].Settings, preset) | chosen
    except UsageError as error:
        raise BrokenCode(f"{game.name}: its training_preset is wrong. {error}") from None
    if limits := [key for key in ("max_blocks", "max_channels") if config.get(key) and not can_grow(config["network"])]:
        raise UsageError(f"The network {config['network']} cannot grow. Drop {limits[0]}, and set blocks and channels.")
    return _with_defaults(algorithm, config)


def default_budget(game: Game) -> Budget:
    _, sizing = look_up(game, "alphazero", "cpu", {"tactics": game.state_layout or RAW})
    return Budget(60 * sizing.minutes)


def settings_of(run: RunInfo) -> dict[str, Any]:
    """A run from an earlier release gains the newer settings, with values that change nothing."""
    return _with_defaults(algorithm_name(run.algorithm), run.recipe_settings | run.config)


def _with_defaults(algorithm: str, config: Mapping[str, Any]) -> dict[str, Any]:
    return msgspec.structs.asdict(msgspec.convert(config, LEARNERS[algorithm].Settings))
