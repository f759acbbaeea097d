"""Boards, moves and estimates as text."""

import numpy as np

from zero.boards.layout import board_view
from zero.boards.moves import last_move, legal_moves
from zero.boards.view import BoardView
from zero.games.batch import observe_states, take
from zero.games.chess_moves import UciLine
from zero.games.display import is_traced, numpy_for
from zero.games.game import BoardStyle, Game, State
from zero.games.game_node import GameNode
from zero.players.analysis import Analysis

STONES = "XO#@%&+*=$~?"  # by seat
_MOVES_SHOWN, _NUMBERS_SHOWN = 5, 500


def visible_text(game: Game, state: State, seat: int) -> str:
    """The game's description for a seat, unless it has a picture. With no board either, its observation."""
    view = board_view(game)
    text = None if view and view.has_picture else game.describe(state, seat)
    return text or ("" if view or text is not None else observation_text(game, state, seat))


def observation_text(game: Game, state: State, seat: int) -> str:
    """A small observation as numbers, on the seat's turn."""
    if game.observation_spec.size > _NUMBERS_SHOWN or state.done | (state.seat != seat):
        return ""
    seen = game.observe(state) if is_traced(state.seat) else observe_states(game, take(state, None))[0]
    xp, seen = numpy_for(seen), seen.astype(np.float32)
    planes = xp.moveaxis(seen, -1, 0) if seen.ndim == 3 else [xp.atleast_2d(seen)]
    drawn = ("\n".join(" ".join(f"{each:z.3g}" for each in row) for row in plane) for plane in planes)
    return "Your observation:\n" + "\n\n".join(drawn)


def visible_caption(game: Game, state: State) -> str | None:
    return None if game.hidden_information else game.caption(state)


def draw_board(node: GameNode, seat: int, marks: dict[int, str] | None = None) -> str:
    """The position as `seat` may see it. Empty if the game shows nothing."""
    game, view, board = node.game, board_view(node.game), None
    if view and (pieces := view.pieces(node.state)) is not None:
        board = draw_pieces(view, pieces, last_move(node).target if node.before else -1, marks)
    elif view and (picture := game.picture(node.state)) is not None:  # it has another size than at the start
        rows, columns = (("",) * size for size in picture.shape)
        board = draw_pieces(BoardView(game, BoardStyle(columns=columns, rows=rows), True), picture)
    return "\n".join(filter(None, [board, visible_caption(game, node.state), visible_text(game, node.state, seat)]))


