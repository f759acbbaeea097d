"""`zero records`: stored games, in the formats of other tools."""

import csv
import io
import string
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from zero.errors import UsageError, choice
from zero.games.catalog import short_name
from zero.games.standards import board_size, is_go, sgf_game_type
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.records import RATED_SIMS, score
from zero.reports.tables import as_text
from zero.runtime import usercode
from zero.storage.manifest import Rules

if TYPE_CHECKING:
    from zero.games.game import Game


BOOK = "book"  # the comment on a move of the opening, which neither player chose
BOOK_TAG = "BookPlies"  # how many those are, in a PGN whose moves are one comment


class Record(Struct, frozen=True):
    """A stored game."""

    game: str
    players: list[str]  # by seat
    returns: tuple[float, ...]
    opening: str
    moves: str  # after the opening
    ending: str

    @property
    def first_score(self) -> float:
        return score(*self.returns)

    @property
    def all_moves(self) -> list[str]:
        return f"{self.opening} {self.moves}".split()

    @property
    def book_plies(self) -> int:
        return count_plies(self.opening)


def count_plies(position: str) -> int:
    return sum("=" not in word for word in position.split())  # one word may be the seed


def game_records(
    registry: Registry, game: str, newest: int | None = None, rules: Rules | None = None, sims: int = RATED_SIMS
) -> list[Record]:
    """The games under `rules`, or of the newest rating list. A player's name gives any search other than `sims`."""
    game = game_name(registry, game)
    list_id = registry.results.list_of(rules or game)
    games, names = registry.results.games(list_id, newest), registry.results.player_names(list_id, sims)
    return [
        Record(game, [names[id_] for id_ in each.players], each.returns, each.opening, each.moves, each.ending)
        for each in games
    ]


def format_records(registry: Registry, game: str, records: list[Record], kind: str) -> str:
    return "".join(WRITERS[choice("--format", kind, WRITERS)](registry, game, records))


def _pgn(registry: Registry, game: str, records: list[Record]) -> Iterator[str]:
    """White is whoever moved first. Moves that are not chess moves go in a comment."""
    if any(len(record.players) != 2 for record in records):
        raise UsageError(f"PGN is for two players, so it cannot hold games of {game}. Use --format csv.")
    chess = _chess_rules(registry, game_name(registry, game)) if records else None
    for number, record in enumerate(records, 1):
        result = {1: "1-0", 0.5: "1/2-1/2", 0: "0-1"}[record.first_score]
        white, black = record.players
        event = {"Event": record.game, "Site": "?", "Date": "????.??.??", "Round": str(number)}
        book = {BOOK_TAG: str(record.book_plies)} if record.book_plies and not chess else {}
        for tag, value in (event | {"White": white, "Black": black, "Result": result} | book).items():
            yield '[{} "{}"]\n'.format(tag, _escaped(value, '"'))
        moves = _san(chess, record) if chess else "{" + " ".join(record.all_moves) + "}"
        yield f"\n{textwrap.fill(f'{moves} {result}', 79, break_on_hyphens=False)}\n\n"


def _chess_rules(registry: Registry, game: str) -> "Game | None":
    """The game, if it is a library's chess. No other is loaded, since that takes seconds or runs a user's code."""
    if short_name(game) != "chess" or usercode.split(game):
        return None
    from zero.players.rules import load_game

    return rules if (rules := load_game(registry, game, game)).chess_variant == "chess" else None


def _san(rules: "Game", record: Record) -> str:
    from zero.games.chess_notation import board_after

    played = board_after(rules, [rules.move_numbers[move] for move in record.all_moves])
    board, words, given = played.root(), [], record.book_plies
    for ply, move in enumerate(played.move_stack):
        number = f"{board.fullmove_number}. " if board.turn else f"{board.fullmove_number}... " * (ply <= given)
        words.append(number + board.san_and_push(move) + f" {{{BOOK}}}" * (ply < given))
    return " ".join(words)


def _sgf(registry: Registry, game: str, records: list[Record]) -> Iterator[str]:
    from zero.players.rules import load_game  # with JAX, which the other formats do without

    rules = load_game(registry, game_name(registry, game), game)
    if (game_type := sgf_game_type(rules)) is None:
        raise UsageError(f"SGF cannot hold games of {game}. Use --format pgn or --format csv.")
    size, kind = board_size(rules), f"GM[{game_type}]"
    kind += f"KM[{rules.go_komi:g}]RU[Chinese]" if is_go(rules) else ""
    letters = string.ascii_lowercase
    points = [letters[column] + letters[size - 1 - row] for row in range(size) for column in range(size)] + [""]
    for record in records:
        black, white = (_escaped(name, "]") for name in record.players)
        result = {1: "B+", 0.5: "0", 0: "W+"}[record.first_score] + "R" * (record.ending == "resignation")
        played = (points[rules.move_numbers[move.lower()]] for move in record.all_moves)
        given = record.book_plies
        moves = (f";{'BW'[ply % 2]}[{point}]" + f"C[{BOOK}]" * (ply < given) for ply, point in enumerate(played))
        yield f"(;FF[4]CA[UTF-8]{kind}SZ[{size}]PB[{black}]PW[{white}]RE[{result}]\n{''.join(moves)})\n"


def _csv(registry: Registry, game: str, records: list[Record]) -> Iterator[str]:
    """A move's name cannot start a formula, but the name of a bot's file can, and so can a game's ending."""
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    if (seats := len(records[0].players) if records else 2) == 2:
        results = ["first", "second", "first_score"]
    else:
        results = [f"{column}_{seat}" for column in ("player", "return") for seat in range(seats)]
    # Two seats' returns are added where a score would hide their size.
    sized = 2 * (seats == 2 and any(each.returns not in ((1, -1), (0, 0), (-1, 1)) for each in records))
    table.writerow((*results, "opening", "moves", "ending", *("return_0", "return_1")[:sized]))
    for each in records:
        numbers = (f"{number:.8g}" for number in ([each.first_score] if seats == 2 else each.returns))
        returns = (f"{number:.8g}" for number in each.returns[:sized])
        players = map(as_text, each.players)
        table.writerow((*players, *numbers, each.opening, each.moves, as_text(each.ending), *returns))
    yield text.getvalue()


def _escaped(text: str, closer: str) -> str:
    return text.replace("\\", "\\\\").replace(closer, "\\" + closer)


WRITERS = {"pgn": _pgn, "sgf": _sgf, "csv": _csv}
