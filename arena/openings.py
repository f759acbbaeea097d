"""Openings: a few random moves, so that two deterministic players still play different games."""

import hashlib

import jax
import numpy as np

from zero.games.batch import GameBatch, take
from zero.games.game import Game

_DRAWS = 2048

_verdicts = jax.jit(lambda game, states: jax.vmap(game.verdict)(states), static_argnums=0)
_observe = jax.jit(lambda game, state: game.observe(state), static_argnums=0)


def opening_policy(game: Game) -> str:
    """Part of a rating list's key."""
    plies, moves, _ = game.opening
    return f"{plies} random" + (f" of {len(moves)}" if moves else "")


def draw_openings(game: Game, rng: np.random.Generator) -> dict[tuple[int, ...], str]:
    """Openings that lead to distinct, undecided positions, each with a text that is equal for equal positions."""
    plies, moves, _ = game.opening
    if not plies:
        return {(): ""}
    allowed = np.isin(np.arange(game.num_moves), moves) if moves else True
    batch, live = GameBatch(game, _DRAWS), np.arange(_DRAWS)
    for _ in range(plies):
        legal = batch.states.legal[live]
        batch.play(live, np.argmax(legal * (1 + allowed + rng.random(legal.shape)), axis=1))
        if not len(live := np.flatnonzero(~batch.states.done)):
            return {(): ""}
    # An opening that decides the game caps every score, which shrinks wide gaps and leaves narrow ones as they are.
    fair = np.asarray(_verdicts(game, batch.states))[live] == 0
    live = live[fair] if fair.any() else live
    by_position: dict[str, tuple[int, ...]] = {}
    for row in live:
        state = take(batch.states, row)
        if not game.opening.by_picture or (picture := game.picture(state)) is None:
            position = hashlib.sha256(np.append(_observe(game, state), state.seat).tobytes()).hexdigest()
        else:
            position = str(picture.tolist())
        by_position.setdefault(position, tuple(batch.moves[row]))
    return {opening: position for position, opening in by_position.items()}
