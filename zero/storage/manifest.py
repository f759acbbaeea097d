"""What is written beside weights: how to rebuild the player, where it came from, and what it cost."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, cast

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from zero.errors import Damaged, ZeroError
from zero.storage import recipe as recipes
from zero.storage.folders import reading
from zero.storage.recipe import SEARCH_VERSION, Blocks, Channels, Label, NetworkSpec, Recipe
from zero.storage.structure import Structure

T = TypeVar("T")

FORMAT = 4
MANIFEST, WEIGHTS = "manifest.json", "weights"  # in a checkpoint's folder

Count = Annotated[int, Meta(ge=0, le=2**62)]


class Size(Struct, frozen=True):
    """The settings that may grow during a run."""

    blocks: Blocks
    channels: Channels
    sims: Annotated[int, Meta(ge=0, le=4096)]  # of self-play; 0 if the learner does not search

    def __str__(self) -> str:
        return f"{self.blocks} block{'s' * (self.blocks != 1)} of {self.channels} channels, {self.sims} simulations"


class GrowthStage(Struct, frozen=True):
    positions: Count  # that the run must have played
    size: Size


class Segment(Struct, frozen=True):
    """One stretch of training on one kind of hardware."""

    platform: Literal["cpu", "gpu", "tpu"]
    device: Label  # the kind, as JAX names it
    chips: Annotated[int, Meta(ge=1, le=10**6)]  # over all hosts; cores on a CPU
    hosts: Annotated[int, Meta(ge=1, le=10**6)]
    seconds: Annotated[float, Meta(ge=0, le=1e10)]
    worker_seconds: dict[Label, Annotated[float, Meta(ge=0, le=1e16)]] = {}  # of asynchronous workers, by their device
    startup_seconds: Annotated[float, Meta(ge=0, le=1e10)] | None = None  # of its `seconds`: starting and compiling
    id: Label | None = None  # drawn by the process that trained it, so that copies of a run can be told apart


class Cost(Struct, frozen=True):
    iteration: Count = 0
    games: Count = 0
    positions: Count = 0
    segments: tuple[Segment, ...] = ()
    comparisons: Count = 0  # that a judge has made
    recorded_games: Count = 0  # that it has learned from. Each pass over one also counts in `games`.

    @property
    def seconds(self) -> float:
        return sum(segment.seconds for segment in self.segments)

    @property
    def startup_seconds(self) -> float | None:
        """None if a segment is from a release that did not record its start-up time."""
        known = [each.startup_seconds for each in self.segments if each.startup_seconds is not None]
        return sum(known) if len(known) == len(self.segments) else None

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


class Budget(Struct, frozen=True):
    """Limits on a run's total training. The run ends at whichever comes first."""

    seconds: float | None = None
    iterations: int | None = None
    counts_startup: bool = True  # a sweep's does not, so that no run pays for what another finds in the cache

    def seconds_of(self, cost: Cost) -> float:
        return cost.seconds - (0 if self.counts_startup else sum(each.startup_seconds or 0 for each in cost.segments))

    def share(self, seconds: float, iterations: float) -> float:
        """The fraction of the budget that this much training uses, by whichever limit is nearer."""
        return max(seconds / (self.seconds or math.inf), iterations / (self.iterations or math.inf))

    def is_spent(self, cost: Cost) -> bool:
        return self.seconds_of(cost) >= (self.seconds or math.inf) or cost.iteration >= (self.iterations or math.inf)


class Ancestor(Struct, frozen=True):
    agent: Label
    cost: Cost


class Opponent(Struct, frozen=True, omit_defaults=True):
    """An agent that `--opponent` named."""

    agent: Label  # `RUN@40`, or `RUN@40 (8 sims)` if it does not take `opponent_sims`; a resumed run parses this
    typed: Label  # such as `best`
    sha256: Label | None = None
    searches: bool = False
    recipe: Recipe | None = None
    earlier_network: NetworkSpec | None = field(default=None, name="network")  # before format 4, in place of a recipe

    def recipe_for(self, game: str) -> Recipe | None:
        """The opponent's recipe, or None for an anchor."""
        return recipes.earlier_recipe(game, self.earlier_network) if self.earlier_network else self.recipe

    def with_network_at(self, game: str, place: Callable[[str], str]) -> "Opponent":
        """A copy in which `place` has mapped the name or the path of a user's network."""
        if (recipe := self.recipe_for(game)) is None:
            return self
        network = replace(recipe.network, kind=place(recipe.network.kind))
        return replace(self, recipe=replace(recipe, network=network), earlier_network=None)


