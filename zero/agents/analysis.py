"""A player's view of positions that the user wrote down."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct

from zero.agents.players import RESIGN, Player
from zero.agents.tables import SEED, Tables, take
from zero.errors import UsageError, suggest
from zero.games.game import Game
from zero.textfiles import read_text

MAX_BYTES = 16 * 2**20
MAX_POSITIONS = 100_000
MAX_MOVES = 30_000  # in one position
_AT_ONCE = 2048  # tables in memory


class Position(Struct, frozen=True):
    where: str  # for error messages
    moves: list[int]
    seed: int = 0  # of the rolls, in a game of chance


class Analysis(Struct, frozen=True):
    position: str
    move: str | None
    value: float | None  # the expected return of the seat to move
    policy: dict[str, float]
    legal: list[str]
    result: list[float] | None


def read_positions(game: Game, path: Path) -> list[Position]:
    lines = [(number, line) for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1) if line.strip()]
    if len(lines) > MAX_POSITIONS:
        raise UsageError(f"{path} has {len(lines):,} positions; the limit is {MAX_POSITIONS:,}. Split it.")
    return [parse_position(game, line, f"{path}, line {number}") for number, line in lines]


def parse_position(game: Game, text: str, where: str = "The position") -> Position:
    """The moves from the start, separated by spaces; `-` alone is the start. `seed=N` may come first."""
    words, seed = [] if text.strip() == "-" else text.split(maxsplit=MAX_MOVES + 1), 0
    if game.chance and words and words[0].lower().startswith(SEED):
        number = words.pop(0)[len(SEED) :]
        if not (number.isdecimal() and len(number) <= 10 and (seed := int(number)) < 2**32):
            raise UsageError(f"{where}: a seed is a number from 0 to {2**32 - 1}, not {number[:20]!r}.")
    if len(words) > MAX_MOVES:
        raise UsageError(f"{where} has more moves than the limit of {MAX_MOVES:,}. Write one position a line.")
    for word in words:
        if word.lower() not in game.move_numbers:
            raise UsageError(
                f"{where}: {word[:20]!r} is not a move of {game.name}; moves are separated by spaces. "
                + suggest(word, game.move_names)
            )
    return Position(where, [game.move_numbers[word.lower()] for word in words], seed)


def analyze(game: Game, player: Player, positions: Sequence[Position]) -> list[Analysis]:
    rng = np.random.default_rng(0)
    parts = [positions[start : start + _AT_ONCE] for start in range(0, len(positions), _AT_ONCE)]
    for part in parts[1:]:  # find a bad line before the slow work starts
        _set_up(game, part, rng)
    return [each for part in parts for each in _analyze(_set_up(game, part, rng), player, rng)]


def _set_up(game: Game, positions: Sequence[Position], rng: np.random.Generator) -> Tables:
    tables = Tables(game, len(positions), rng, [position.seed for position in positions])
    tables.replay([position.moves for position in positions])
    for position, played, legal in zip(positions, tables.moves, tables.states.legal, strict=True):
        if len(played) < len(position.moves):
            move = game.move_names[position.moves[len(played)]]
            choices = [game.move_names[each] for each in np.flatnonzero(legal)]
            hint = suggest(move, choices) if choices else "The game is already over."
            raise UsageError(f"{position.where}: move {len(played) + 1}, {move}, is illegal. {hint}")
    return tables


def _analyze(tables: Tables, player: Player, rng: np.random.Generator) -> list[Analysis]:
    names, live = tables.game.move_names, np.flatnonzero(~tables.states.done)
    choices = {}
    if len(live):
        choice = player.act(tables.game, take(tables.states, live), [tables.moves[row] for row in live], rng)
        choices = dict(zip(live.tolist(), zip(*choice, strict=True), strict=True))
    analyses = []
    for row in range(len(tables.moves)):
        position = tables.position(row)
        if row in choices:
            move, value, policy = choices[row]
            shares = {names[each]: float(policy[each]) for each in np.flatnonzero(tables.states.legal[row])}
            name, known = "resign" if move == RESIGN else names[move], None if np.isnan(value) else float(value)
            analyses.append(Analysis(position, name, known, shares, list(shares), None))
        else:
            analyses.append(Analysis(position, None, None, {}, [], tables.returns[row].tolist()))
    return analyses
