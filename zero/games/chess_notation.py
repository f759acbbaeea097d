"""Chess as its players write it: SAN, UCI's notation and FEN. Importing this needs the extra `chess`."""

import re
from collections.abc import Sequence

from zero.errors import UsageError
from zero.games.chess_moves import STARTS, UciLine, number_of
from zero.games.game import Game
from zero.games.limits import MAX_PLIES
from zero.runtime.extras import require

require("chess", "Chess notation", "chess")
import chess  # noqa: E402

_FEN = re.compile(r"(?:fen\s+)?(\S*/\S*(?:\s+\S+){0,3})((?:\s+\d{1,9}(?!\S)){2})?(.*)", re.DOTALL)
_BETWEEN_MOVES = re.compile(r"^\s*startpos\b|\bmoves\b|(?<![^\s,])\d+\.+|(?:1-0|0-1|1/2-1/2|\*)\s*$|,|[!?]")


def read_line(game: Game, text: str, where: str) -> tuple[str, list[int]]:
    """A FEN, or an empty text for the usual start, and the moves that follow it. An EPD's operations are ignored."""
    board, moves = chess.Board(), list[int]()
    if found := _FEN.fullmatch(text.strip()):
        board, text = board_at(found[1] + (found[2] or ""), where), "" if ";" in found[3] else found[3]
    fen = start_of(board)
    words = _BETWEEN_MOVES.sub(" ", text).split(maxsplit=MAX_PLIES)
    if len(words) > MAX_PLIES:
        raise UsageError(f"{where} has more moves than the limit of {MAX_PLIES:,}. Write one position a line.")
    for word in words:
        if (move := legal_move(game, board, word)) is None:
            problem = f"{where}: move {len(moves) + 1}, {word[:20]!r}, is not one legal move in {board.fen()}."
            raise UsageError(f"{problem} Write moves as in Nf3 or g1f3.")
        moves.append(number(game, board, move))
        board.push(move)
    return fen, moves


def board_at(fen: str, where: str) -> chess.Board:
    try:
        board = chess.Board(fen)
    except ValueError as error:
        raise UsageError(f"{where} is no FEN: {str(error).partition(':')[0]}.") from None
    board.castling_rights = board.clean_castling_rights()  # programs that set up boards often leave KQkq as it was
    if flaws := board.status():
        raise UsageError(f"{where} cannot occur in chess: {str(flaws.name).lower().replace('_', ' ')}.")
    return board


def start_of(board: chess.Board) -> str:
    """As a `History` has it."""
    return "" if (fen := board.fen()) == STARTS["chess"] else fen


def board_after(game: Game, moves: Sequence[int], fen: str = "") -> chess.Board:
    board = chess.Board(fen or STARTS["chess"])
    for name in UciLine(game, moves, fen).names:
        board.push_uci(name)
    return board


def legal_move(game: Game, board: chess.Board, word: str) -> chess.Move | None:
    """From SAN, from UCI's notation or from the game's own number."""
    if word.isdecimal() and (own := game.move_numbers.get(word)) is not None:
        return next((move for move in board.legal_moves if number(game, board, move) == own), None)
    for parse in (board.parse_uci, board.parse_san):
        try:
            return parse(word) or None  # which is no null move
        except ValueError:
            continue
    return None


def number(game: Game, board: chess.Board, move: chess.Move) -> int:
    return number_of(game, board.uci(move, chess960=False), int(board.turn == chess.BLACK), board.is_castling(move))
