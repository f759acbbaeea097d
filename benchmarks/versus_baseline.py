"""Train the baseline, and play one of our agents against it at equal simulations.

python benchmarks/versus_baseline.py AGENT --for 20m --sizing 2,16,32,64,0.003 [--sizing ...]

A sizing is blocks, channels, games side by side, batch size and learning rate. Each is trained and played in turn.
"""

import argparse

import baseline
import numpy as np

from zero.agents.players import Player
from zero.arena.entrants import load_player
from zero.arena.matches import Fixture, play_games
from zero.arena.openings import draw_openings
from zero.arena.ratings import Games, fit
from zero.devices import use_devices
from zero.durations import parse_duration
from zero.games.catalog import make_game
from zero.games.game import Game
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, score
from zero.registry.selectors import find_agents


def head_to_head(game: Game, ours: Player, theirs: Player, games: int) -> str:
    rng = np.random.default_rng(0)
    openings = list(draw_openings(game, rng))[: games // 2]
    fixtures = [Fixture(seats, opening) for opening in openings for seats in ((0, 1), (1, 0))]
    ended = sorted(each for batch in play_games(game, {0: theirs, 1: ours}, fixtures, rng) for each in batch)
    first, scores = np.arange(len(ended)) % 2, np.array([score(*each.returns) for each in ended])
    lead = fit(Games(first, 1 - first, scores, np.arange(len(ended)) // 2), players=2, anchor=0).ratings[1]
    return f"{np.where(first, scores, 1 - scores).sum():g} of {len(ended)} points, a lead of {lead} Elo"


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
    name, (agent,) = find_agents(registry, [arguments.agent])
    game = make_game(name)
    ours = load_player(registry, game, devices, agent, RATED_SIMS)
    for each in arguments.sizing:
        model, games = baseline.train(game, devices, each, arguments.seconds, seed=0)
        result = head_to_head(game, ours, baseline.player(devices, model, RATED_SIMS), arguments.games)
        print(f"{each}, {games:,} games: {agent.name} takes {result}", flush=True)
