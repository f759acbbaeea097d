"""A timed agent that keeps its tree between moves, against the same agent that does not.

python benchmarks/tree_reuse.py go9-reference-v2 SECONDS GAMES
"""

import sys
from tempfile import TemporaryDirectory
from unittest import mock

import zero
from zero.players import build
from zero.players.timed import TimedPlayer

agent, seconds, games = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
marked = seconds + 0.001  # another name for the one that forgets, which then gets the same time


def forgetful_if_marked(devices: object, network: object, asked: float) -> TimedPlayer:
    player = TimedPlayer(devices, network, seconds)
    if asked != seconds:
        player.keep = lambda history, nodes: None
    return player


with TemporaryDirectory() as home, mock.patch.object(build, "TimedPlayer", forgetful_if_marked):
    name = zero.import_agent(agent, home=home)
    match = zero.run_match(f"{name},time={seconds}s", f"{name},time={marked:.3f}s", games=games, seed=0, home=home)
print(f"Keeping the tree won {match.wins}, drew {match.draws} and lost {match.losses}: {match.lead} Elo")
