"""Settings as users give them: a TOML file, and KEY=VALUE pairs on top of it."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from zero import usercode
from zero.errors import UsageError, suggest
from zero.textfiles import read_text

MAX_BYTES = 2**20


def gather(config: Path | None, pairs: Iterable[str]) -> dict[str, Any]:
    given = {}
    if config is not None:
        try:
            given = tomllib.loads(read_text(config, MAX_BYTES))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(f"{config} is not valid TOML: {error}. Write a setting a line, as in sims = 32.") from None
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--set needs KEY=VALUE, as in --set sims=32, not {pair!r}.")
        given.pop(key, None)  # so that it comes last, and wins over other spellings
        given[key] = value
    return given


def checked(kind: type[msgspec.Struct], given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, with each key spelled as the struct `kind` has it and each value converted to its type."""
    types = {field.name: field.type for field in msgspec.structs.fields(kind)}
    result = {}
    for typed, value in given.items():
        key = typed.strip().lower().replace("-", "_")
        if isinstance(value, dict):
            raise UsageError(f"Settings have no sections. Remove the line [{typed}].")
        if key not in types:
            raise UsageError(f"Unknown setting {typed!r}. {suggest(key, types)}")
        if isinstance(plain := value, str):
            plain = value.strip() if usercode.split(value) else value.strip().lower()
        try:
            result[key] = msgspec.convert(plain, types[key], strict=False)
        except msgspec.ValidationError as error:
            choices = get_args(types[key]) if get_origin(types[key]) is Literal else ()
            hint = suggest(str(value), choices) if choices else f"{str(error).partition(', got')[0]}."
            raise UsageError(f"{key} cannot be {value!r}. {hint}") from None
    return result
