"""A player as one frozen value: who plays, and how. `parse` makes one from text, and `build` makes its `Player`."""

import shlex
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, final

from zero.errors import UsageError
from zero.players import shipped
from zero.players.digests import former_bot_digest
from zero.registry import Registry
from zero.registry.identities import (
    ANCHOR_VERSION,
    BOT_VERSION,
    CHECKPOINT_VERSION,
    ENGINE_VERSION,
    GNUGO_VERSION,
    PlayerIdentity,
    engine_name,
    player_name,
    public_options,
    timed_name,
)
from zero.registry.ladders import LadderFile
from zero.registry.ratings import Ratings
from zero.registry.records import RATED_SIMS, Checkpoint, Rating
from zero.registry.standings import Standing, checkpoint_standing, named_standing, timed_standing
from zero.runtime import usercode
from zero.storage.ladder import MAX_SIMS, Rung, rung_name
from zero.storage.manifest import RunInfo

if TYPE_CHECKING:  # that module imports JAX
    from zero.storage.archive import Contents

DEFAULT_TIMEOUT = 60.0
MOVE_SECONDS = (0.01, 3600)  # the least and the most of `time=`


@dataclass(frozen=True)
class PlayerDefaults:
    """What a command gives to the players that do not say for themselves."""

    sims: int = RATED_SIMS
    timeout: float = DEFAULT_TIMEOUT  # seconds for one answer of an engine or a bot

    def __post_init__(self) -> None:
        if not 0 <= self.sims <= MAX_SIMS:
            raise UsageError(f"--sims must be from 0 (no search) to {MAX_SIMS}, not {self.sims}.")
        if not self.timeout > 0:
            raise UsageError(f"--engine-timeout must be above 0, not {self.timeout:g}.")


DEFAULTS = PlayerDefaults()
Spec = TypeVar("Spec", bound="PlayerSpec")


class PlayerSpec(ABC):
    sims: int | None = None  # simulations a move; None for a player that has no network
    is_external = False  # it runs in processes of its own

    @property
    def game(self) -> str | None:
        """The game that the player was trained for. None for a player that takes its game from the command."""
        return None

    @property
    def untimed(self) -> "PlayerSpec":
        """The agent inside a timed player. Any other player returns itself."""
        return self

    @property
    def is_slow(self) -> bool:
        """Whether the player may take seconds for each move, however many games are played at once."""
        return self.is_external

    @property
    @abstractmethod
    def name(self) -> str:
        """The printed and shared name. `parse` reads it back, except for engines and bots with unprinted options."""

    @property
    @abstractmethod
    def identity(self) -> PlayerIdentity: ...

    def standing(self, ratings: Ratings, game: str) -> Standing:
        return named_standing(ratings, self.name, game)

    @property
    def former_identity(self) -> PlayerIdentity:
        """The identity under which releases up to 0.2.0 stored this player's games."""
        return self.identity

    def bar(self, ratings: Ratings) -> Rating:
        """The rating at which an agent's expected score against this player is one half."""
        return ratings.even_with(self.name) or self.standing(ratings, "").rating


@final
@dataclass(frozen=True)
class CheckpointSpec(PlayerSpec):
    checkpoint: Checkpoint
    sims: int = RATED_SIMS
    default_sims: int = field(default=RATED_SIMS, compare=False)  # its name leaves this budget out
    untrained: int = 0  # percent of the way back to random weights, which gives the arena a weaker opponent
    epsilon: int = 0  # percent of its moves that are random, which makes a rung for a gap in a ladder
    timeout: float = field(default=DEFAULT_TIMEOUT, compare=False)  # for one answer of a tracked run's player
    version: int = field(default=CHECKPOINT_VERSION, compare=False)  # see `as_it_is_now`

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_external", self.checkpoint.run.info.player is not None)
        for budget in ("sims", "default_sims"):  # agents of some learners never search
            object.__setattr__(self, budget, self.checkpoint.run.sims(getattr(self, budget)))

    @property
    def info(self) -> RunInfo:
        return self.checkpoint.run.info

    @property
    def game(self) -> str:
        return self.info.game

    @property
    def name(self) -> str:
        return player_name(self.checkpoint.name, self.identity.name, sims=self.sims, default_sims=self.default_sims)

    @property
    def identity(self) -> PlayerIdentity:
        percent, word = (self.untrained, "faded") if self.untrained else (self.epsilon, "random")  # as they are stored
        weakened = f"{percent}% {word}" if percent else None
        return PlayerIdentity(self.checkpoint.id, self.sims, weakened, self.version)

    def standing(self, ratings: Ratings, game: str) -> Standing:
        return checkpoint_standing(ratings, self.checkpoint, self.sims, self.name)


@final
@dataclass(frozen=True)
class ExportSpec(PlayerSpec):
    """An agent that plays straight from an export, such as one that comes with zero. Its games cannot be stored."""

    file: Path
    label: str  # the name of one that comes with zero, or else its path as it was typed
    contents: "Contents" = field(compare=False)
    sims: int = RATED_SIMS
    default_sims: int = field(default=RATED_SIMS, compare=False)

    def __post_init__(self) -> None:
        for budget in ("sims", "default_sims"):
            object.__setattr__(self, budget, getattr(self, budget) * self.info.searches)

    @property
    def info(self) -> RunInfo:
        return self.contents.checkpoint.run

    @property
    def game(self) -> str:
        return self.info.game

    @property
    def name(self) -> str:
        return player_name(self.label, sims=self.sims, default_sims=self.default_sims)

    @property
    def identity(self) -> PlayerIdentity:
        raise not_imported(self.label)


