"""Moves as a person sees them: by their usual names, and by the cells to click. Records keep `Game.move_names`."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zero.boards.layout import board_view
from zero.boards.view import NO_CELL, BoardView, MoveCells
from zero.games.batch import step_states, take
from zero.games.game import Game, State
from zero.games.game_node import GameNode

TRIAL_SEEDS = 8  # with chance, a move has cells only if they are the same with each of these seeds
_NO_CELLS = MoveCells(NO_CELL, NO_CELL, -1)


class ShownMove(NamedTuple):
    name: str
    origin: int
    target: int


@lru_cache(1)
def legal_moves(node: GameNode) -> dict[int, ShownMove]:
    """Each is tried, to see which cells it changes. That uses other seeds than the game's, and so reveals no roll."""
    game, state, view = node.game, node.state, board_view(node.game)
    moves, tries = np.flatnonzero(state.legal & ~state.done), TRIAL_SEEDS if game.chance else 1
    cells = [{_NO_CELLS} for _ in moves]
    if view and len(moves):
        tried, seeds = np.repeat(moves, tries).astype(np.int32), np.tile(np.arange(tries, dtype=np.uint32), len(moves))
        after = step_states(game, take(take(state, None), np.zeros_like(tried)), tried, seeds)
        found = [_cells(view, state, take(after, row), move) for row, move in enumerate(tried.tolist())]
        cells = [set(found[start : start + tries]) for start in range(0, len(found), tries)]
    agreed = (each.pop() if len(each) == 1 else _NO_CELLS for each in cells)
    return {move: _shown(game, state, move, each) for move, each in zip(moves.tolist(), agreed, strict=True)}


def last_move(node: GameNode) -> ShownMove:
    """The move that led to this node."""
    assert node.before
    view, before, move = board_view(node.game), node.before.state, node.moves[-1]
    return _shown(node.game, before, move, _cells(view, before, node.state, move) if view else _NO_CELLS)


def typed_moves(node: GameNode) -> dict[str, int]:
    """The legal moves by all that a person may type for them, in lower case. The game's own names always hold."""
    game, view, shown = node.game, board_view(node.game), legal_moves(node)
    names = [*(view.cell_names if view else []), ""]
    pairs = {(each.name.lower(), move) for move, each in shown.items()}
    pairs |= {(f"{names[a]}{names[b]}".lower(), move) for move, (_, a, b) in shown.items() if names[0] and b >= 0}
    counts = Counter(word for word, _ in pairs)
    usual = {word: move for word, move in pairs if counts[word] == 1 and word not in game.move_numbers}
    return usual | {game.move_names[move].lower(): move for move in shown}


def in_own_names(game: Game, words: list[str], seed: int) -> list[str]:
    """A line of moves with the game's own names in place of usual ones, as far as it is legal."""
    node = GameNode.start(game, seed)
    for word in map(str.lower, words):
        move = game.move_numbers[word] if word in game.move_numbers else typed_moves(node).get(word)
        if move is None or not node.state.legal[move]:
            break
        node = node.after(move)
    return [game.move_names[move] for move in node.moves] + words[len(node.moves) :]


def _cells(view: BoardView, state: State, after: State, move: int) -> MoveCells:
    return MoveCells(*map(int, view.move_cells(state, after, move)))


def _shown(game: Game, state: State, move: int, cells: MoveCells) -> ShownMove:
    """`agent.js` names a move in the same way."""
    (origin, target, becomes), view, by_cells = cells, board_view(game), None
    if view and view.names_by_cells and target >= 0:
        names, letter = view.cell_names, [*view.style.pieces][becomes] if becomes >= 0 else ""
        by_cells = (
            names[origin] + names[target] + letter[:1].lower()
            if origin >= 0
            else f"{letter}*" * bool(letter) + names[target]
        )
    return ShownMove(game.name_move(state, move) or by_cells or game.move_names[move], origin, target)
