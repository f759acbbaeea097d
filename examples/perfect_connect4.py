"""Perfect play of Connect Four, as a bot. It needs `pip install bitbully`, which is Markus Thill's solver."""

from typing import Any

from bitbully import BitBully, Board


class Perfect:
    """It wins as soon as it can, and loses as late as it can. It sets no traps."""

    stochastic = True  # it breaks ties at random

    def __init__(self) -> None:
        self.solver = BitBully()

    def move(self, position: Any) -> str:
        scores = self.solver.score_all_moves(Board.from_moves([int(move) - 1 for move in position.moves]))
        return str(1 + position.rng.choice([column for column in scores if scores[column] == max(scores.values())]))
