"""One name for a game, whichever of its options are spelled out: `Game,size=6` is `Game` if 6 is the default."""

from functools import cache
from pathlib import Path
from typing import Any

from zero.errors import ZeroError
from zero.games.catalog import GAMES, base_name, canonical_name, class_of
from zero.registry import Registry
from zero.runtime import fingerprints, usercode

_SERVER = "zero.games.adapters.python_server:DefaultsServer"
_START_SECONDS = 120


def game_name(registry: Registry, typed: str) -> str:
    """The name without default options, unless this home already stores the game under a longer spelling."""
    name = canonical_name(typed)
    if base_name(name) in GAMES:
        return name
    stored = {run.game for run in registry.runs.all()} | {key.game for key in registry.results.rating_lists().values()}
    variants = sorted(each for each in stored | registry.ladders.variants(name) if base_name(each) == base_name(name))
    if name in variants or not any("," in each for each in (name, *variants)):
        return name
    try:
        defaults = _defaults(registry.sources.locate(base_name(name), typed))
    except ZeroError:  # whoever opens the game will report that
        return name
    plain = _without(defaults, name)
    return next((each for each in variants if _without(defaults, each) == plain), plain)


def _without(defaults: dict[str, Any], name: str) -> str:
    base, *pairs = name.split(",")
    options = usercode.parse_options(pairs).items()
    return base + usercode.spell_options({key: value for key, value in options if defaults.get(key) != value})


def _defaults(reference: str) -> dict[str, Any]:
    if (found := class_of(reference)) is None:
        return {}
    kind, arguments, file = found
    return _ask(kind, tuple(arguments.items()), file, fingerprints.of_file(file) if file.is_file() else None)


@cache
def _ask(kind: str, arguments: tuple[tuple[str, Any], ...], file: Path, fingerprint: str | None) -> dict[str, Any]:
    """Read a class's defaults in a subprocess, since the user's file may start JAX before devices are chosen."""
    from zero.runtime.worker import Worker, WorkerFailure  # with NumPy, which plain `zero ls` never waits for
    from zero.runtime.worker_main import Job

    worker = Worker(Job(_SERVER, kind, dict(arguments), str(file)), _START_SECONDS, "")
    try:
        return worker.start()
    except WorkerFailure:
        return {}
    finally:
        worker.stop()
