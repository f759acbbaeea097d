"""Lists of moves as players write them: by name, run together (`4453`, `h8i9`), or by where a stone falls (`d1`)."""

import re
from collections import Counter
from collections.abc import Sequence

from zero.errors import UsageError, suggest
from zero.games.game import Game
from zero.games.limits import MAX_PLIES

_CELL = re.compile(r"([a-z])([0-9]{1,3})?")


def parse_moves(game: Game, words: Sequence[str], where: str) -> list[int]:
    if len(words) == 1 and words[0].lower() not in game.move_numbers:  # among several, it could be a score or a label
        words = _separated(game, words[0])
    if len(words) > MAX_PLIES:
        raise UsageError(f"{where} has more moves than the limit of {MAX_PLIES:,}. Write one position a line.")
    moves, heights = list[int](), Counter[int]()
    for word in words:
        move = game.move_numbers.get(word.lower())
        if move is None and game.moves_are_columns and (cell := _CELL.fullmatch(word.lower())):
            move = ord(cell[1]) - ord("a")
            if move < game.num_moves and cell[2] and int(cell[2]) != heights[move] + 1:
                lands = f"{cell[1]}{heights[move] + 1}"
                raise UsageError(
                    f"{where}: move {len(moves) + 1} is {word}, but a stone in that column lands on {lands}."
                )
        if move is None or move >= game.num_moves:
            raise UsageError(
                f"{where}: {word[:20]!r} is not a move of {game.name}; moves are separated by spaces. "
                + suggest(word, game.move_names)
            )
        moves.append(move)
        heights[move] += 1
    return moves


def _separated(game: Game, word: str) -> list[str]:
    """Splits moves that are run together, if there is only one way to do so."""
    word = word[: 4 * MAX_PLIES + 4]  # enough to be refused for its length
    if all(len(name) == 1 for name in game.move_names) and set(word.lower()) <= game.move_numbers.keys():
        return list(word)
    if (game.moves_are_columns or game.moves_are_cells) and re.fullmatch(r"(?:[A-Za-z][0-9]{1,3})+", word):
        return re.findall(r"[A-Za-z][0-9]+", word)
    return [word]