def draw_pieces(view: BoardView, pieces: np.ndarray, last: int = -1, marks: dict[int, str] | None = None) -> str:
    """The board as text. The piece on the cell `last` is in brackets, and `marks` stand in place of their cells."""
    style, (rows, columns) = view.style, view.shape
    symbols = [_symbol(view, piece) for piece in range(view.game.seats * max(1, len(style.pieces)))]
    cells = [(marks or {}).get(cell) or [*symbols, "."][piece] for cell, piece in enumerate(pieces.ravel().tolist())]
    lean = {"hexagons_left": -1, "hexagons_right": 1}.get(style.cells or "", 0)
    width, lines = 2 + max(1 + abs(lean), *map(len, symbols)), []

    def indent(row: int) -> str:
        return " " * ({-1: rows - 1 - row, 0: 0, 1: row}[lean] * width // 2)

    def text(cell: int) -> str:
        return ("" if cell in style.off_board else f"({cells[cell]})" if cell == last else f" {cells[cell]}").ljust(
            width
        )

    for row in range(rows)[::-1]:
        lines.append(
            f"{indent(row)}{style.rows[row]:>3} {''.join(map(text, range(row * columns, (row + 1) * columns)))}"
        )
    lines.append(f"{indent(0)}    " + "".join(f" {name}".ljust(width) for name in style.columns))
    return "\n".join(line.rstrip() for line in lines).rstrip()


def piece_legend(game: Game) -> str | None:
    if (view := board_view(game)) is None or len(view.style.pieces) < 2:
        return None
    names = ", ".join(
        f"{_symbol(view, kind * game.seats)} {name}" for kind, name in enumerate(view.style.pieces.values())
    )
    return f"The pieces of {seat_name(game, 0)}: {names}." + f" {seat_name(game, 1)} has small letters." * _uses_case(
        view
    )


def _symbol(view: BoardView, piece: int) -> str:
    kind, seat = divmod(piece, view.game.seats)
    letter = [*view.style.pieces][kind] if kind or len(view.style.pieces) > 2 else ""
    return (letter.lower() if seat else letter.upper()) if _uses_case(view) else STONES[seat] + letter


def _uses_case(view: BoardView) -> bool:
    """As in chess, where capital letters are the first seat's pieces."""
    letters = view.style.pieces
    return view.game.seats == 2 and len(letters) > 2 and all(each.lower() != each.upper() for each in letters)


def draw_analysis(node: GameNode, analysis: Analysis) -> str:
    """The board with the best moves on it, their figures, and the main line."""
    game, seat = node.game, int(node.state.seat)
    if analysis.result is not None:
        returns = f"Game over. Returns by seat: {', '.join(f'{each:g}' for each in analysis.result)}"
        return "\n".join(filter(None, [draw_board(node, seat), returns]))
    tried = {each.move: f"{each.visits:>8}{each.value:>+z8.2f}" for each in analysis.candidates}
    chosen = None if analysis.samples else analysis.move
    likeliest = sorted(analysis.policy, key=lambda move: (move != chosen, -analysis.policy[move]))
    shown = list(tried or (move for move in likeliest if analysis.policy[move] >= 0.005))[:_MOVES_SHOWN]
    marks = dict(zip(shown, "abcde" if game.moves_are_columns else "12345", strict=False))  # unlike the columns' names
    moves = {game.move_names[move]: each for move, each in legal_moves(node).items()}
    names = {"resign": "resign"} | {move: each.name for move, each in moves.items()}
    placed = {moves[move].target: marks[move] for move in shown[::-1] if move in moves and moves[move].origin < 0}
    value = "" if analysis.value is None else f", value {analysis.value:+z.2f}"
    width = max(map(len, ["move", *map(names.get, shown, shown)]))
    lines = [
        draw_board(node, seat, placed),
        f"{seat_name(game, seat)} {f'plays {names.get(chosen, chosen)}' if chosen else 'mixes its moves'}{value}.",
        f"     {'move':{width}}  {'policy' if chosen else 'chance'}" + "  visits   value" * bool(tried),
        *(
            f"  {marks[move]}  {names[move]:{width}}{analysis.policy[move]:>8.0%}{tried.get(move, '')}"
            for move in shown
        ),
        f"Main line: {' '.join(_line_names(node, analysis.line))}" if tried else None,
    ]
    return "\n".join(filter(None, lines))


def _line_names(node: GameNode, line: list[str]) -> list[str]:
    """By their usual names, as far as they are legal. With chance only the first, which comes before any roll."""
    names = list[str]()
    for word in line[: 1 if node.game.chance else None]:
        if node.state.done or not node.state.legal[move := node.game.move_numbers[word.lower()]]:
            break
        names.append(last_move(node := node.after(move)).name)
    return names + line[len(names) :]


def position_words(node: GameNode) -> str:
    """The node as a line of a positions file. In chess, that is in UCI's notation."""
    if not (node.game.chess_variant and node.moves):
        return node.position
    return " ".join([*filter(None, [node.fen]), *UciLine(node.game, node.moves, node.fen).names])


def told_move(node: GameNode, seat: int) -> str | None:
    """What the game tells a seat of the move that led to this node."""
    assert node.before
    return node.game.describe_move(node.state, node.before.state, node.moves[-1], seat)


def move_text(node: GameNode, seat: int) -> str:
    """As `told_move`, or else the move's name if that seat may know it."""
    assert node.before
    game, mover = node.game, int(node.before.state.seat)
    is_secret = game.hidden_information and mover != seat
    done = ("has chosen" if game.simultaneous else "has moved") if is_secret else f"plays {last_move(node).name}"
    return told_move(node, seat) or f"{seat_name(game, mover)} {done}."


def has_stakes(game: Game) -> bool:
    """Whether the seats' returns say more than who won."""
    return game.seats > 1 and not (game.seats == 2 and game.zero_sum and game.max_return == 1)


def returns_text(game: Game, returns: np.ndarray, seat: int) -> str | None:
    each = (f"seat {n}{' (you)' * (n == seat)} {own:+z.4g}" for n, own in enumerate(returns.tolist()))
    return f"Returns: {', '.join(each)}." if has_stakes(game) else None


def seat_name(game: Game, seat: int) -> str:
    if (view := board_view(game)) is None:
        return f"Seat {seat}"
    return view.style.seats[seat] if _uses_case(view) else STONES[seat]


def chances(game: Game, value: float) -> float | None:
    """The expected score from 0 to 1, where a draw counts half. None unless two seats play to win or lose."""
    return None if game.seats == 1 or has_stakes(game) else min(1, max(0, (1 + value) / 2))
