"""Dots and boxes, in ordinary Python. Whoever draws the fourth side of a box owns it, and moves again.

zero train examples/boxes.py:Boxes
zero train examples/boxes.py:Boxes,size=2,seats=3
"""

import copy


class Boxes:
    rules_version = 1
    rules_note = "Draw a line, by its name. Whoever closes a box scores it, and draws again. The most boxes win."

    def __init__(self, size: int = 3, seats: int = 2) -> None:
        self.size, self.seats = size, seats
        across = [f"h{row}{column}" for row in range(size + 1) for column in range(size)]
        down = [f"v{row}{column}" for row in range(size) for column in range(size + 1)]
        self.move_names = across + down
        self.max_plies = len(self.move_names)
        self.sides = [
            [self.move_names.index(name) for name in (f"h{r}{c}", f"h{r + 1}{c}", f"v{r}{c}", f"v{r}{c + 1}")]
            for r in range(size)
            for c in range(size)
        ]
        self.boxes_of = [
            [box for box, sides in enumerate(self.sides) if line in sides] for line in range(self.max_plies)
        ]

    def reset(self) -> None:
        self.seat = 0
        self.drawn = [False] * self.max_plies
        self.walls = [0] * len(self.sides)
        self.scores = [0] * self.seats

    def legal_moves(self) -> list[int]:
        return [line for line, drawn in enumerate(self.drawn) if not drawn]

    def play(self, move: int) -> list[float] | None:
        self.drawn[move] = True
        for box in self.boxes_of[move]:
            self.walls[box] += 1
        if closed := sum(self.walls[box] == 4 for box in self.boxes_of[move]):
            self.scores[self.seat] += closed
        else:
            self.seat = (self.seat + 1) % self.seats
        if not self.is_over():
            return None
        return [sum((own > other) - (own < other) for other in self.scores) / (self.seats - 1) for own in self.scores]

    def is_over(self) -> bool:
        return all(self.drawn)

    def observe(self) -> list[float]:
        """What the seat to move sees: the lines, the boxes with two and three sides, and the scores from its own on."""
        scores = self.scores[self.seat :] + self.scores[: self.seat]
        return [*self.drawn, *(w == 2 for w in self.walls), *(w == 3 for w in self.walls), *(s / 4 for s in scores)]

    def describe(self, seat: int) -> str:
        """Optional, as `summary` is. A line that is not drawn yet shows its name."""

        def line(name: str, drawn: str) -> str:
            return drawn if self.drawn[self.move_names.index(name)] else name

        rows, dots = [], range(self.size + 1)
        for r in dots:
            rows.append(" + " + "".join(f"{line(f'h{r}{c}', '---')} + " for c in dots[:-1]))
            if r < self.size:
                rows.append("   ".join(line(f"v{r}{c}", " | ") for c in dots))
        return "\n".join([*rows, f"Boxes: {self.summary()}. You are seat {seat}."])

    def summary(self) -> str:
        return ", ".join(f"seat {seat} has {score}" for seat, score in enumerate(self.scores))

    def copy(self) -> "Boxes":
        """Optional, and much faster than the `copy.deepcopy` that is used without it."""
        twin = copy.copy(self)
        twin.drawn, twin.walls, twin.scores = self.drawn[:], self.walls[:], self.scores[:]
        return twin
