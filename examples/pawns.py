"""Breakthrough. A pawn steps forward, straight or diagonally, and captures diagonally. The far row wins.

zero train examples/pawns.py:Pawns --for 3m
"""

import copy

import numpy as np

SIZE = 6
CELLS = [(row, column) for row in range(SIZE) for column in range(SIZE)]
MOVES = [(a, b) for a in CELLS for b in CELLS if abs(a[0] - b[0]) == 1 and abs(a[1] - b[1]) <= 1]
STEPS = {  # for each seat and cell: the numbers of its forward moves, and where they go
    (seat, a): [(n, b) for n, (start, b) in enumerate(MOVES) if start == a and b[0] - a[0] == 1 - 2 * seat]
    for seat in (0, 1)
    for a in CELLS
}


class Pawns:
    move_names = tuple("".join(f"{'abcdef'[column]}{row + 1}" for row, column in move) for move in MOVES)
    max_plies = 100

    def reset(self) -> None:
        self.pawns = {cell: int(cell[0] > 2) for cell in CELLS if cell[0] not in (2, 3)}  # the seat of each
        self.seat, self.over = 0, False

    def legal_moves(self) -> list[int]:
        return [
            move
            for cell, seat in self.pawns.items()
            if seat == self.seat
            for move, to in STEPS[seat, cell]
            if to not in self.pawns or (to[1] != cell[1] and self.pawns[to] != seat)
        ]

    def play(self, move: int) -> list[int] | None:
        start, to = MOVES[move]
        mover = self.pawns[to] = self.pawns.pop(start)
        self.seat = 1 - mover
        self.over = to[0] in (0, SIZE - 1) or self.seat not in self.pawns.values()
        return [1 - 2 * mover, 2 * mover - 1] if self.over else None

    def is_over(self) -> bool:
        return self.over

    def observe(self) -> np.ndarray:  # a plane for each seat's pawns, and one that says whose turn it is
        planes = np.zeros((SIZE, SIZE, 3), bool)
        for (row, column), seat in self.pawns.items():
            planes[row, column, seat] = True
        planes[..., 2] = self.seat
        return planes

    def copy(self) -> "Pawns":  # optional, and much faster than deepcopy
        twin = copy.copy(self)
        twin.pawns = dict(self.pawns)
        return twin

    # For people, and optional too. zero finds the board by itself.
    rules_note = "A pawn steps forward, straight or diagonally, and captures diagonally. The far row wins."

    def summary(self) -> str:
        return "a pawn broke through" if self.seat in self.pawns.values() else "all pawns of one side are captured"
