"""Nim, with its rules in another program: nim_referee.sh. Whoever takes the last stone wins.

zero train examples/nim.py:Nim
"""

import subprocess
from pathlib import Path

HEAPS, MOST = "abc", 5


class Nim:
    move_names = tuple(f"{heap}{count}" for heap in HEAPS for count in range(1, MOST + 1))
    max_plies = len(move_names)
    timeout = 5  # seconds for one move
    rules_note = "Take stones from one heap: b2 takes two from b. Whoever takes the last stone wins."

    def __init__(self) -> None:
        command = ["sh", Path(__file__).with_name("nim_referee.sh")]
        self.referee = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def tell(self, line: str) -> None:
        print(line, file=self.referee.stdin, flush=True)
        self.seat, *self.heaps = map(int, self.referee.stdout.readline().split())

    def reset(self) -> None:
        self.tell("new")

    def legal_moves(self) -> list[int]:
        return [MOST * heap + count for heap, stones in enumerate(self.heaps) for count in range(stones)]

    def play(self, move: int) -> list[int] | None:
        self.tell(f"take {HEAPS[move // MOST]} {move % MOST + 1}")
        return ([-1, 1] if self.seat == 0 else [1, -1]) if self.is_over() else None

    def is_over(self) -> bool:
        return not any(self.heaps)

    def observe(self) -> list[bool]:
        return [stones == count for stones in self.heaps for count in range(MOST + 1)]

    def describe(self, seat: int) -> str:
        return "\n".join(f"{heap}: {'o ' * stones}({stones})" for heap, stones in zip(HEAPS, self.heaps, strict=True))

    def summary(self) -> str:
        return f"seat {1 - self.seat} took the last stone"
