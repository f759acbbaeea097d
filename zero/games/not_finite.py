"""Finding the cause when compiled code meets a number that is not finite, since it cannot stop and tell."""

from zero.errors import BrokenCode, ZeroError
from zero.games.checker import check_game
from zero.games.game import Game

_GAMES = 1024


def explain_not_finite(game: Game, what: str | None = None) -> ZeroError:
    """`what` is "A reward" or "An observation", if that is known. Random games look for moves that show it."""
    for fault in check_game(game, _GAMES if not game.on_host else _GAMES // 8).faults:
        if "not finite" in fault.problem or fault.kind == "no-move":
            return BrokenCode(f"{game.name}: {fault.problem}", fault.position)
    if what:
        return BrokenCode(f"{game.name}: {what} is not finite. It is rare: random games did not show where.")
    return ZeroError(
        f"In {game.name}, a player met a number that is not finite. Either the game has a rare reward or observation "
        "like that, which random games did not show, or the network's outputs have overflowed."
    )
