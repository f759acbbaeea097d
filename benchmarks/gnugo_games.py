"""Games that GNU Go plays against itself and scores, with the dead stones left on the board.

    python benchmarks/gnugo_games.py FIRST_SEED COUNT [SIZE] > games.tsv

A line has GNU Go's score, the stones that it calls dead, and the moves.
"""

import random
import subprocess
import sys

from zero.games.grid import go_move_names


def play(seed: int, size: int) -> str:
    command = f"gnugo --mode gtp --chinese-rules --positional-superko --never-resign --komi 7.5 --seed {seed}"
    with subprocess.Popen(command.split(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:

        def ask(line: str) -> str:
            print(line, file=engine.stdin, flush=True)
            return " ".join("".join(iter(engine.stdout.readline, "\n")).split()[1:])

        ask(f"boardsize {size}")
        inner = [row * size + column for row in range(2, size - 2) for column in range(2, size - 2)]
        moves = [go_move_names(size)[point] for point in random.Random(seed).sample(inner, 4)]
        for ply, move in enumerate(moves):
            ask(f"play {'bw'[ply % 2]} {move}")
        while moves[-2:] != ["pass", "pass"]:
            moves.append(ask(f"genmove {'bw'[len(moves) % 2]}").replace("PASS", "pass"))
        return "\t".join([ask("final_score"), ask("final_status_list dead"), " ".join(moves)])


if __name__ == "__main__":
    first, count, size = map(int, [*sys.argv[1:], 9][:3])
    for seed in range(first, first + count):
        print(play(seed, size), flush=True)
