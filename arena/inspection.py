"""`zero analyze`: a registered agent's view of the positions in a file."""

from contextlib import closing
from pathlib import Path

from zero.agents.analysis import Analysis, analyze, read_positions
from zero.agents.players import check_sims
from zero.arena.entrants import load_player
from zero.devices import Platform, use_devices
from zero.games.catalog import make_game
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
    rules = make_game(name)
    positions = read_positions(rules, path)
    with closing(load_player(registry, rules, use_devices(platform), found, sims)) as player:
        return analyze(rules, player, positions)
