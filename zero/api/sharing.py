"""Agents, runs and ladders, on their way out of a home or into it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from zero.api.arguments import Home
from zero.players.parse import find_ladder
from zero.registry import Registry

if TYPE_CHECKING:
    from zero.sharing.merge import Merged


def export_agent(
    agent: str | None = None,
    path: Path | str | None = None,
    *,
    format: Literal["zero", "dir", "onnx", "html", "run"] | None = None,
    home: Home = None,
    game: str | None = None,
) -> Path:
    """Write an agent, or else the best of the newest run, and return where it went."""
    from zero.sharing.transfer import export_agent

    return export_agent(_registry_for_weights(home), agent, None if path is None else Path(path), format, game).path


def import_agent(
    source: Path | str,
    *,
    game: str | None = None,
    network: str | None = None,
    home: Home = None,
    name: str | None = None,
) -> str:
    """Register an export from a file, a folder or an https address, and return the agent's name."""
    from zero.sharing.transfer import import_agent

    return import_agent(_registry_for_weights(home), source, game, network, name).checkpoint.name


def import_runs(
    source: Path | str,
    *,
    names: Mapping[str, str] | str | None = None,
    game: str | None = None,
    network: str | None = None,
    home: Home = None,
) -> "Merged":
    """Merge another home, or a file of the format "run". `names` maps old run names to new ones."""
    from zero.sharing.merge import import_runs

    return import_runs(_registry_for_weights(home), Path(source), names, game, network)


def export_ladder(game: str, path: Path | str | None = None, *, home: Home = None) -> Path:
    """Write a game's ladder, and return where it went."""
    return find_ladder(Registry(home), game).export(None if path is None else Path(path))


def import_ladder(source: Path | str, *, game: str | None = None, network: str | None = None, home: Home = None) -> str:
    """Import a ladder from a file or an https address, and return its name and version."""
    from zero.sharing.ladders import import_ladder

    return import_ladder(_registry_for_weights(home), source, game, network).ladder.title


def _registry_for_weights(home: Home) -> Registry:
    """Reading weights starts JAX, so its devices are set up first."""
    from zero.runtime.devices import use_devices

    use_devices()
    return Registry(home)
