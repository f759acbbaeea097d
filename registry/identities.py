"""The identity under which a player's games are stored, and the player's name.

Names are shared, in exports, reports and game records. So they hold no command, path or key: a hash stands for those.
"""

import hashlib
import re
import shlex
from pathlib import PurePath

from msgspec import Struct

from zero.runtime.machine import machine_id
from zero.storage.ladder import Ladder, Rung

# A new version is a new player, with no games. Raise one when the same player could choose other moves.
CHECKPOINT_VERSION = 1  # never raised, since a checkpoint stores its recipe; an edited class of the user's has a digest
ANCHOR_VERSION = 1  # raising this changes every rating
GNUGO_VERSION = 1
ENGINE_VERSION = 2  # raise it when the time limit changes, say. Version 1 named an engine by its whole command.
BOT_VERSION = 1

_BOT = re.compile(r"(?P<code>[^,]+:[^,]+)(?P<options>(,.*)?) \((?P<digest>[0-9a-f]{8})\)")
_PLAIN_VALUE = re.compile(r"[-+]?(\d{1,9}(\.\d*)?(e[-+]?\d+)?|inf|nan)|[^\W\d]{1,16}\d{0,2}")  # a number or a word
_SECRET_KEY = re.compile("key|token|secret|pass|auth|credential", re.IGNORECASE)


class PlayerIdentity(Struct, frozen=True):
    """Players with equal identities are one player."""

    checkpoint_id: int | None
    sims: int | None
    name: str | None  # of a player with no checkpoint. Or how a checkpoint is weakened or, with no `sims`, timed.
    version: int  # of the code that picks its moves: a digest for a rung, and for a user's class that was edited

    @property
    def is_timed(self) -> bool:
        return self.checkpoint_id is not None and self.sims is None

    @property
    def is_weakened(self) -> bool:
        return self.sims is not None and self.name is not None

    @property
    def epsilon(self) -> int:
        """The percentage of a checkpoint's moves that are random."""
        return int(found[1]) if (found := re.fullmatch(r"(\d{1,3})% random", self.name or "")) else 0

    @property
    def is_rung(self) -> bool:
        return self.checkpoint_id is None and (self.name or "").removeprefix("rung:").isdecimal()

    @staticmethod
    def of_rung(name: str, rung: Rung) -> "PlayerIdentity":
        return PlayerIdentity(None, None, name, rung.digest)

    def without_secrets(self) -> "PlayerIdentity":
        """Releases up to 0.2.0 stored an engine's whole command, and all of a bot's options."""
        if self.checkpoint_id is not None or not (name := self.name):
            return self
        protocol, _, command = name.partition(":")
        if protocol in ("gtp", "gomocup"):
            hashed = engine_name(protocol, command, short_hash(name.encode()))
            return PlayerIdentity(None, None, hashed, ENGINE_VERSION) if self.version == 1 else self
        if (bot := _BOT.fullmatch(name)) and (shown := public_options(bot["options"])) != bot["options"]:
            return PlayerIdentity(None, None, player_name(bot["code"] + shown, short_hash(name.encode())), self.version)
        return self


def short_hash(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:8]


def engine_name(protocol: str, command: str, digest: str, options: str = "") -> str:
    try:
        program = PurePath(shlex.split(command)[0]).name
    except (ValueError, IndexError):
        program = "engine"
    return player_name(f"{protocol}:{program}{options}", digest)


def public_options(spelled: str) -> str:
    """The options in `,KEY=VALUE,...` that are safe to share: numbers and short words, under no secret-like key."""
    pairs = (pair.partition("=") for pair in spelled.split(",")[1:])
    plain = ((key, value) for key, _, value in pairs if _PLAIN_VALUE.fullmatch(value))
    return "".join(f",{key}={value}" for key, value in plain if not _SECRET_KEY.search(key))


def timed_name(budget: str) -> str:
    """A timed player's name includes the machine, since its strength depends on the hardware."""
    return f"{budget} on {machine_id()}"


def player_name(base: str, *remarks: str | None, sims: int | None = None, default_sims: int | None = None) -> str:
    """How every player is printed, as in `go9-1@40 (256 sims)`. The default search is left out."""
    words = [*filter(None, remarks), *[f"{sims} sims"] * (sims not in (None, default_sims))]
    return f"{base} ({', '.join(words)})" if words else base


def remarks_on(player: PlayerIdentity) -> list[str | None]:
    """What tells a checkpoint's player from the others with its weights, besides its simulations."""
    how = player.name
    if how and player.is_timed:
        how = how.removesuffix(timed_name("")) if " on " in how else f"{how} on some machine"
    return [how, None if player.version == CHECKPOINT_VERSION else f"edited code {player.version % 16**4:04x}"]


def own_name(name: str, version: int, ladder: Ladder | None) -> str:
    """The name of a player without a checkpoint. A rung of a former ladder is told apart from today's `rung:K`."""
    if not name.removeprefix("rung:").isdecimal():
        return name
    rung = ladder and ladder.named_rungs.get(name)
    return name if rung and rung.digest == version else f"{name} (of another ladder, {version % 16**4:04x})"
