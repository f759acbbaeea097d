"""Fast games of `zero gtp` or `zero gomocup` against itself, timed from outside as a server would.

python benchmarks/clocks.py go9 GAMES MAIN [PERIOD STONES]
python benchmarks/clocks.py caro GAMES MATCH_SECONDS TURN_SECONDS
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

game, count, *limits = sys.argv[1:]
is_go = game == "go9"
command = [sys.executable, "-m", "zero", "gtp" if is_go else "gomocup", game, "--seed=0"]
engine = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


class Side(NamedTuple):
    used: float
    given: float
    closest: float  # the least time that it had left after a move
    opening: tuple[str, ...]


def ask(*lines: str) -> tuple[str, float]:
    """The answer, and how long it took."""
    started = time.monotonic()
    print(*lines, sep="\n", file=engine.stdin, flush=True)
    answer = engine.stdout.readline().strip()
    if answer.startswith(("=", "?")):
        engine.stdout.readline()
    assert answer.endswith("game is over") or not answer.startswith(("?", "ERROR")), answer
    return answer.removeprefix("=").strip(), time.monotonic() - started


def go(main: int, period: int = 0, stones: int = 0) -> Iterator[Side]:
    ask("clear_board")
    ask(f"time_settings {main} {period} {stones}")
    left, to_play, given = [float(main or period)] * 2, [0 if main else stones] * 2, [main or period] * 2
    used, closest, moves = [0.0, 0.0], list(left), list[str]()
    while moves[-2:] != ["pass", "pass"] and moves[-1:] != ["resign"] and len(moves) < 162:
        colour = "bw"[seat := len(moves) % 2]
        ask(f"time_left {colour} {int(left[seat])} {to_play[seat]}")
        move, took = ask(f"genmove {colour}")
        moves.append(move)
        used[seat], left[seat] = used[seat] + took, left[seat] - took
        if left[seat] < 0 and stones and not to_play[seat]:
            left[seat], to_play[seat], given[seat] = left[seat] + period, stones, given[seat] + period
        closest[seat] = min(closest[seat], left[seat])
        if to_play[seat] == 1:
            left[seat], to_play[seat], given[seat] = period, stones, given[seat] + period
        elif to_play[seat]:
            to_play[seat] -= 1
    return (Side(*each, tuple(moves[:8])) for each in zip(used, given, closest, strict=True))


def five_in_a_row(match: float, turn: float) -> Iterator[Side]:
    used, turns, closest, moves = [0.0, 0.0], [0, 0], [turn, turn], list[str]()
    ask(f"INFO timeout_match {1000 * match:.0f}", f"INFO timeout_turn {1000 * turn:.0f}", "RESTART")
    while len(moves) < 81:
        seat = len(moves) % 2
        board = (f"{move},{1 + (ply - seat) % 2}" for ply, move in enumerate(moves))
        move, took = ask(f"INFO time_left {1000 * (match - used[seat]):.0f}", "BOARD", *board, "DONE")
        if move.startswith("ERROR"):
            break
        moves.append(move)
        used[seat], turns[seat] = used[seat] + took, turns[seat] + 1
        closest[seat] = min(closest[seat], turn - took, match - used[seat])
    return (Side(used[n], min(match, turn * turns[n]), closest[n], tuple(moves[:8])) for n in (0, 1))


with engine:
    print(f"Ready after {ask('name' if is_go else 'ABOUT')[1]:.1f} s")
    games = [[*(go(*map(int, limits)) if is_go else five_in_a_row(*map(float, limits)))] for _ in range(int(count))]
used, given, closest, openings = zip(*(side for sides in games for side in sides), strict=True)
print(f"{count} games, {sum(each < 0 for each in closest)} sides out of time, the closest by {min(closest):.3f} s")
print(f"It used {sum(used) / sum(given):.0%} of its time, and played {len(set(openings))} different openings.")
