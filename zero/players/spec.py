"""A player as one frozen value: who plays, and how. `parse` makes one from text, and `build` makes its `Player`."""

import hashlib
import importlib.util
import os
import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, final

from zero.errors import UsageError
from zero.players import shipped
from zero.registry.ladders import LadderFile
from zero.registry.ratings import Ratings
from zero.registry.records import RATED_SIMS, Checkpoint, PlayerIdentity, player_name
from zero.registry.standings import Standing, checkpoint_standing, named_standing, timed_standing
from zero.runtime import usercode
from zero.storage.ladder import MAX_SIMS, Rung, rung_name
from zero.storage.manifest import Origin

if TYPE_CHECKING:  # that module imports JAX
    from zero.storage.archive import Contents

# A new version is a new player, with no games. Raise one when the same player could choose other moves.
# Rungs never change: their search must stay as it was when their ladder was calibrated.
SEARCH_VERSION = 1
TIMED_SEARCH_VERSION = 1
ANCHOR_VERSION = 1  # raising this changes every rating
ENGINE_VERSION = 1  # such as for another time limit
BOT_VERSION = 1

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


class PlayerSpec(ABC):
    sims: int | None = None  # simulations a move; None for a player that has no network
    is_external = False  # it runs in processes of its own

    @property
    def game(self) -> str | None:
        """The one that it was trained for. None for a player that takes its game from the command."""
        return None

    @property
    def untimed(self) -> "PlayerSpec":
        """Itself, or the agent to which it gives a time."""
        return self

    @property
    def is_slow(self) -> bool:
        """It may take seconds for each move, however many games are played at once."""
        return self.is_external

    @property
    @abstractmethod
    def name(self) -> str:
        """As it is printed. `parse` reads it back, but for a weakened checkpoint, or a bot in another folder."""

    @property
    @abstractmethod
    def identity(self) -> PlayerIdentity: ...

    def standing(self, ratings: Ratings, game: str) -> Standing:
        return named_standing(ratings, self.name, game)


@final
@dataclass(frozen=True)
class CheckpointSpec(PlayerSpec):
    checkpoint: Checkpoint
    sims: int = RATED_SIMS
    default_sims: int = field(default=RATED_SIMS, compare=False)  # its name leaves this budget out
    faded: int = 0  # percent of the way back to untrained weights, which makes a stepping stone for the arena
    epsilon: int = 0  # percent of its moves that are random, which makes a rung for a gap in a ladder
    timeout: float = field(default=DEFAULT_TIMEOUT, compare=False)  # for one answer of a tracked run's player

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_external", self.checkpoint.run.origin.player is not None)
        for budget in ("sims", "default_sims"):  # agents of some learners never search
            object.__setattr__(self, budget, self.checkpoint.run.sims(getattr(self, budget)))

    @property
    def origin(self) -> Origin:
        return self.checkpoint.run.origin

    @property
    def game(self) -> str:
        return self.origin.game

    @property
    def name(self) -> str:
        return player_name(self.checkpoint.name, self.identity.name, sims=self.sims, default_sims=self.default_sims)

    @property
    def identity(self) -> PlayerIdentity:
        weakened = f"{self.faded}% faded" if self.faded else f"{self.epsilon}% random" if self.epsilon else None
        return PlayerIdentity(self.checkpoint.id, self.sims, weakened, SEARCH_VERSION)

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
            object.__setattr__(self, budget, getattr(self, budget) * self.origin.searches)

    @property
    def origin(self) -> Origin:
        return self.contents.checkpoint.run

    @property
    def game(self) -> str:
        return self.origin.game

    @property
    def name(self) -> str:
        return player_name(self.label, sims=self.sims, default_sims=self.default_sims)

    @property
    def identity(self) -> PlayerIdentity:
        raise not_imported(self.label)


@final
@dataclass(frozen=True)
class TimedSpec(PlayerSpec):
    """An agent that searches for so long each move. Unlike any other's, its strength depends on the machine."""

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
        return PlayerIdentity(self.agent.identity.checkpoint_id, None, self.budget, TIMED_SEARCH_VERSION)

    def standing(self, ratings: Ratings, game: str) -> Standing:
        assert isinstance(self.agent, CheckpointSpec)
        return timed_standing(ratings, self.agent.checkpoint, self.budget, self.name)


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
    kind: str  # gtp, gomocup or gnugo
    command: str  # as a shell would read it; for gnugo, the level
    timeout: float = field(default=DEFAULT_TIMEOUT, compare=False)

    is_external = True

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.command}"

    @property
    def identity(self) -> PlayerIdentity:
        return PlayerIdentity(None, None, self.name, ENGINE_VERSION)


@final
@dataclass(frozen=True)
class BotSpec(PlayerSpec):
    """A user's class."""

    reference: str = field(compare=False)  # with its folder, and without options
    file: Path = field(compare=False)
    options: usercode.Options
    digest: str  # see `bot_digest`
    source_digest: str = field(compare=False)  # the same, without the files that its options name
    timeout: float = field(default=DEFAULT_TIMEOUT, compare=False)

    is_external = True

    @property
    def name(self) -> str:
        return player_name(usercode.name_of(self.reference) + usercode.spell_options(self.options), self.digest)

    @property
    def identity(self) -> PlayerIdentity:
        return PlayerIdentity(None, None, self.name, BOT_VERSION)


def bot_digest(file: Path, options: usercode.Options) -> str:
    """A hash of a bot's text, however its lines end, and of each file that an option names, such as its weights."""
    with usercode.blamed(file, f"Reading {file.name}"):
        sha = hashlib.sha256(importlib.util.decode_source(usercode.read_bytes(file)).encode())
    for _, value in sorted(options.items()):
        if isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113, since a word may be too long for a path
            with Path(value).open("rb") as data:
                sha.update(hashlib.file_digest(data, "sha256").digest())
    return sha.hexdigest()[:8]


def not_imported(name: str) -> UsageError:
    what = f"{name} comes with zero, but" if shipped.file_of(name) else name
    return UsageError(f"{what} is not in this home yet. Add it: zero import {shlex.quote(name)}")
