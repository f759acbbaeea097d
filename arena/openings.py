"""Openings: a few random moves, so that two players who always answer alike still play different games."""

import numpy as np

from zero.agents.tables import Tables
from zero.games.game import Game

_DRAWS = 2048


def opening_policy(game: Game) -> str:
    """Part of a pool's identity."""
    plies, moves = game.opening
    return f"{plies} random" + (f" of {len(moves)}" if moves else "")


def draw_openings(game: Game, rng: np.random.Generator) -> list[tuple[int, ...]]:
    """Distinct openings that leave the game live. For a small game, all that there are."""
    plies, moves = game.opening
    allowed = np.isin(np.arange(game.num_moves), moves) if moves else True
    tables, live = Tables(game, _DRAWS, rng), np.arange(_DRAWS)
    for _ in range(plies):
        legal = tables.states.legal[live]
        tables.play(live, np.argmax(legal * (1 + allowed + rng.random(legal.shape)), axis=1))
        live = np.flatnonzero(~tables.states.done)
    return list(dict.fromkeys(tuple(tables.moves[row]) for row in live))
