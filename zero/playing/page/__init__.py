"""The play page. `zero play --web` serves it, and `zero export` makes one file of it.

Its script is made of these files, and then of one that calls `start` with a backend: see `game.js`.
"""

from importlib.resources import files
from typing import Any

from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.games.notation import axis_labels
from zero.games.standards import is_go, sgf_game_type
from zero.playing.drawing import visible_picture

_SCRIPTS = ("grid.js", "board.js", "record.js", "game.js")


def asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def script(backend: str) -> str:
    return "\n".join(['"use strict";', *map(asset, _SCRIPTS), backend])


def game_facts(game: Game) -> dict[str, Any]:
    """What the page must know of a game."""
    picture = visible_picture(game, GameNode.start(game).state)
    columns, rows = ([], []) if picture is None else axis_labels(game, picture)
    style = "falling" if game.moves_are_columns else "points" if is_go(game) else "squares"
    return {
        "game": game.name,
        "moves": game.move_names,
        "seats": game.seats,
        "chance": game.chance,
        "hidden": game.hidden_information,
        "note": game.rules_note,
        "style": "text" if picture is None else style,
        "columns": columns,
        "rows": len(rows),
        "row_labels": rows,
        "placed": 0 if picture is None else _moves_on_the_board(game, *picture.shape),
        "k_in_a_row": game.k_in_a_row,
        "komi": game.go_komi if is_go(game) and picture is not None else None,
        "sgf": None if picture is None or game.chance else sgf_game_type(game),
    }


def _moves_on_the_board(game: Game, rows: int, columns: int) -> int:
    """How many moves are made by clicking the board. Those are numbered first, and the others get buttons."""
    return columns if game.moves_are_columns else rows * columns * game.moves_are_cells
