"""Positions that people write down."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from jax import Array
from msgspec import Struct

from zero.errors import UsageError, suggest
from zero.games.batch import SEED, GameBatch
from zero.games.game import Game
from zero.games.limits import MAX_PLIES
from zero.storage.textfiles import read_text

MAX_BYTES = 16 * 2**20
MAX_POSITIONS = 100_000
AT_ONCE = 2048  # games in memory


class Position(Struct, frozen=True):
    where: str  # for error messages
    moves: list[int]
    seed: int = 0  # of the rolls, in a game of chance


def read_positions(game: Game, path: Path) -> list[Position]:
    lines = [(number, line) for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1) if line.strip()]
    if len(lines) > MAX_POSITIONS:
        raise UsageError(f"{path} has {len(lines):,} positions; the limit is {MAX_POSITIONS:,}. Split it.")
    return [parse_position(game, line, f"{path}, line {number}") for number, line in lines]


def parse_position(game: Game, text: str, where: str = "The position") -> Position:
    """The moves from the start, separated by spaces; `-` alone is the start. `seed=N` may come first."""
    words, seed = [] if text.strip() == "-" else text.split(maxsplit=MAX_PLIES + 1), 0
    if game.chance and words and words[0].lower().startswith(SEED):
        number = words.pop(0)[len(SEED) :]
        if not (number.isdecimal() and len(number) <= 10 and (seed := int(number)) < 2**32):
            raise UsageError(f"{where}: a seed is a number from 0 to {2**32 - 1}, not {number[:20]!r}.")
    if len(words) > MAX_PLIES:
        raise UsageError(f"{where} has more moves than the limit of {MAX_PLIES:,}. Write one position a line.")
    for word in words:
        if word.lower() not in game.move_numbers:
            raise UsageError(
                f"{where}: {word[:20]!r} is not a move of {game.name}; moves are separated by spaces. "
                + suggest(word, game.move_names)
            )
    return Position(where, [game.move_numbers[word.lower()] for word in words], seed)


def set_up(game: Game, positions: Sequence[Position]) -> Iterator[GameBatch]:
    """A game for each position, as many at a time as memory allows."""
    for start in range(0, len(positions), AT_ONCE):
        part = positions[start : start + AT_ONCE]
        batch = GameBatch(game, len(part), [position.seed for position in part])
        batch.replay([position.moves for position in part])
        for position, played, legal in zip(part, batch.moves, batch.states.legal, strict=True):
            if len(played) < len(position.moves):
                move = position.moves[len(played)]
                raise UsageError(f"{position.where}: move {len(played) + 1}, {why_illegal(game, move, legal)}")
        yield batch


def why_illegal(game: Game, move: int, legal: np.ndarray | Array) -> str:
    name, choices = game.move_names[move], [game.move_names[each] for each in np.flatnonzero(legal)]
    return f"{name}, is illegal. {suggest(name, choices) if choices else 'The game is already over.'}"
