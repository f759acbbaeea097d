"""Which ladder a game has: the one last built or imported in this home, or else the one that comes with zero."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from zero.errors import Damaged
from zero.games import builtin
from zero.games.catalog import short_name
from zero.registry.names import nearest_name
from zero.storage.folders import check_suffix, write_file
from zero.storage.ladder import SUFFIX, Ladder, read_ladder
from zero.storage.manifest import Rules

SHIPPED = Path(builtin.__file__).with_name("ladders")


class LadderFile(NamedTuple):
    ladder: Ladder
    path: Path

    @property
    def is_shipped(self) -> bool:
        return self.path.parent == SHIPPED

    def export(self, path: Path | None = None) -> Path:
        """Copy the ladder's file to `path`, which may be a folder."""
        if path is None or path.is_dir():
            path = (path or Path()) / f"{self.ladder.name}-v{self.ladder.version}{SUFFIX}"
        check_suffix(path, [SUFFIX])
        write_file(path, self.path.read_bytes())
        return path

    def rows(self) -> list["RungRow"]:
        """A row for each rung, weakest first."""
        return [
            RungRow(
                name, each.elo, self.ladder.title, each.margin, each.source, each.algorithm, each.sims, each.epsilon
            )
            for name, each in self.ladder.named_rungs.items()
        ]


class RungRow(Struct, frozen=True):
    """A row of `zero ladder`. Fields may be added, never renamed."""

    agent: str
    elo: int
    ladder: str
    gap_margin: int  # how closely its distance from the rung below was measured
    source: str  # the player that it is a copy of
    algorithm: str | None
    sims: int
    random_percent: int  # the share of its moves that are random


class Ladders:
    """A home's ladder files, `ladders/GAME/1.ladder` and so on. The newest is used, and older ones are kept."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def find(self, game: str, rules_digest: str = "") -> LadderFile | None:
        """The ladder in use for a canonical game name. One that matches `rules_digest` is preferred to a newer one."""
        shipped, newest_first = self.shipped(game), [*map(_read, reversed(self._paths(game)))]
        fitting = (
            each for each in newest_first if rules_digest and each.ladder.conditions.rules_digest == rules_digest
        )
        own = next(fitting, None) or next(iter(newest_first), None)
        if shipped and own and own.ladder.self_built:
            return shipped
        if not (own and shipped and shipped.ladder.name == own.ladder.name):
            return own or shipped
        if shipped.ladder.version > own.ladder.version:
            return shipped
        return own._replace(ladder=own.ladder.with_curves_of(shipped.ladder))

    def for_rules(self, rules: Rules) -> Ladder | None:
        """The ladder that fits `rules`, as far as can be told without running the game."""
        if (found := self.find(rules.game, rules.digest)) is None:
            return None
        needs = found.ladder.conditions
        fits = needs.rules_version == rules.version and needs.rules_digest in ("", rules.digest)
        return found.ladder if fits else None

    def known(self, game: str) -> list[LadderFile]:
        """All of the game's ladders, including those that are no longer in use."""
        return [*map(_read, self._paths(game)), *filter(None, [self.shipped(game)])]

    def files(self) -> list[Path]:
        """Those of every game."""
        return sorted(self._home.glob(f"ladders/*/*{SUFFIX}"))

    def stamp(self, game: str) -> list[tuple[int, int]]:
        """A value that changes whenever one of the game's ladders does."""
        return [((status := path.stat()).st_mtime_ns, status.st_size) for path in self._paths(game)]

    def variants(self, game: str) -> set[str]:
        """The full names, with options, of the variants of `game` that have a ladder in this home."""
        firsts = self._home.glob(f"ladders/{nearest_name(short_name(game))}-*/1{SUFFIX}")
        return {_read(path).ladder.game for path in firsts}

    def next_path(self, game: str) -> Path:
        """The path at which a new ladder becomes the game's current one."""
        (folder := self._folder(game)).mkdir(parents=True, exist_ok=True)
        return folder / f"{max((int(path.stem) for path in self._paths(game)), default=0) + 1}{SUFFIX}"

    def spare_path(self, ladder: Ladder) -> Path:
        """Where to keep a ladder that is not in use."""
        return self.next_path(ladder.game).with_name(f"spare-{nearest_name(ladder.name)}{SUFFIX}")

    def shipped(self, game: str) -> LadderFile | None:
        return next((_read(path) for path in SHIPPED.glob(f"*{SUFFIX}") if path.stem == game), None)

    def _paths(self, game: str) -> list[Path]:
        numbered = (path for path in self._folder(game).glob(f"*{SUFFIX}") if path.stem.isdecimal())
        return sorted(numbered, key=lambda path: int(path.stem))

    def _folder(self, game: str) -> Path:
        digest = hashlib.sha256(game.encode()).hexdigest()[:8]  # a game's full name may hold any character
        return self._home / "ladders" / f"{nearest_name(short_name(game))}-{digest}"


def _read(path: Path) -> LadderFile:
    try:
        return LadderFile(read_ladder(path), path)
    except Damaged as error:
        raise Damaged(f"{error} Put a good copy back, or set it aside with `zero doctor --repair`.") from None
