"""Train the baseline, and play one of our agents against it at equal simulations.

python benchmarks/versus_baseline.py AGENT --for 20m --sizing 2,16,32,64,0.003 [--sizing ...]

A sizing is blocks, channels, games side by side, batch size and learning rate. With several, each is trained and
plays the best so far, and the best of all plays the agent.
"""

import argparse

import baseline
from head_to_head import head_to_head

from zero.games.catalog import make_game
from zero.players.build import build_player
from zero.players.parse import parse_players
from zero.registry import Registry
from zero.registry.records import RATED_SIMS
from zero.runtime.devices import use_devices
from zero.runtime.durations import parse_duration


def sizing(text: str) -> baseline.Sizing:
    *sizes, rate = text.split(",")
    return baseline.Sizing(*map(int, sizes), float(rate))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent")
    parser.add_argument("--for", dest="seconds", type=parse_duration, required=True)
    parser.add_argument("--sizing", type=sizing, action="append", required=True)
    parser.add_argument("--games", type=int, default=200)
    arguments = parser.parse_args()
    registry, devices = Registry(), use_devices()
    name, (agent,) = parse_players(registry, [arguments.agent])
    game, best = make_game(name), None
    for each in arguments.sizing:
        model, games = baseline.train(game, devices, each, arguments.seconds, seed=0)
        challenger = baseline.player(devices, model, RATED_SIMS)
        result = best and head_to_head(game, challenger, best, arguments.games // 2)
        print(f"{each} played {games:,} games.", f"Against the best so far: {result}." if result else "", flush=True)
        if not result or result.points > result.games / 2:
            best = challenger
    ours = build_player(registry, game, devices, agent)
    print(f"{agent.name} against the best of them: {head_to_head(game, ours, best, arguments.games)}.")
