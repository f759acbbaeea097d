"""Reading PGN: chess, and the games of other kinds that `zero records` writes with their moves in a comment."""

import io
import re
from collections.abc import Iterable, Iterator

from zero.errors import UsageError
from zero.games.game import Game
from zero.playing.game_record import MAX_GAME_BYTES, GameRecord, Stone, listed_record
from zero.registry.selectors import whole_number
from zero.reports.records import BOOK, BOOK_TAG

_TAG = re.compile(r'\s*\[\s*(\w+)\s+"(.*)"\s*\]')
_LAST_LINE = re.compile(r"(?:^|[\s})])(?:1-0|0-1|1/2-1/2|\*)\s*$")
_SCORES = {"1-0": 1.0, "1/2-1/2": 0.5, "0-1": 0.0}
_UNPLAYED = re.compile(r"\b(?:on time|forfeit|abandon|infraction)", re.IGNORECASE)  # in the tag Termination
_COMMENT = re.compile(r"\{[^}]*\}?|;.*")
_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, "♙♟")
_FOREIGN_PIECE = re.compile(r"(?<!\w)[^\W\da-hKQRBNP][a-h]?[1-8]?x?[a-h][1-8]")  # python-chess would skip the letter


def split_pgn(lines: Iterable[str]) -> Iterator[str]:
    """The text of each game. It ends with its result, or else where the next one's tags begin."""
    held, size, has_moves, in_comment = list[str](), 0, False, False
    for line in lines:
        if not line.strip() or line.startswith("%"):
            continue
        is_tag = bool(_TAG.match(line := line.lstrip("\ufeff")))  # joined files have a mark before each
        if is_tag and has_moves:
            yield "".join(held)
            held, size, in_comment = [], 0, False
        held += [line] * (size <= MAX_GAME_BYTES)
        size, has_moves = size + len(line), not is_tag
        if has_moves and line.rfind("{") != line.rfind("}"):
            in_comment = line.rfind("{") > line.rfind("}")
        if has_moves and not in_comment and _LAST_LINE.search(line[-40:]):
            yield "".join(held)
            held, size, has_moves = [], 0, False
    if held:
        yield "".join(held)


def pgn_record(game: Game, where: str, text: str) -> GameRecord:
    if len(text) > MAX_GAME_BYTES:
        raise UsageError(f"{where} is longer than the limit of {MAX_GAME_BYTES // 1024:,} KiB for one game.")
    lines = text.splitlines()
    tags = {found[1]: found[2] for found in map(_TAG.match, lines) if found}
    movetext = "\n".join(line for line in lines if not _TAG.match(line))
    bare = _COMMENT.sub(" ", movetext)
    result = tags.get("Result") or "".join(bare.split()[-1:])
    score = None if _UNPLAYED.search(tags.get("Termination", "")) else _SCORES.get(result)
    if commented := re.fullmatch(r"\s*\{([^}]*)\}\s*(?:1-0|0-1|1/2-1/2|\*)?\s*", movetext):
        given = whole_number(tags.get(BOOK_TAG, "")) or 0
        return listed_record(game, where, commented[1], given)._replace(score=score)
    if game.chess_variant != "chess":
        raise UsageError(f"{where} is a game of chess, or has no moves, so it is no record of {game.name}.")
    if (variant := tags.get("Variant", "chess").lower()) not in ("chess", "standard", "normal", "from position"):
        raise UsageError(f"{where} is of the variant {variant[:40]!r}.")
    if foreign := _FOREIGN_PIECE.search(bare.translate(_FIGURINES)):
        raise UsageError(f"{where} has the move {foreign[0]!r}. Save it with the English letters K, Q, R, B and N.")
    return _chess_record(game, where, text.translate(_FIGURINES))._replace(score=score)


def _chess_record(game: Game, where: str, text: str) -> GameRecord:
    from zero.games import chess_notation  # first, since it says what to install  # noqa: I001
    import chess.pgn

    class MainLine(chess.pgn.BaseVisitor[None]):
        def begin_variation(self) -> chess.pgn.SkipType:
            return chess.pgn.SKIP

        def visit_header(self, tagname: str, tagvalue: str) -> None:
            if tagname == "FEN":
                starts.append(chess_notation.start_of(chess_notation.board_at(tagvalue, f"{where}: its start")))

        def visit_move(self, board: chess.Board, move: chess.Move) -> None:
            if not move:
                errors.append(ValueError("It is a null move"))
            elif not errors:
                stones.append(Stone(None, chess_notation.number(game, board, move)))

        def visit_comment(self, comment: str) -> None:
            if stones and comment.strip() == BOOK:
                stones[-1] = stones[-1]._replace(is_chosen=False)

        def handle_error(self, error: Exception) -> None:
            errors.append(ValueError(str(error).capitalize()[:1] + str(error)[1:200]))

        def result(self) -> None: ...

    def until_error() -> Iterator[Stone]:
        yield from stones
        if errors:
            raise errors[0]

    stones, errors, starts = list[Stone](), list[ValueError](), [""]
    chess.pgn.read_game(io.StringIO(text), Visitor=MainLine)
    return GameRecord(where, until_error(), fen=starts[-1])
