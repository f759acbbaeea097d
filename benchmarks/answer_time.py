"""How long a person waits for a move, through whole games of an agent against itself.

Usage: XDG_CACHE_HOME=EMPTY_FOLDER python benchmarks/answer_time.py [AGENT...]
"""

import statistics
import sys
import time

import zero

for name in sys.argv[1:] or ["connect4", "caro", "go9"]:
    started, moves, waits = time.perf_counter(), [], []
    agent = zero.load_agent(name)
    while move := agent.analyze(" ".join(moves)).move:  # as the page asks: every position from the first move on
        waits.append(time.perf_counter() - started)
        started = time.perf_counter()
        moves.append(move)
    first, *rest = waits
    print(
        f"{agent.name}: {first:.1f} s to load and compile; then {len(rest)} moves, "
        f"with a median of {statistics.median(rest):.3f} s and at most {max(rest):.3f} s"
    )