@final
@dataclass(frozen=True)
class TimedSpec(PlayerSpec):
    """An agent that searches for a set time each move. Only this player's strength depends on the machine."""

    agent: CheckpointSpec | ExportSpec  # at its default search
    seconds: float

    is_slow = True

    @property
    def game(self) -> str:
        return self.agent.game

    @property
    def untimed(self) -> PlayerSpec:
        return self.agent

    @property
    def budget(self) -> str:
        return f"{self.seconds:g}s a move"

    @property
    def name(self) -> str:
        return player_name(self.agent.name, self.budget)

    @property
    def identity(self) -> PlayerIdentity:
        agent = self.agent.identity
        return PlayerIdentity(agent.checkpoint_id, None, timed_name(self.budget), agent.version)

    def standing(self, ratings: Ratings, game: str) -> Standing:
        assert isinstance(self.agent, CheckpointSpec)
        return timed_standing(ratings, self.agent.checkpoint, timed_name(self.budget), self.name)


@final
@dataclass(frozen=True)
class AnchorSpec(PlayerSpec):
    playouts: int = 0  # 0 is `random`

    @property
    def name(self) -> str:
        return f"rollout:{self.playouts}" if self.playouts else "random"

    @property
    def identity(self) -> PlayerIdentity:
        return PlayerIdentity(None, None, self.name, ANCHOR_VERSION)


@final
@dataclass(frozen=True)
class RungSpec(PlayerSpec):
    number: int  # from 1
    rung: Rung
    file: Path = field(compare=False)  # its ladder's

    def __post_init__(self) -> None:
        object.__setattr__(self, "sims", self.rung.sims if self.rung.network else None)

    @property
    def name(self) -> str:
        return rung_name(self.number)

    @property
    def identity(self) -> PlayerIdentity:
        return PlayerIdentity.of_rung(self.name, self.rung)


def rung_specs(found: LadderFile) -> list[RungSpec]:
    return [RungSpec(number, rung, found.path) for number, rung in enumerate(found.ladder.rungs, 1)]


@final
@dataclass(frozen=True)
class EngineSpec(PlayerSpec):
    kind: str  # gtp, gomocup, uci or gnugo
    command: str = field(compare=False)  # as a shell would read it; for gnugo, the level
    digest: str  # see `digests`; for gnugo, the level
    timeout: float = field(default=DEFAULT_TIMEOUT, compare=False)
    options: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # for uci: `nodes`, and the engine's own

    is_external = True

    @property
    def name(self) -> str:
        if self.kind == "gnugo":
            return f"gnugo:{self.command}"
        shown = public_options("".join(f",{key}={value}" for key, value in self.options))
        return engine_name(self.kind, self.command, self.digest, shown)

    @property
    def identity(self) -> PlayerIdentity:
        return PlayerIdentity(None, None, self.name, GNUGO_VERSION if self.kind == "gnugo" else ENGINE_VERSION)

    @property
    def former_identity(self) -> PlayerIdentity:
        if self.kind == "uci":
            return self.identity
        return PlayerIdentity(None, None, f"{self.kind}:{self.command}", 1).without_secrets()


@final
@dataclass(frozen=True)
class BotSpec(PlayerSpec):
    """A bot: a user's class that chooses moves."""

    reference: str = field(compare=False)  # with its folder, and without options
    file: Path = field(compare=False)
    options: usercode.Options
    digest: str  # see `digests`
    source_digest: str = field(compare=False)  # the digest without the options
    timeout: float = field(default=DEFAULT_TIMEOUT, compare=False)

    is_external = True

    @property
    def name(self) -> str:
        shown = public_options(usercode.spell_options(self.options))
        return player_name(usercode.name_of(self.reference) + shown, self.digest)

    @property
    def identity(self) -> PlayerIdentity:
        return PlayerIdentity(None, None, self.name, BOT_VERSION)

    @property
    def former_identity(self) -> PlayerIdentity:
        name = usercode.name_of(self.reference) + usercode.spell_options(self.options)
        digest = former_bot_digest(self.file, self.options)
        return PlayerIdentity(None, None, player_name(name, digest), 1).without_secrets()


def as_it_is_now(registry: Registry, spec: Spec) -> Spec:
    """The spec with the current version of its run's own class, since editing that class makes another player."""
    if isinstance(spec, TimedSpec):
        return replace(spec, agent=as_it_is_now(registry, spec.agent))
    if isinstance(spec, CheckpointSpec):
        with suppress(UsageError):  # the class is not at hand, which building the player reports
            return replace(spec, version=registry.sources.own_code(spec.info).version)
    return spec


def not_imported(name: str) -> UsageError:
    what = f"{name} comes with zero, but" if shipped.file_of(name) else name
    return UsageError(f"{what} is not in this home yet. Add it: zero import {shlex.quote(name)}")
