"""Reading SGF files."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sgfmill import sgf_grammar, sgf_properties

from zero.errors import UsageError
from zero.games.game import Game
from zero.games.standards import board_size, is_go, sgf_game_type
from zero.playing.game_record import MAX_GAME_BYTES, GameRecord, Stone
from zero.reports.records import BOOK
from zero.storage.textfiles import decode, not_empty, read_bytes, wrong_encoding

Node = dict[str, list[bytes]]  # the values of each property

# Programs write the wider encoding and declare the narrower, as the WHATWG's Encoding Standard also assumes.
_WIDER = {
    **dict.fromkeys(("gb2312", "gbk", "euccn"), "gb18030"),
    **dict.fromkeys(("shiftjis", "sjis", "xsjis", "windows31j", "mskanji"), "cp932"),
    **dict.fromkeys(("euckr", "ksc56011987"), "cp949"),
    "big5": "cp950",
}
# The Fox server writes hundredths: of a stone under Chinese rules, which is two points, and otherwise of a point.
_FOX_KOMI = {"275": 5.5, "325": 6.5, "375": 7.5, "550": 5.5, "650": 6.5, "750": 7.5}
# The start of a game, as against that of a variation: its first node has a property that only a root can have.
_ROOT = re.compile(
    r"\(\s*+;?(?:\s*+[A-Za-z]++(?:\s*+\[(?:\\.|[^\]\\]){0,2000}+\])++){0,40}?\s*+(?:GM|FF|SZ)\s*+\[", re.S
)
_log = logging.getLogger("zero")


def read_sgf(game: Game, path: Path, encoding: str | None = None) -> list[tuple[str, Sequence[Node]]]:
    """The main line of each game in the file, with a name for messages. `sgf_record` interprets one."""
    check_sgf_holds(game)
    text, games = not_empty(path, _text(path, encoding)), list[Sequence[Node]]()
    try:
        games += main_lines(text)
    except ValueError as error:
        hint = " If that is due to its encoding, give --encoding." * ("\ufffd" in text)
        if not games:
            raise UsageError(f"{path} is not valid SGF: {error}.{hint}") from None
        _log.warning(f"{path}, game {len(games) + 1} is not valid SGF: {error}. The file is read up to there.{hint}")
    return [(f"{path}, game {number}", nodes) for number, nodes in enumerate(games, 1)]


def check_sgf_holds(game: Game) -> None:
    if sgf_game_type(game) is None:
        raise UsageError(f"SGF cannot hold games of {game.name}. Give a file with a position a line.")


def main_lines(text: str) -> Iterator[Sequence[Node]]:
    """Of each game in the text, which must have one. Raises ValueError at the first that is not valid."""
    data = re.sub(r"\((?=\s*[A-Z]{1,2}\s*\[)", "(;", text).encode(errors="replace")  # old servers leave out the `;`
    start = 0
    while (end := sgf_grammar.tokenise(data, start)[1]) or not start:
        yield list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(data[start:end])))
        start = end


def split_sgf(chunks: Iterable[str]) -> Iterator[str]:
    """A collection's text, cut before each game that declares its format or size. So a broken one costs no other."""
    text = ""
    for chunk in chunks:
        text += chunk
        starts = [found.start() for found in _ROOT.finditer(text)]
        cuts = starts if "(" not in text[: starts[0] if starts else 0] else [0, *starts]
        yield from (text[start:end] for start, end in itertools.pairwise(cuts))
        if len(text := text[cuts[-1] if cuts else 0 :]) > MAX_GAME_BYTES:
            yield text
            text = ""
    if text.strip():
        yield text


def declared_encoding(path: Path, data: bytes) -> str | None:
    if not (declared := re.search(rb"(?<![A-Z])CA\s*\[\s*([\w-]{1,40})\s*\]", data)):
        return None
    name = declared[1].decode()
    encoding = _WIDER.get(re.sub("[-_]", "", name.lower()), name)
    if decode(path, b"(;CA[])", encoding, "replace") != "(;CA[])":
        raise wrong_encoding(path, name)
    return encoding


