"""Rating well-known players on a ladder, so that a number can be read as "about GNU Go level 10"."""

from collections.abc import Mapping

from zero.arena.arena import Arena
from zero.arena.ladders.calibration import Progress
from zero.arena.ladders.selection import games_needed
from zero.arena.schedule.goal import Goal
from zero.arena.schedule.rounds import play_rounds
from zero.errors import UsageError
from zero.players.spec import AnchorSpec, EngineSpec, PlayerSpec
from zero.registry.records import Rating
from zero.storage.ladder import Landmark

_MAX_NAME = 60


def checked_landmark(name: str) -> str:
    if not ((name := name.strip()).isprintable() and 0 < len(name) <= _MAX_NAME):
        raise UsageError(f"A landmark's name is one line of up to {_MAX_NAME} characters, not {name[:80]!r}.")
    return name


def rate_landmarks(
    arena: Arena, players: Mapping[str, PlayerSpec], precision: float, progress: Progress
) -> dict[str, Landmark]:
    """By name. A stored game counts, so a second call plays none."""
    ids, rounds = arena.pool.enter(list(players.values())), list[int]()

    def count(games: int) -> None:
        rounds.append(games)
        progress("Rating landmarks", sum(rounds), max(sum(rounds), int(len(ids) * games_needed(100, precision))))

    play_rounds(arena, ids, Goal(precision=precision), on_round=count)
    ratings = arena.rating_list.ratings
    return {name: _landmark(name, players[name], ratings[id_]) for name, id_ in zip(players, ids, strict=True)}


def _landmark(name: str, spec: PlayerSpec, rating: Rating) -> Landmark:
    elo, low, high = (None if each is None else round(each) for each in (rating.value, rating.low, rating.high))
    is_in_every_home = isinstance(spec, AnchorSpec) or (isinstance(spec, EngineSpec) and spec.kind == "gnugo")
    return Landmark(name, spec.name if is_in_every_home else None, elo, low, high, rating.games)
