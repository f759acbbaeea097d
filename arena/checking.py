"""`zero check`: a game's faults."""

from zero.agents.checker import USUAL_GAMES, Fault, Report, check_game
from zero.arena.loading import open_game
from zero.devices import use_devices
from zero.errors import BrokenCode
from zero.games.catalog import canonical_name
from zero.registry import Registry


def check_rules(registry: Registry, game: str, games: int = USUAL_GAMES, seed: int = 0) -> Report:
    name = canonical_name(game)
    use_devices("cpu")
    try:
        return check_game(open_game(registry, name, game), games, seed)
    except BrokenCode as error:
        return Report(name, False, [Fault("error", error.problem, error.position or "-")])
