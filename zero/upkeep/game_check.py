"""`zero check`: a game's faults, and its structure."""

from msgspec.structs import replace

from zero.errors import BrokenCode
from zero.games.catalog import canonical_name
from zero.games.checker import Fault, Report, check_game
from zero.players.rules import load_game
from zero.recipes.structure.description import describe_structure
from zero.registry import Registry
from zero.runtime.devices import use_devices


def check_rules(registry: Registry, game: str, games: int, seed: int) -> Report:
    name = canonical_name(game)
    use_devices("cpu")
    try:
        report = check_game(rules := load_game(registry, name, game), games, seed)
        return replace(report, structure=describe_structure(rules)) if report.ok and not rules.state_layout else report
    except BrokenCode as error:
        return Report(name, False, [Fault("error", error.problem, error.position or "-")])
