"""The frozen records that the registry returns."""

import math
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any, Literal

from msgspec import Struct

from zero.registry.identities import PlayerIdentity, own_name
from zero.storage.ladder import Ladder, Landmark
from zero.storage.manifest import Budget, Cost, PastRating, Rules, RunInfo

RESIGNATION = "resignation"  # an ending
RATED_SIMS = 32  # the search that a rating means, unless it says otherwise

Status = Literal["running", "finished", "stopped", "interrupted", "failed", "diverged", "imported", "removed"]
Scale = Literal["elo", "return"]  # a single-player game is rated by mean return
SCALE_TITLES = {"elo": "Elo", "return": "return"}
SCALE_FIELDS = {"elo": "elo", "return": "mean_return"}
PlayerKey = tuple[int | str, int | str | None]  # (checkpoint id, sims or its time for a move), or (name, None)


def scale_of(seats: int) -> Scale:
    return "return" if seats == 1 else "elo"


class Run(Struct, frozen=True):
    id: int
    name: str
    info: RunInfo
    status: Status
    budget: Budget
    started_from: str | None  # `--from`, as it was typed
    note: str
    rules_digest: str = ""
    branch: int = 0  # tells apart the copies of a run, or of a team, that were trained apart

    @property
    def rules(self) -> Rules:
        return Rules(self.game, self.info.rules_version, self.rules_digest)

    @property
    def game(self) -> str:
        return self.info.game

    @property
    def folder(self) -> PurePosixPath:
        """Relative to the home folder."""
        return PurePosixPath("runs", self.name)

    @property
    def checkpoints_folder(self) -> PurePosixPath:
        return self.folder / "checkpoints"

    @property
    def resume_folder(self) -> PurePosixPath:
        return self.folder / "resume"

    @property
    def comparisons_folder(self) -> PurePosixPath:
        return self.folder / "comparisons"

    def sims(self, asked: int) -> int:
        """The simulations that the run's agents use when `asked` are requested: 0 if they do not search."""
        return asked if self.info.searches else 0

    def checkpoint_folder(self, iteration: int) -> str:
        return checkpoint_folder(self.name, iteration)


def checkpoint_folder(run: str, iteration: int) -> str:
    return f"runs/{run}/checkpoints/{iteration:06}"


class Checkpoint(Struct, frozen=True):
    id: int
    run: Run
    cost: Cost
    path: str  # relative to the home folder
    sha256: str
    imported_ratings: tuple[PastRating, ...]  # what its export file said; never part of a fit
    has_weights: bool = True  # once they are deleted, its cost and ratings remain

    @property
    def name(self) -> str:
        return f"{self.run.name}@{self.cost.iteration}"


class RatingListKey(Struct, frozen=True):
    """A game with its rules and opening policy. Each has a rating list of its own, in the table `pools`."""

    game: str
    rules_version: int
    opening: str
    seats: int = 2
    rules_digest: str = ""

    @property
    def rules(self) -> Rules:
        return Rules(self.game, self.rules_version, self.rules_digest)


class PlayedGame(Struct, frozen=True):
    players: tuple[int, ...]  # player ids, by seat
    sample: int  # games that share this are one piece of evidence: an opening from each seat, and any repeats
    opening: str
    moves: str  # after the opening
    returns: tuple[float, ...]  # by seat
    ending: str


class Outcome(Struct, frozen=True, array_like=True, gc=False):
    """All games with one seating and one result. There can be so many that the garbage collector must skip them."""

    players: tuple[int, ...]  # player ids, by seat
    returns: tuple[float, ...]
    samples: tuple[int, ...]  # of each game


def score(own: float, other: float) -> float:
    """The points for a game, from two seats' returns."""
    return 0.5 if own == other else float(own > other)


class Rating(Struct, frozen=True):
    """An estimate with its 95% interval. A player who won or lost every game has only one bound, and one that no
    games connect to the anchor has none."""

    value: float | None = None  # Elo or a mean return, as `scale` says
    low: float | None = None
    high: float | None = None
    games: int = 0
    scale: Scale = "elo"

    @staticmethod
    def recorded(past: PastRating | Landmark, scale: Scale = "elo") -> "Rating":
        return Rating(past.elo, past.elo_low, past.elo_high, past.rated_games, scale)

    @property
    def margin(self) -> float:
        """The half-width of the interval."""
        return math.inf if self.value is None or self.high is None else self.high - self.value

    @property
    def strength(self) -> float:
        """For sorting: the estimate, else its bound, else less than any."""
        return next((each for each in (self.value, self.low, self.high) if each is not None), -math.inf)

    def minus(self, other: "Rating") -> "Rating":
        """The lead on a player whose error is independent of this one's."""
        if self.value is not None and other.value is not None:
            lead, margin = self.value - other.value, math.hypot(self.margin, other.margin)
            return Rating(lead, lead - margin, lead + margin, self.games, self.scale)
        low = None if self.low is None or other.high is None else self.low - other.high
        high = None if self.high is None or other.low is None else self.high - other.low
        return Rating(None, low, high, self.games, self.scale)

    def widened(self, margin: float) -> "Rating":
        """With a further, independent error."""
        if self.value is not None:
            return self.minus(Rating(0, -margin, margin))
        return self.minus(Rating(None, -margin, margin))

    def as_fields(self, prefix: str = "") -> dict[str, Any]:
        """For a `Rated` record: the three `elo` fields, or the three `mean_return` fields."""
        name = prefix + SCALE_FIELDS[self.scale]
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    @staticmethod
    def from_fields(record: "Rated", prefix: str = "", games: int = 0) -> "Rating":
        name = prefix + SCALE_FIELDS[record.scale]
        value, low, high = (getattr(record, name + end) for end in ("", "_low", "_high"))
        return Rating(value, low, high, games, record.scale)

    def __str__(self) -> str:
        if self.value is not None and self.high is not None:
            return self.number(self.value) + f" ±{self.number(self.margin)}" * (self.margin > 0)
        if self.low is not None:
            return f"> {self.number(self.low)}"
        return "unrated" if self.high is None else f"< {self.number(self.high)}"

    def number(self, value: float) -> str:
        """Whole Elo points. A return has as many decimals as its interval supports."""
        if self.scale == "elo":
            return str(round(value))
        size = (self.high or 0) - (self.value or 0) or abs(value) or 1
        return f"{value:.{min(4, max(0, 1 - math.floor(math.log10(abs(size)))))}f}"


class Rated(Struct, frozen=True, kw_only=True):
    """The base of a result that holds a `Rating` as flat fields, which are named after its scale."""

    scale: Scale = "elo"
    elo: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None
    mean_return: float | None = None
    mean_return_low: float | None = None
    mean_return_high: float | None = None


def by_key(rated: Iterable[tuple[PlayerIdentity, Rating]], ladder: Ladder | None) -> dict[PlayerKey, Rating]:
    """The ratings of players with games, except weakened checkpoints. A player's later version hides an earlier one."""
    return {_key(each, ladder): rating for each, rating in rated if rating.games and not each.is_weakened}


def _key(player: PlayerIdentity, ladder: Ladder | None) -> PlayerKey:
    if player.checkpoint_id is None:
        return own_name(player.name or "", player.version, ladder), None
    return player.checkpoint_id, player.name if player.is_timed else player.sims
