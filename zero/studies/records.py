"""What a sweep returns. Fields may be added, never renamed."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from zero.registry.records import Rated, Rating, Scale
from zero.reports.tables import Row, with_settings


class Variant(Rated, frozen=True):
    """One combination of settings. Its rating is the mean of its seeds' last checkpoints.

    A variant has no rating if it diverged, and no interval if every variant has just one seed.
    """

    settings: dict[str, Any]
    runs: list[str]
    diverged: list[str]  # the runs that diverged
    rated_games: int = 0

    @property
    def rating(self) -> Rating:
        return Rating.from_fields(self, games=self.rated_games)


class SearchTrial(Struct, frozen=True):
    settings: dict[str, Any]
    run: str
    elo: float | None = None
    mean_return: float | None = None  # in place of `elo`, in a single-player game; both are None if it diverged


class Sweep(Struct, frozen=True):
    """The variants of a sweep, and its verdict."""

    name: str
    variants: list[Variant]
    best: dict[str, Any] | None  # the winner's settings; None where the data cannot tell
    verdict: str
    game: str
    scale: Scale
    ladder: str | None
    trials: list[SearchTrial]  # with a range: the trials that picked the variants, best first

    def rows(self) -> list[Row]:
        """One for each variant, with a column for each varied setting."""
        fields: list[Row] = [{"sweep": self.name} | asdict(each) for each in self.variants]
        return [with_settings(row, row.pop("settings"), after="sweep") for row in fields]
