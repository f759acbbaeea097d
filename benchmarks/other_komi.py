"""A GTP engine that is told the komi, against the same engine that still expects the one it was trained with.

python benchmarks/other_komi.py go9-reference-v2 KOMI GAMES
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from zero.playing.agent import load_agent
from zero.playing.competitor import Competitor, Conduct
from zero.playing.gtp.engine import Engine
from zero.registry import Registry

MOST_MOVES = 162
name, komi, games = sys.argv[1], sys.argv[2], int(sys.argv[3])


def winner(black: Engine, white: Engine, referee: Engine) -> str:
    """B or W. Both sides capture dead stones and never resign, so only their search differs."""
    moves = list[str]()
    for engine in (black, white):
        engine.answer("clear_board", [])
    while moves[-2:] != ["pass", "pass"] and len(moves) < MOST_MOVES:
        colour, mover, other = (("b", black, white), ("w", white, black))[len(moves) % 2]
        moves.append(mover.answer("kgs-genmove_cleanup", [colour]))
        other.answer("play", [colour, moves[-1]])
    return referee.answer("final_score", [])[0]


with TemporaryDirectory() as home:
    agent = load_agent(Registry(Path(home)), name)
    told, untold = (Engine(Competitor(agent, Conduct(seed)), lambda: False) for seed in (0, games))
    told.answer("komi", [komi])
    as_black = Counter(winner(told, untold, told) for _ in range(games // 2))
    as_white = Counter(winner(untold, told, told) for _ in range(games // 2))
print(f"At komi {komi}, told wins {as_black['B']} of {games // 2} as Black, and {as_white['W']} as White.")
