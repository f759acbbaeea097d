"""A ladder: frozen players whose fixed ratings define a game's scale. Its file is a zip of an index and networks."""

import hashlib
import itertools
import math
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from zero.runtime.text import is_name
from zero.storage.manifest import Count, Label, decode_manifest
from zero.storage.zips import open_zip

FORMAT = 3
INDEX, SUFFIX = "ladder.json", ".ladder"
MAX_RUNGS, MAX_LANDMARKS, MAX_SIMS = 200, 100, 4096
LINK_PRECISION = 20  # Elo; how closely a build measures each gap, unless it is told otherwise
MIN_GAP = 100  # Elo, between two rungs of a ladder that builds itself
_MAX_INDEX_BYTES = 2**20

_Elo = Annotated[int, Meta(ge=-(10**5), le=10**5)]
_Margin = Annotated[int, Meta(ge=0, le=10**5)]  # half of a 95% interval


class Rung(Struct, frozen=True):
    elo: _Elo = 0
    margin: _Margin = 0  # of its distance from the rung below
    source: Label = "random"  # the player that it was copied from
    algorithm: Label | None = None
    network: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")] | None = None  # SHA-256 of the weights; None plays random
    sims: Annotated[int, Meta(ge=0, le=MAX_SIMS)] = 0
    epsilon: Annotated[int, Meta(ge=0, le=100)] = 0  # percent of its moves that are random

    @property
    def digest(self) -> int:
        """A hash of everything that decides the rung's moves."""
        return int.from_bytes(hashlib.sha256(f"{self.network}:{self.sims}:{self.epsilon}".encode()).digest()[:6])


def expected_score(lead: float) -> float:
    """Of a player who leads by so many Elo."""
    return 0.5 + math.tanh(lead * math.log(10) / 800) / 2


class Landmark(Struct, frozen=True):
    """A well-known player, as the ladder's maker measured it against the rungs. It is never part of a fit.

    A lead over the rungs is worth less against another kind of player, so it has a curve of its own: an agent that is
    rated `elo` scores a half, and each further point counts `slope` times as much as it would among the rungs.
    """

    name: Label  # for people: `GNU Go level 10`
    agent: Label | None  # what to type, if that means the same player in every home: `gnugo:10`
    elo: _Elo | None
    elo_low: _Elo | None
    elo_high: _Elo | None
    rated_games: Count
    slope: Annotated[float, Meta(gt=0, le=10)] | None = None  # None if it was rated before format 2

    def expected_score(self, rating: float) -> float | None:
        """The expected score against this landmark of an agent with that rating."""
        if self.elo is None or self.slope is None:
            return None
        return expected_score(self.slope * (rating - self.elo))


class Conditions(Struct, frozen=True):
    """The rungs play as they did at their calibration only while all of these hold."""

    rules_version: Count
    observation_version: Count
    opening: Label
    seats: Count
    rules_digest: Label = ""  # these two are of a user's game, from format 2 on
    observation_checksum: float | None = None


class Ladder(Struct, frozen=True):
    format: int
    name: Annotated[str, Meta(max_length=48)]
    version: Annotated[int, Meta(ge=1, le=10**6)]  # a later one has the same rungs, and more on top
    game: Label
    conditions: Conditions
    rungs: Annotated[tuple[Rung, ...], Meta(min_length=2, max_length=MAX_RUNGS)]  # weakest first
    games: Count  # played to calibrate the rungs
    built_from: Label  # a digest of the weights that this version's rungs were chosen from
    landmarks: Annotated[tuple[Landmark, ...], Meta(max_length=MAX_LANDMARKS)] = ()
    stake: Annotated[float, Meta(gt=0, le=1e15)] | None = None  # of the rungs' fit, in a game with stakes
    self_built: bool = False  # runs add rungs as they learn, from few games; otherwise `--build` has calibrated it

    def __post_init__(self) -> None:
        if not is_name(self.name):
            raise ValueError("its name must be one word")
        if self.rungs[0] != Rung() or any(a.elo >= b.elo for a, b in itertools.pairwise(self.rungs)):
            raise ValueError("its rungs must rise from random play at 0")

    def with_curves_of(self, other: "Ladder") -> "Ladder":
        """Replace each landmark that has no curve by the one of the same name in `other`, a copy of this ladder."""
        measured = {each.name: each for each in other.landmarks if each.slope}
        landmarks = (each if each.slope else measured.get(each.name, each) for each in self.landmarks)
        return replace(self, landmarks=tuple(landmarks))

    def margin_between(self, a: float, b: float) -> float:
        """The uncertainty of the scale itself between two ratings: that of the gaps that lie between them."""
        gaps = itertools.pairwise(self.rungs)
        return math.hypot(*(up.margin for down, up in gaps if min(a, b) < (down.elo + up.elo) / 2 < max(a, b)))

    @property
    def title(self) -> str:
        """The name of the scale. Only `--build` makes versions."""
        return self.name if self.self_built and not self.built_from else f"{self.name} v{self.version}"

    @property
    def named_rungs(self) -> dict[str, Rung]:
        return {rung_name(number): rung for number, rung in enumerate(self.rungs, 1)}

    @property
    def networks(self) -> list[str]:
        return list(dict.fromkeys(rung.network for rung in self.rungs if rung.network))


def rung_name(number: int) -> str:
    return f"rung:{number}"


def read_ladder(path: Path, source: object = None) -> Ladder:
    """Read only the index, which is quick and needs no JAX. `archive` reads and writes the networks."""
    with open_zip(path, source or path) as read:
        return decode_manifest(read(INDEX, _MAX_INDEX_BYTES), Ladder, FORMAT, source or path)
