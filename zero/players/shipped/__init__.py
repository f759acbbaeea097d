"""The trained agents that come with zero. `benchmarks/shipped.sh` makes them."""

from pathlib import Path

SUFFIX = "-reference"  # after the game's name


def files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.zero"))}


def file_of(name: str) -> Path | None:
    return files().get(name.strip().lower())
