"""Boards and estimates as text."""

from collections.abc import Sequence

import numpy as np

from zero.games.batch import observe_states, take
from zero.games.game import Game, State
from zero.games.game_node import GameNode
from zero.games.notation import axis_labels
from zero.players.analysis import Analysis

STONES = "XO#@%&+*=$~?"  # by seat
_MOVES_SHOWN, _NUMBERS_SHOWN = 5, 500


def cell_of(game: Game, picture: np.ndarray, move: int) -> tuple[int, int] | None:
    """The row and column where a move would put its stone, on this board."""
    if game.moves_are_columns:
        return (int((picture[:, move] >= 0).sum()), move) if move < picture.shape[1] else None
    return divmod(move, picture.shape[1]) if game.moves_are_cells and move < picture.size else None


def last_cell(game: Game, picture: np.ndarray, moves: Sequence[int]) -> tuple[int, int] | None:
    """The row and column of the stone that was placed last."""
    if not moves or (cell := cell_of(game, picture, moves[-1])) is None:
        return None
    return (cell[0] - 1, cell[1]) if game.moves_are_columns else cell


def visible_picture(game: Game, state: State) -> np.ndarray | None:
    """The board, or None in a game with hidden information: a picture is the same for all seats, so it could leak."""
    return None if game.hidden_information else game.picture(state)


def visible_text(game: Game, state: State, seat: int) -> str:
    """The game's description for a seat, or else a small observation as numbers on its turn. Otherwise empty."""
    if (text := game.describe(state, seat)) is not None:
        return text
    if state.done or state.seat != seat or game.observation_spec.size > _NUMBERS_SHOWN:
        return ""
    seen = observe_states(game, take(state, None))[0].astype(float)
    planes = np.moveaxis(seen, -1, 0) if seen.ndim == 3 else [np.atleast_2d(seen)]
    drawn = ("\n".join(" ".join(f"{each:z.3g}" for each in row) for row in plane) for plane in planes)
    return "Your observation:\n" + "\n\n".join(drawn)


def draw_board(game: Game, state: State, moves: Sequence[int], seat: int, marks: dict[int, str] | None = None) -> str:
    """The position as `seat` may see it. Empty if the game shows nothing."""
    picture = visible_picture(game, state)
    return visible_text(game, state, seat) if picture is None else draw_picture(game, picture, moves, marks)


def draw_picture(game: Game, picture: np.ndarray, moves: Sequence[int], marks: dict[int, str] | None = None) -> str:
    """The board as text. The last stone is in brackets, and `marks` stand where their moves would go."""
    cells = np.array([*STONES, "."])[picture]
    for move, mark in (marks or {}).items():
        if (cell := cell_of(game, picture, move)) and cell[0] < len(cells):
            cells[cell] = mark
    last, (columns, rows), lines = last_cell(game, picture, moves), axis_labels(game, picture), []
    for row in range(len(cells))[::-1]:
        text = "".join(f"({each})" if (row, n) == last else f" {each} " for n, each in enumerate(cells[row]))
        lines.append(f"{rows[row]:>3} {text}".rstrip())
    return "\n".join([*lines, ("    " + "".join(f"{name:^3}" for name in columns)).rstrip()]).rstrip()


def draw_analysis(game: Game, state: State, moves: Sequence[int], analysis: Analysis) -> str:
    """The board with the best moves on it, their figures, and the main line."""
    if analysis.result is not None:
        returns = f"Game over. Returns by seat: {', '.join(f'{each:g}' for each in analysis.result)}"
        return "\n".join(filter(None, [draw_board(game, state, moves, int(state.seat)), returns]))
    tried = {each.move: f"{each.visits:>8}{each.value:>+z8.2f}" for each in analysis.candidates}
    chosen = None if analysis.samples else analysis.move
    likeliest = sorted(analysis.policy, key=lambda move: (move != chosen, -analysis.policy[move]))
    shown = list(tried or (move for move in likeliest if analysis.policy[move] >= 0.005))[:_MOVES_SHOWN]
    marks = dict(zip(shown, "abcde" if game.moves_are_columns else "12345", strict=False))  # unlike the columns' names
    numbered = {game.move_numbers[move.lower()]: mark for move, mark in marks.items()}
    value = "" if analysis.value is None else f", value {analysis.value:+z.2f}"
    width = max(map(len, ["move", *shown]))
    lines = [
        draw_board(game, state, moves, int(state.seat), numbered),
        f"{seat_name(game, state, int(state.seat))} {f'plays {chosen}' if chosen else 'mixes its moves'}{value}.",
        f"     {'move':{width}}  {'policy' if chosen else 'chance'}" + "  visits   value" * bool(tried),
        *(f"  {marks[move]}  {move:{width}}{analysis.policy[move]:>8.0%}{tried.get(move, '')}" for move in shown),
        f"Main line: {' '.join(analysis.line)}" * bool(tried),
    ]
    return "\n".join(filter(None, lines))


def told_move(node: GameNode, seat: int) -> str | None:
    """What the game tells a seat of the move that led to this node."""
    assert node.before
    return node.game.describe_move(node.state, node.before.state, node.moves[-1], seat)


def move_text(node: GameNode, seat: int) -> str:
    """As `told_move`, or else the move's name if that seat may know it."""
    assert node.before
    game, mover = node.game, int(node.before.state.seat)
    done = f"plays {game.move_names[node.moves[-1]]}"
    if game.hidden_information and mover != seat:
        done = "has chosen" if game.simultaneous else "has moved"
    return told_move(node, seat) or f"{seat_name(game, node.before.state, mover)} {done}."


def returns_text(game: Game, returns: np.ndarray, seat: int) -> str | None:
    """Each seat's return, where that says more than who won."""
    if game.seats == 1 or (game.seats == 2 and game.zero_sum and game.max_return == 1):
        return None
    each = (f"seat {n}{' (you)' * (n == seat)} {own:+z.4g}" for n, own in enumerate(returns.tolist()))
    return f"Returns: {', '.join(each)}."


def seat_name(game: Game, state: State, seat: int) -> str:
    return f"Seat {seat}" if visible_picture(game, state) is None else STONES[seat]


def chances(game: Game, value: float) -> float | None:
    """The expected score from 0 to 1, where a draw counts half. None unless two seats play to win or lose."""
    return min(1, max(0, (1 + value) / 2)) if game.seats == 2 and game.zero_sum and game.max_return == 1 else None
