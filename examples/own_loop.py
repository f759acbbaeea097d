"""Your own training loop, recorded by zero: Monte Carlo control with a table, for tic-tac-toe, in plain Python.

python examples/own_loop.py
zero arena tictactoe --pool 'table@*'
zero show table
"""

import json
import random
import tempfile
from pathlib import Path
from typing import Any

CELLS = [column + row for row in "123" for column in "abc"]
LINES = [
    {CELLS[n] for n in line}
    for line in ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
]


class TablePlayer:
    """zero makes one for each checkpoint that it rates, with the path of that checkpoint's file."""

    def __init__(self, file: str) -> None:
        self.values = json.loads(Path(file).read_text())

    def move(self, position: Any) -> str:
        return greedy(self.values, position.moves)


def key(moves: list[str]) -> str:
    return "".join(sorted(moves[::2])) + "/" + "".join(sorted(moves[1::2]))


def greedy(values: dict[str, float], moves: list[str]) -> str:
    """A position's value is for the side that has just moved."""
    return max((cell for cell in CELLS if cell not in moves), key=lambda cell: values.get(key([*moves, cell]), 0))


def learn_from_a_game(values: dict[str, float], rng: random.Random, epsilon: float, step: float) -> float:
    """Returns the mean squared error of the values that it met."""
    moves, result = [], 0.0
    while len(moves) < len(CELLS) and not result:
        free = [cell for cell in CELLS if cell not in moves]
        moves.append(rng.choice(free) if rng.random() < epsilon else greedy(values, moves))
        result = float(any(line <= set(moves[::-2]) for line in LINES))
    errors = []
    for ply in range(len(moves), 0, -1):
        position = key(moves[:ply])
        errors.append(result - values.get(position, 0))
        values[position], result = values.get(position, 0) + step * errors[-1], -result
    return sum(error**2 for error in errors) / len(errors)


def main(iterations: int = 32, games: int = 500) -> None:
    import zero

    settings = {"epsilon": 0.3, "step": 0.1}
    with (
        zero.track("tictactoe", f"{__file__}:TablePlayer", name="table", algo="table", settings=settings) as run,
        tempfile.TemporaryDirectory() as folder,
    ):
        values = json.loads(run.file.read_text()) if run.file else {}  # after a kill, it goes on
        while run.iteration < iterations:
            rng = random.Random(run.iteration)
            losses = [learn_from_a_game(values, rng, **settings) for _ in range(games)]
            run.log({"value_loss": sum(losses) / games}, games=games)
            if run.iteration.bit_count() == 1 or run.iteration == iterations:  # 1, 2, 4, 8...
                (file := Path(folder, "values.json")).write_text(json.dumps(values))
                run.checkpoint(file)


if __name__ == "__main__":  # zero loads this file to find the player
    main()
