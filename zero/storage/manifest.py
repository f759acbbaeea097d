"""What is written beside weights: how to rebuild the player, where it came from, and what it cost."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from zero.errors import Damaged, ZeroError
from zero.storage.folders import reading

T = TypeVar("T")

FORMAT = 2
MANIFEST, WEIGHTS = "manifest.json", "weights"  # in a checkpoint's folder

Count = Annotated[int, Meta(ge=0, le=2**62)]
Label = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f-\x9f]*\Z", max_length=200)]
Blocks = Annotated[int, Meta(ge=0, le=64)]
Channels = Annotated[int, Meta(ge=1, le=2048)]


class NetworkSpec(Struct, frozen=True):
    kind: Label  # a built-in one, or the name of a user's class
    blocks: Blocks
    channels: Channels
    model: bool = False  # it also learns the rules, and searches in those


class Size(Struct, frozen=True):
    """The settings that may grow during a run."""

    blocks: Blocks
    channels: Channels
    sims: Annotated[int, Meta(ge=0, le=4096)]  # of self-play; 0 if the learner does not search

    def __str__(self) -> str:
        return f"{self.blocks} block{'s' * (self.blocks != 1)} of {self.channels} channels, {self.sims} simulations"


class Segment(Struct, frozen=True):
    """One stretch of training on one kind of hardware."""

    platform: Literal["cpu", "gpu", "tpu"]
    device: Label  # the kind, as JAX names it
    chips: Annotated[int, Meta(ge=1, le=10**6)]  # over all hosts; cores on a CPU
    hosts: Annotated[int, Meta(ge=1, le=10**6)]
    seconds: Annotated[float, Meta(ge=0, le=1e10)]
    worker_seconds: dict[Label, Annotated[float, Meta(ge=0, le=1e16)]] = {}  # of asynchronous workers, by their device


class Cost(Struct, frozen=True):
    iteration: Count = 0
    games: Count = 0
    positions: Count = 0
    segments: tuple[Segment, ...] = ()
    comparisons: Count = 0  # that a judge has made

    @property
    def seconds(self) -> float:
        return sum(segment.seconds for segment in self.segments)

    @property
    def hours_by_device(self) -> dict[str, float]:
        hours: dict[str, float] = {}
        for segment in self.segments:
            for device, seconds in [(segment.device, segment.seconds * segment.chips), *segment.worker_seconds.items()]:
                hours[device] = hours.get(device, 0) + seconds / 3600
        return hours

    @property
    def device(self) -> str:
        return "+".join(self.hours_by_device)

    @property
    def device_hours(self) -> float:
        return sum(self.hours_by_device.values())


class Ancestor(Struct, frozen=True):
    agent: Label
    cost: Cost


class Opponent(Struct, frozen=True):
    """An agent that `--opponent` named."""

    agent: Label  # `RUN@40`, or `RUN@40 (8 sims)` if it does not take `opponent_sims`; a resumed run parses this
    typed: Label  # such as `best`
    network: NetworkSpec | None = None  # None for an anchor
    sha256: Label | None = None
    searches: bool = False


class Team(Struct, frozen=True):
    """Learners that train in the same games. Each has a run, and the first run has the resume state of all."""

    uid: Label
    name: Label  # `--name`, which starts the names of the runs
    labels: Annotated[tuple[Label, ...], Meta(min_length=2)]  # of the learners, such as `ppo` and `ppo_2`
    member: Count  # which of them this is


class Judging(Struct, frozen=True):
    """Of a run that learns from a judge's preferences. All but `judge` are settings."""

    judge: Label  # a built-in one, or the name of a user's function
    comparisons: Annotated[int, Meta(ge=8, le=100_000)] = 1000
    clip_moves: Annotated[int, Meta(ge=1, le=256)] = 25
    reward_models: Annotated[int, Meta(ge=2, le=16)] = 3


class Origin(Struct, frozen=True):
    """What is fixed when a run starts."""

    uid: Label  # the same in every home folder, whatever the run is called there
    name: Label
    game: Label
    rules_version: Count
    observation_version: Count
    algorithm: Label
    config: dict[Label, Any]
    seed: Count
    zero_version: Label
    jax_version: Label
    ancestors: tuple[Ancestor, ...] = ()  # the agent that `--from` named, then the one that it came from...
    seats: Count = 2
    fingerprint: Label | None = None  # of the file of a user's game
    network_fingerprint: Label | None = None  # likewise
    searches: bool = True  # if not, its agents play straight from the policy
    opponents: tuple[Opponent, ...] = ()
    player: Label | None = None  # of a tracked run: the name of the user's class that plays its files
    team: Team | None = None
    judging: Judging | None = None

    @property
    def own_code(self) -> str:
        """What `--network` would supply, if it names a user's class."""
        return self.player or str(self.config.get("network"))


class Manifest(Struct, frozen=True):
    format: int
    run: Origin
    network: NetworkSpec
    cost: Cost
    sha256: Label  # of the weights: see `weights.digest`


Elo = Annotated[float, Meta(ge=-1e15, le=1e15)]  # or a mean return


class PastRating(Struct, frozen=True):
    """A point of a run's curve, as the home that exported it had it."""

    cost: Cost
    sims: Count
    elo: Elo | None
    elo_low: Elo | None
    elo_high: Elo | None
    rated_games: Count
    ladder: Label | None = None  # the name and version of the one that it is on


class _Versioned(Struct):
    format: int


def encode_manifest(manifest: Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"


def decode_manifest(data: bytes, kind: type[T], newest_format: int, source: object) -> T:
    try:
        if (found := msgspec.json.decode(data, type=_Versioned).format) > newest_format:
            raise ZeroError(f"{source} has format {found}; this zero reads up to {newest_format}. Upgrade zero.")
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise Damaged(f"{source} is damaged: its manifest is not valid ({error}).") from None


def read_manifest(folder: Path, kind: type[T], newest_format: int) -> T:
    with reading(folder):
        data = (folder / MANIFEST).read_bytes()
    return decode_manifest(data, kind, newest_format, folder)
