"""Timing the methods of a Python game, inside its worker."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from typing import Any

_MOST_MOVES, _MOST_SECONDS = 2000, 0.5


def time_methods(game: Any, copy: Callable[[Any], Any] | None, report: Callable[[], None]) -> dict[str, float]:
    """The mean seconds of each method that a simulated move calls, over seeded random games."""
    rng, spent, plies = random.Random(0), defaultdict[str, list[float]](list), 0

    def timed(name: str, method: Callable[..., Any], *arguments: Any) -> Any:
        start = time.perf_counter()
        result = method(*arguments)
        spent[name].append(time.perf_counter() - start)
        return result

    deadline = time.perf_counter() + _MOST_SECONDS
    for _ in range(_MOST_MOVES):
        report()
        if plies >= game.max_plies or timed("is_over", game.is_over):
            game.reset()
            plies = 0
        if copy:
            timed("deepcopy" if copy is deepcopy else "copy", copy, game)
        timed("observe", game.observe)
        timed("play", game.play, int(rng.choice(list(timed("legal_moves", game.legal_moves)))))
        plies += 1
        if time.perf_counter() > deadline:
            break
    return {name: sum(each) / len(each) for name, each in spent.items()}
