"""What a sweep returns. Fields may be added, never renamed."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from zero.registry.ratings import scale_text
from zero.registry.records import SCALE_TITLES, Rated, Rating, Scale
from zero.reports.tables import Row, with_settings
from zero.runtime.text import spelled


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

    @property
    def strength_text(self) -> str:
        if self.diverged:
            return "diverged"
        rating = self.rating
        return rating.number(rating.value) if rating.value is not None and rating.high is None else str(rating)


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

    @property
    def legend(self) -> str:
        scale = f"Elo {scale_text(self.ladder)}" if self.scale == "elo" else "Mean return"
        return f"{scale}. The 95% intervals include the spread between seeds."

    def table(self) -> list[list[str]]:
        """For people: the titles, and then the variants with the strongest first."""
        rows = (
            [spelled(each.settings) or "the preset", each.strength_text, str(len(each.runs)), f"{each.rated_games:,}"]
            for each in sorted(self.variants, key=lambda each: -each.rating.strength)
        )
        return [["variant", SCALE_TITLES[self.scale], "seeds", "played"], *rows]

    def rows(self) -> list[Row]:
        """One for each variant, with a column for each varied setting."""
        fields: list[Row] = [{"sweep": self.name} | asdict(each) for each in self.variants]
        return [with_settings(row, row.pop("settings"), after="sweep") for row in fields]