class Team(Struct, frozen=True):
    """Learners that train in the same games. Each has a run, and the first run has the resume state of all."""

    uid: Label
    name: Label  # `--name`, which starts the names of the runs
    labels: Annotated[tuple[Label, ...], Meta(min_length=2)]  # of the learners, such as `ppo` and `ppo_2`
    member: Count  # this run's index in `labels`

    def share_of(self, whole: Cost) -> Cost:
        """The cost of each run. They share the team's time equally."""
        return _with_time_scaled(whole, 1 / len(self.labels))

    def whole_of(self, share: Cost) -> Cost:
        return _with_time_scaled(share, len(self.labels))


def _with_time_scaled(cost: Cost, factor: float) -> Cost:
    segments = (
        replace(each, seconds=factor * each.seconds, startup_seconds=(start := each.startup_seconds) and factor * start)
        for each in cost.segments
    )
    return replace(cost, segments=tuple(segments))


class Judging(Struct, frozen=True):
    """How a run learns from a judge's preferences. All fields but `judge` are settings."""

    judge: Label  # a built-in one, or the name of a user's function
    comparisons: Annotated[int, Meta(ge=8, le=100_000)] = 1000
    clip_moves: Annotated[int, Meta(ge=1, le=256)] = 25
    reward_models: Annotated[int, Meta(ge=2, le=16)] = 3


class Records(Struct, frozen=True):
    """The recorded games that a run learns from."""

    digest: Label  # of their files' names and sizes
    share: Annotated[float, Meta(gt=0, le=1)]  # the most of the budget that goes to them


class Rules(NamedTuple):
    """Identifies a game's rules. Agents share a rating scale only if their rules are equal."""

    game: str
    version: int  # as the game declares it
    digest: str = ""  # of what a user's game does


class RunInfo(Struct, frozen=True):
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
    fingerprint: Label | None = None  # of the code of a user's game
    network_fingerprint: Label | None = None  # of a user's network, or of the player of a tracked run
    searches: bool = True  # if not, its agents play straight from the policy
    opponents: tuple[Opponent, ...] = ()
    player: Label | None = None  # of a tracked run: the name of the user's class that plays its files
    team: Team | None = None
    judging: Judging | None = None
    rules_digest: Label = ""  # these two are of a user's game: see `seeded_play`
    observation_checksum: float | None = None
    adapter_version: Count = 1
    search_version: Annotated[int, Meta(ge=1, le=SEARCH_VERSION)] = 1
    growth: Annotated[tuple[GrowthStage, ...], Meta(max_length=100)] | None = None  # None before format 4
    structure: Structure | None = None  # these two are of its recipe
    samples: bool = False
    records: Records | None = None

    def recorded_games(self, cost: Cost) -> int | None:
        """How many recorded games a checkpoint and its ancestors have learned from. None if it had no such help."""
        count = cost.recorded_games + sum(each.cost.recorded_games for each in self.ancestors)
        return count if count or self.records else None

    @property
    def recipe_settings(self) -> dict[str, Any]:
        """The settings `encoder` and `tactics`, which a run from before format 4 does not have in its config."""
        return {key: self.config.get(key, earlier) for key, earlier in recipes.earlier_settings(self.game).items()}

    def recipe_with(self, network: NetworkSpec) -> Recipe:
        parts = self.recipe_settings
        return Recipe(parts["encoder"], parts["tactics"], network, self.search_version, self.structure, self.samples)

    @property
    def own_code(self) -> str:
        """What `--network` would supply, if it names a user's class."""
        return self.player or str(self.config.get("network"))


class Manifest(Struct, frozen=True, omit_defaults=True):
    format: int
    run: RunInfo
    cost: Cost
    sha256: Label  # of the weights: see `weights.digest`
    stored_recipe: Recipe | None = field(default=None, name="recipe")
    earlier_network: NetworkSpec | None = field(default=None, name="network")  # before format 4, in place of a recipe

    def __post_init__(self) -> None:
        if not (self.stored_recipe or self.earlier_network):
            raise ValueError("it has no recipe")

    @property
    def recipe(self) -> Recipe:
        return self.stored_recipe or recipes.earlier_recipe(self.run.game, cast(NetworkSpec, self.earlier_network))


Elo = Annotated[float, Meta(ge=-1e15, le=1e15)]  # or a mean return


class PastRating(Struct, frozen=True):
    """A point of a run's curve, as the home that exported it had it."""

    cost: Cost
    sims: Count
    elo: Elo | None
    elo_low: Elo | None
    elo_high: Elo | None
    rated_games: Count
    ladder: Label | None = None  # the title of the ladder that the rating is on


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
