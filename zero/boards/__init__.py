"""A game's board and the names of its moves, as the terminal, the play page and the report show them."""

from importlib.resources import files


def asset(name: str) -> str:
    """`board.js` or `board.css`, which draw a board in both pages."""
    return files(__name__).joinpath(name).read_text("utf-8")
