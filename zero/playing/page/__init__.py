"""The play page. `zero play --web` serves it, and `zero export` makes one file of it.

Its script is made of these files, and then of one that calls `start` with a backend: see `game.js`.
"""

from importlib.resources import files
from typing import Any

from zero.boards import asset as board_asset
from zero.boards.view import BoardView
from zero.games.game import Game
from zero.games.standards import is_go, sgf_game_type
from zero.playing.drawing import has_stakes

_SCRIPTS = ("elements.js", "grid.js", "record.js", "result.js", "drawing.js", "game.js")


def asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def style() -> str:
    return asset("page.css") + board_asset("board.css")


def script(backend: str) -> str:
    return "\n".join(['"use strict";', board_asset("board.js"), *map(asset, _SCRIPTS), backend])


def game_facts(game: Game, view: BoardView | None) -> dict[str, Any]:
    """What the page must know of a game."""
    placed = view.placed if view else 0  # those moves are made by one click on the board
    return {
        "game": game.name,
        "moves": game.move_names,
        "seats": game.seats,
        "chance": game.chance,
        "hidden": game.hidden_information,
        "simultaneous": game.simultaneous,
        "stakes": has_stakes(game),
        "note": game.rules_note,
        "board": view and view.facts(),
        "placed": placed,
        "k_in_a_row": game.k_in_a_row,
        "komi": game.go_komi if is_go(game) and placed else None,
        "sgf": sgf_game_type(game) if placed and not game.chance else None,
    }