def could_be_misread(text: str) -> bool:
    """Names and comments are of no use here, so bytes that could not be decoded matter only before a backslash."""
    return "\ufffd" in text and bool(re.search(r"[^\x00-\x7f]\\", text))


def _text(path: Path, encoding: str | None) -> str:
    """Decode before parsing: a Japanese or Chinese character can end in a backslash's byte, which would hide a `]`."""
    data = read_bytes(path, MAX_GAME_BYTES)
    encoding = encoding or declared_encoding(path, data)
    text = decode(path, data, encoding, "replace")
    if could_be_misread(text) and b"\xef\xbf\xbd" not in data:
        raise wrong_encoding(path, encoding)
    return text


def sgf_record(game: Game, where: str, nodes: Sequence[Node]) -> GameRecord:
    root = {name: values[0].decode().strip() for name, values in nodes[0].items()}
    for name in ("GM", "SZ"):
        if len(set(nodes[0].get(name, ()))) > 1:
            raise UsageError(f"{where} is not valid SGF: it has two different values of {name}.")
    if root.get("GM", "") not in ("", str(sgf_game_type(game))):
        raise UsageError(f"{where} is a record of another game than {game.name}: it has GM[{root['GM'][:20]}].")
    size = root.get("SZ", "19")
    if {side.strip().lstrip("0") for side in size.split(":")} != {str(board_size(game))}:
        raise UsageError(f"{where} has a board of size {size[:20]}, and {game.name} has {board_size(game)}.")
    komi = _komi(game, where, root) if is_go(game) else None
    has_moves = any("B" in node or "W" in node for node in nodes)
    to_move = next((node["PL"][0].decode() for node in nodes[::-1] if "PL" in node and not has_moves), "")
    return GameRecord(where, _stones(game, nodes), _seat(to_move), _score(root.get("RE", "").upper()), komi)


def _score(result: str) -> float | None:
    """None for a win on time or by forfeit, too."""
    if re.match(r"[BW]\s*\+\s*[TF]", result):
        return None
    return 0.5 if result in ("0", "DRAW", "JIGO") else {"B": 1.0, "W": 0.0}.get(result[:1])


def _komi(game: Game, where: str, root: dict[str, str]) -> float | None:
    if not re.fullmatch(r"[-+]?(\d{1,4}\.?\d*|\.\d+)", root.get("KM", "")):
        return None  # one that is no number is no reason to refuse the game
    if (komi := _FOX_KOMI.get(root["KM"], float(root["KM"]))) ** 2 > board_size(game) ** 4:
        raise UsageError(f"{where} has the komi {komi:g}, which is more than the whole board. Correct its KM.")
    return komi


def _seat(text: str) -> int | None:
    return {"B": 0, "W": 1}.get(text.strip()[:1].upper())


def _stones(game: Game, nodes: Sequence[Node]) -> Iterator[Stone]:
    size = board_size(game)
    presenter = sgf_properties.Presenter(size, "UTF-8")

    def points(node: Node, name: str) -> Any:
        values = list(dict.fromkeys(each.strip() for each in node[name]))
        try:
            return presenter.interpret(name, values)
        except ValueError:
            raise ValueError(f"{name}[{b']['.join(values).decode()[:40]}] is a value that it cannot have") from None

    for node in nodes:
        if "AE" in node and points(node, "AE"):
            raise ValueError("It takes stones off the board, with AE")
        sides = (sorted(points(node, name)) if name in node else [] for name in ("AB", "AW"))
        for pair in itertools.zip_longest(*sides):
            yield from (Stone(seat, point[0] * size + point[1], False) for seat, point in enumerate(pair) if point)
        for name in filter(("B", "W").__contains__, node):
            if (point := points(node, name)) or is_go(game):
                move = point[0] * size + point[1] if point else size * size
                yield Stone("BW".index(name), move, is_chosen=node.get("C") != [BOOK.encode()])
