"""What the registry hands out."""

import math
from pathlib import PurePosixPath
from typing import Literal

from msgspec import Struct

from zero.manifest import Cost, Origin, PastRating

RATED_SIMS = 32  # the search that a rating means, unless it says otherwise

Status = Literal["running", "finished", "stopped", "interrupted", "failed", "imported", "removed"]
Scale = Literal["elo", "return"]  # what a rating is: for one player, the mean return stands where Elo would
SCALE_TITLES = {"elo": "Elo", "return": "return"}


def scale_of(seats: int) -> Scale:
    return "return" if seats == 1 else "elo"


class Budget(Struct, frozen=True):
    """Totals for a run. It ends at whichever comes first."""

    seconds: float | None = None
    iterations: int | None = None

    def is_spent(self, cost: Cost) -> bool:
        return cost.seconds >= (self.seconds or math.inf) or cost.iteration >= (self.iterations or math.inf)


class Run(Struct, frozen=True):
    id: int
    name: str
    origin: Origin
    status: Status
    budget: Budget
    started_from: str | None  # `--from`, as it was typed
    note: str

    @property
    def game(self) -> str:
        return self.origin.game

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

    def sims(self, asked: int) -> int:
        """The search that its agents play with, when so many simulations are asked for."""
        return asked if self.origin.searches else 0

    def checkpoint_folder(self, iteration: int) -> str:
        return str(self.checkpoints_folder / f"{iteration:06}")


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


class Agent(Struct, frozen=True):
    """What a reference such as `best` or `rollout:64` means."""

    name: str
    checkpoint: Checkpoint | None = None
    faded: int = 0  # percent of the way back to untrained weights; only for the arena's stepping stones

    @property
    def is_engine(self) -> bool:
        return self.name.startswith(("gtp:", "gomocup:", "gnugo:"))


class Pool(Struct, frozen=True):
    """A game with its rules and opening policy. Ratings never mix pools."""

    game: str
    rules_version: int
    opening: str
    seats: int = 2


class Entrant(Struct, frozen=True):
    """A rated player: weights with search settings, or an anchor."""

    checkpoint_id: int | None
    sims: int | None
    name: str | None  # of what has no checkpoint, or of a stepping stone
    version: int  # of the code that picks its moves


class PlayedGame(Struct, frozen=True):
    players: tuple[int, ...]  # player ids, by seat
    sample: int  # games that share this are one piece of evidence: an opening from each seat, and any repeats
    opening: str
    moves: str  # after the opening
    returns: tuple[float, ...]  # by seat
    ending: str


class Outcome(Struct, frozen=True, array_like=True, gc=False):
    """All games with one seating and one result. A large pool has so many that the garbage collector must skip them."""

    players: tuple[int, ...]  # player ids, by seat
    returns: tuple[float, ...]
    samples: tuple[int, ...]  # of each game


def score(own: float, other: float) -> float:
    """The points for a game, from two seats' returns."""
    return 0.5 if own == other else float(own > other)


class Rating(Struct, frozen=True):
    """An estimate with its 95% interval. A sweep leaves only one bound; no path of games to the anchor, none."""

    elo: float | None = None
    low: float | None = None
    high: float | None = None
    games: int = 0
    scale: Scale = "elo"

    @staticmethod
    def recorded(past: PastRating, scale: Scale) -> "Rating":
        return Rating(past.elo, past.elo_low, past.elo_high, past.rated_games, scale)

    def __str__(self) -> str:
        if self.elo is not None and self.high is not None:
            reach = self.high - self.elo
            return self.number(self.elo) + f" ±{self.number(reach)}" * (reach > 0)
        if self.low is not None:
            return f"> {self.number(self.low)}"
        return "unrated" if self.high is None else f"< {self.number(self.high)}"

    def number(self, value: float) -> str:
        """Whole Elo points. A return has as many decimals as its interval can bear."""
        if self.scale == "elo":
            return str(round(value))
        size = (self.high or 0) - (self.elo or 0) or abs(value) or 1
        return f"{value:.{min(4, max(0, 1 - math.floor(math.log10(abs(size)))))}f}"
