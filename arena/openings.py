"""Openings: a few random moves, so that two deterministic players still play different games."""

import hashlib
from collections.abc import Collection, Iterable

import jax
import numpy as np

from zero.games.batch import GameBatch, take
from zero.games.game import Game, State
from zero.games.positions import parse_position, set_up
from zero.recipes.encoded import standard_view

_DRAWS = 2048

_proven_values = jax.jit(lambda game, states: jax.vmap(game.tactics.proven_value)(states), static_argnums=0)
_observe = jax.jit(lambda game, state: game.observe(state), static_argnums=0)


def opening_policy(game: Game) -> str:
    """Describes how openings are drawn. The text is part of a rating list's key."""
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
    fair = np.asarray(_proven_values(standard_view(game), batch.states))[live] == 0
    live = live[fair] if fair.any() else live
    by_position: dict[str, tuple[int, ...]] = {}
    for row in live:
        by_position.setdefault(_described(game, take(batch.states, row)), tuple(batch.moves[row]))
    return {opening: position for position, opening in by_position.items()}


def describe_openings(game: Game, openings: Collection[str]) -> dict[str, str]:
    """For stored openings, the texts that `draw_openings` gave them."""
    typed = [each for each in openings if each.strip("- ")]
    batches = set_up(game, [parse_position(game, each) for each in typed])
    texts = (_described(game, take(batch.states, row)) for batch in batches for row in range(len(batch.moves)))
    return dict.fromkeys(openings, "") | dict(zip(typed, texts, strict=True))


def sample_of(pairing: Iterable[int], position: str) -> int:
    """The sample id of all games between two deterministic players from one opening position."""
    return int.from_bytes(hashlib.sha256(repr((sorted(pairing), position)).encode()).digest()[:8]) >> 1


def _described(game: Game, state: State) -> str:
    if not game.opening.by_picture or (picture := game.picture(state)) is None:
        return hashlib.sha256(np.append(_observe(game, state), state.seat).tobytes()).hexdigest()
    return str(picture.tolist())
