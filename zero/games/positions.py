"""Positions that people write down."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct

from zero.errors import UsageError, suggest
from zero.games.batch import SEED, GameBatch, take
from zero.games.game import Game, State
from zero.games.limits import MAX_PLIES
from zero.games.notation import parse_moves
from zero.storage.textfiles import not_empty, read_text

MAX_BYTES = 16 * 2**20
MAX_POSITIONS = 100_000
AT_ONCE = 2048  # games in memory


class Position(Struct, frozen=True):
    where: str  # for error messages
    moves: list[int]
    seed: int = 0  # of the rolls, in a game of chance
    fen: str = ""  # as in a `History`


Respell = Callable[[Game, list[str], int], list[str]]  # from other names for the moves of a game with this seed


def read_positions(
    game: Game, path: Path, encoding: str | None = None, respell: Respell | None = None
) -> list[Position]:
    text = not_empty(path, read_text(path, MAX_BYTES, encoding))
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if len(lines) > MAX_POSITIONS:
        raise UsageError(f"{path} has {len(lines):,} positions; the limit is {MAX_POSITIONS:,}. Split it.")
    return [parse_position(game, line, f"{path}, line {number}", respell) for number, line in lines]


def parse_position(game: Game, text: str, where: str = "The position", respell: Respell | None = None) -> Position:
    """The moves from the start, as `parse_moves` reads them; `-` alone is the start. `seed=N` may come first."""
    words, seed = [] if text.strip() == "-" else text.replace(",", " ").split(maxsplit=MAX_PLIES + 1), 0
    if game.chance and words and words[0].lower().startswith(SEED):
        number = words.pop(0)[len(SEED) :]
        if not (number.isdecimal() and len(number) <= 10 and (seed := int(number)) < 2**32):
            raise UsageError(f"{where}: a seed is a number from 0 to {2**32 - 1}, not {number[:20]!r}.")
    if game.chess_variant == "chess" and not all(map(str.isdecimal, words)):
        from zero.games.chess_notation import read_line

        fen, moves = read_line(game, text, where)
        return Position(where, moves, fen=fen)
    if respell and not (game.state_layout or game.move_numbers.keys() >= {word.lower() for word in words}):
        words = respell(game, words, seed)
    return Position(where, parse_moves(game, words, where), seed)


def set_up(game: Game, positions: Sequence[Position]) -> Iterator[GameBatch]:
    """A game for each position, as many at a time as memory allows."""
    for start in range(0, len(positions), AT_ONCE):
        part = positions[start : start + AT_ONCE]
        batch = GameBatch(game, len(part), [position.seed for position in part])
        for row, position in enumerate(part):
            if position.fen:
                batch.start_at(row, position.fen)
        batch.replay([position.moves for position in part])
        for row, (position, played) in enumerate(zip(part, batch.moves, strict=True)):
            if len(played) < len(position.moves):
                raise illegal_move(game, position, len(played), take(batch.states, row))
        yield batch


def illegal_move(game: Game, position: Position, played: int, state: State) -> UsageError:
    """The error for a position whose move after the first `played` is illegal in `state`."""
    name, choices = game.move_names[move := position.moves[played]], np.flatnonzero(state.legal)
    if len(choices):
        why = game.why_illegal(state, move) or suggest(name, [game.move_names[each] for each in choices])
    else:
        why = "The game is already over."
    return UsageError(f"{position.where}: move {played + 1}, {name}, is illegal. {why}")
