"""`zero analyze`: an agent's view of the positions in a file. `zero check`: a game's faults."""

from contextlib import closing
from pathlib import Path

from zero.agents.analysis import Analysis, analyze, read_positions
from zero.agents.checker import USUAL_GAMES, Fault, Report, check_game
from zero.agents.players import check_sims
from zero.arena.entrants import load_player, open_game
from zero.devices import Platform, use_devices
from zero.errors import BrokenCode
from zero.games.catalog import canonical_name
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.registry.selectors import find_agents


def analyze_file(
    registry: Registry,
    agent: str,
    path: Path,
    *,
    game: str | None = None,
    sims: int = RATED_SIMS,
    platform: Platform | None = None,
) -> list[Analysis]:
    check_sims(sims)
    name, (found,) = find_agents(registry, [agent], game)
    devices = use_devices(platform)
    rules = open_game(registry, name, game)
    positions = read_positions(rules, path)
    with closing(load_player(registry, rules, devices, found, sims)) as player:
        return analyze(rules, player, positions)


def check_rules(registry: Registry, game: str, games: int = USUAL_GAMES, seed: int = 0) -> Report:
    name = canonical_name(game)
    use_devices("cpu")
    try:
        return check_game(open_game(registry, name, game), games, seed)
    except BrokenCode as error:
        return Report(name, False, [Fault("error", error.problem, error.position or "-")])
