"""How often zero counts a finished game of Go as GNU Go does. `gnugo_games.py` makes the file.

python benchmarks/dead_stones.py games.tsv [GAME]
"""

import sys
from pathlib import Path

import numpy as np

from zero.games.catalog import make_game
from zero.games.game_node import GameNode
from zero.playing.go_count import Count
from zero.playing.go_referee import assess

game = make_game([*sys.argv, "go9"][2])
rows = []
for line in Path(sys.argv[1]).read_text().splitlines():
    score, _, moves = line.split("\t")
    truth = float(score[2:]) * (1 if score[0] == "B" else -1)
    stones = game.picture(GameNode.at(game, moves).state)
    judged, as_it_stands = assess(stones, game.go_komi), Count(stones, np.zeros(stones.shape, bool), game.go_komi)
    rows.append((truth, judged.count.lead, as_it_stands.lead, judged.is_settled))
truth, *counts, settled = np.transpose(rows)
for name, leads in zip(("dead stones judged", "as the board stands"), counts, strict=True):
    winners, scores = (leads * truth > 0).sum(), (abs(leads - truth) <= 1).sum()
    print(f"{name}: {winners} winners and {scores} scores within a point, of {len(rows)}")
print(f"called settled: {settled.sum():.0f}")
