"""Check a tic-tac-toe agent against every possible line of its opponent, from both seats.

python benchmarks/never_loses.py AGENT [--sims N]
"""

import argparse
from collections import Counter

from zero.games.catalog import make_game
from zero.games.positions import parse_position
from zero.players.analysis import analyze
from zero.players.build import build_player
from zero.players.parse import parse_player
from zero.players.spec import PlayerDefaults
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime.devices import use_devices


def results_of_all_lines(reference: str, sims: int) -> Counter[float]:
    registry, game = Registry(), make_game("tictactoe")
    player = build_player(
        registry, game, use_devices(), parse_player(registry, reference, game.name, PlayerDefaults(sims))
    )
    results: Counter[float] = Counter()
    for seat in (0, 1):
        lines, ply = [""], 0
        while lines:
            views = analyze(game, player, [parse_position(game, line) for line in lines])
            results.update(view.result[seat] for view in views if view.result)
            lines = [
                f"{line} {move}"
                for line, view in zip(lines, views, strict=True)
                if not view.result
                for move in ([view.move] if ply % 2 == seat else view.legal)
            ]
            ply += 1
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent")
    parser.add_argument("--sims", type=int, default=RATED_SIMS)
    arguments = parser.parse_args()
    found = results_of_all_lines(arguments.agent, arguments.sims)
    print(f"{found.total()} lines: {found[1]} won, {found[0]} drawn, {found[-1]} lost")
    raise SystemExit(found[-1] > 0)
