"""Working out how to show a game's board, from what the game declares and from one random game."""

import re
from dataclasses import replace
from functools import cache
from itertools import pairwise
from string import ascii_lowercase, ascii_uppercase

import numpy as np
from msgspec.structs import replace as changed

from zero.boards.found import FoundPieces, find_pieces
from zero.boards.view import BoardView, MoveCells
from zero.games.game import BoardStyle, Game
from zero.games.game_node import GameNode
from zero.games.grid import GO_LETTERS, board_transforms
from zero.games.standards import is_go

_PLIES = 24
_MOST = 0.8  # of the moves

Played = list[tuple[str, MoveCells]]  # each move's name in lower case, and its cells


def board_view(game: Game) -> BoardView | None:
    """The board for a player. With hidden information there is none: one picture for all could give something away."""
    return None if game.hidden_information else spectator_view(game)


@cache
def spectator_view(game: Game) -> BoardView | None:
    """None for a game with no board."""
    picture, style = game.picture(GameNode.start(game).state), game.board_style
    is_declared = picture is not None and bool(game.state_layout or style != BoardStyle())
    found = None if is_declared else find_pieces(game)
    if not (shape := picture.shape if picture is not None else found.shape if found else ()):
        return None
    (rows, columns), nodes = shape, [] if game.state_layout else random_game(game, 0, _PLIES)
    if picture is not None and found:
        found = _in_line_with_picture(found, picture.shape, nodes)
    style = changed(style, columns=(*style.columns, *[""] * columns)[:columns], rows=(*style.rows, *[""] * rows)[:rows])
    if found and found.kinds > 1 and not style.pieces:
        letters = " *" if found.kinds == 2 else (ascii_uppercase * 2)[: found.kinds]
        style = changed(style, pieces={letter.strip(): f"kind {n}" for n, letter in enumerate(letters, 1)})
    view = BoardView(game, style, picture is not None, found)
    moving = replace(view, pieces_move=True)
    if not view.placed and any(cells.origin >= 0 for _, cells in _played(moving, nodes)):
        view = moving
    return _styled(_labelled(view, nodes))


def random_game(game: Game, seed: int, most_plies: int) -> list[GameNode]:
    node, rng = GameNode.start(game, seed), np.random.default_rng(seed)
    while node.state.legal.any() and not node.state.done and len(node.moves) < most_plies:
        node = node.after(int(rng.choice(np.flatnonzero(node.state.legal))))
    return node.line()


def _in_line_with_picture(found: FoundPieces, shape: tuple[int, ...], nodes: list[GameNode]) -> FoundPieces | None:
    """Turned as the picture is, or None if it shows something else."""
    if found.shape != shape:
        return None
    live = [node.state for node in nodes if not node.state.done]
    seen, drawn = np.array([*map(found.read, live)]), np.array([*map(found.game.picture, live)])
    seats = np.where(seen < 0, -1, seen % 2)
    fitting = (each for each in board_transforms(*shape) if np.array_equal(seats[:, each].reshape(-1, *shape), drawn))
    return next(map(found.turned, fitting), None)


def _played(view: BoardView, nodes: list[GameNode]) -> Played:
    """The moves between these nodes that have a target, or else all that are declared to be cells."""
    game, played = view.game, Played()
    if view.placed and not game.moves_are_columns and not game.move_names[0].isdecimal():
        return [(name.lower(), MoveCells(-1, cell, -1)) for cell, name in enumerate(game.move_names[: view.placed])]
    for before, node in pairwise(nodes):
        if (cells := view.move_cells(before.state, node.state, move := node.moves[-1])).target >= 0:
            played.append(((game.name_move(before.state, move) or game.move_names[move]).lower(), cells))
    return played


def _labelled(view: BoardView, nodes: list[GameNode]) -> BoardView:
    """With the coordinates that the names of the moves use. If those use others, it is better to show none."""
    game, style, columns = view.game, view.style, view.shape[1]
    if game.moves_are_columns and not any(style.columns):
        return replace(view, style=changed(style, columns=(*game.move_names, *style.columns)[:columns]))
    if not any(style.columns) and columns <= len(ascii_lowercase):
        view = _with_coordinates(view, _played(view, nodes))
    names, played = view.cell_names, _played(view, nodes)
    is_spelled = names and _share([_mentions(name, names[cells.target]) for name, cells in played]) > _MOST
    are_numbered = all(re.search(r"\d", name) for name, _ in played)
    return replace(view, names_by_cells=bool(names and played and are_numbered and not (is_spelled or game.chance)))


def _with_coordinates(view: BoardView, played: Played) -> BoardView:
    """A picture stays as it is, and its labels may run backwards. A board that was found is turned instead."""
    rows, columns = view.shape
    numbers, orders = tuple(str(row + 1) for row in range(rows)), board_transforms(rows, columns)
    for letters in (ascii_lowercase, GO_LETTERS)[:: -1 if is_go(view.game) else 1]:
        usual = replace(view, style=changed(view.style, columns=tuple(letters[:columns]), rows=numbers))
        for number, order in enumerate(orders[: 4 if view.has_picture else None] if columns <= len(letters) else []):
            names = np.array(usual.cell_names)[np.argsort(order)]
            fits = [any(_mentions(name, names[cell]) for cell in cells[:2] if cell >= 0) for name, cells in played]
            if _share(fits) > _MOST and view.found and not view.has_picture:
                return replace(usual, found=view.found.turned(order))
            if _share(fits) > _MOST:
                across, up = (-1 if number & bit else 1 for bit in (1, 2))
                return replace(
                    view, style=changed(view.style, columns=usual.style.columns[::across], rows=numbers[::up])
                )
    if any(re.search(rf"[{ascii_lowercase[: max(rows, columns)]}]\d", name) for name, _ in played):
        return view
    return replace(view, style=changed(view.style, columns=tuple(ascii_lowercase[:columns]), rows=numbers))


def _styled(view: BoardView) -> BoardView:
    game, style = view.game, view.style
    if style.cells is None:
        usual = "falling" if game.moves_are_columns else "points" if is_go(game) else "squares"
        cells, off_board = (view.found and view.found.hexagons()) or ("chequered" if view.pieces_move else usual, ())
        style = changed(style, cells=cells, off_board=style.off_board or off_board)
    colours = style.seats or (("Red", "Yellow") if style.cells == "falling" else ("Black", "White"))
    seats = tuple(colours[seat] if seat < len(colours) else f"Seat {seat}" for seat in range(game.seats))
    return replace(view, style=changed(style, seats=seats))


def _mentions(name: str, cell: str) -> bool:
    return bool(re.search(re.escape(cell.lower()) + r"(?!\d)", name))


def _share(truths: list[bool]) -> float:
    return sum(truths) / max(1, len(truths))
