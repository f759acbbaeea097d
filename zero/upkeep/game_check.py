"""`zero check`: a game's faults, its structure, and what its moves cost."""

from msgspec.structs import replace

from zero.errors import BrokenCode
from zero.games.catalog import canonical_name
from zero.games.checker import Fault, Report, check_game
from zero.games.move_cost import move_microseconds
from zero.players.rules import load_game
from zero.recipes.structure.description import describe_structure
from zero.registry import Registry
from zero.runtime.devices import use_devices


def check_rules(registry: Registry, game: str, games: int, seed: int) -> Report:
    name = canonical_name(game)
    use_devices("cpu")
    try:
        report = check_game(rules := load_game(registry, name, game), games, seed)
        if not report.ok:
            return report
        structure = () if rules.state_layout else describe_structure(rules)
        return replace(report, structure=structure, move_microseconds=move_microseconds(rules))
    except BrokenCode as error:
        return Report(name, False, [Fault("error", error.problem, error.position or "-")])
