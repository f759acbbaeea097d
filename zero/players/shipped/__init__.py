"""The trained agents that come with zero: GAME-reference, then GAME-reference-v2 and so on."""

from pathlib import Path

SUFFIX = "-reference"  # after the game's name


def files() -> dict[str, Path]:
    """The shipped agents' files by name, each game's oldest first."""
    return dict(sorted((path.stem, path) for path in Path(__file__).parent.glob("*.zero")))


def file_of(name: str) -> Path | None:
    return files().get(name.strip().lower())


def game_of(name: str) -> str:
    return name.partition(SUFFIX)[0]


def newest(game: str) -> str | None:
    return next((name for name in reversed(files()) if game_of(name) == game), None)
