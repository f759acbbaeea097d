"""The games in one file, read as they are needed. Its suffix says its format, and any compression."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec
import pyzstd

from zero.boards.moves import in_own_names
from zero.errors import UsageError
from zero.games.game import Game
from zero.games.positions import MAX_BYTES
from zero.playing.game_record import MAX_GAME_BYTES, GameRecord, listed_record
from zero.playing.pgn import pgn_record, split_pgn
from zero.playing.psq import read_psq
from zero.playing.sgf import check_sgf_holds, could_be_misread, declared_encoding, main_lines, sgf_record, split_sgf
from zero.reports.records import Record, count_plies
from zero.storage.textfiles import decode

# A call raises UsageError. A resumed run passes over entries without the work of calling them.
Entry = Callable[[], GameRecord]

_DECOMPRESS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": pyzstd.open}
_BROKEN = (OSError, EOFError, zlib.error, lzma.LZMAError, pyzstd.ZstdError, csv.Error, msgspec.DecodeError)
_CHUNK = 2**16


def is_record_file(path: Path) -> bool:
    return _suffix(path) in (*_READERS, ".psq", ".txt")


def entries(game: Game, path: Path) -> Iterator[tuple[Entry, int]]:
    """Each game, with the bytes of the file that are read so far. What is wrong with the file is its last entry."""
    if _suffix(path) == ".psq":
        yield partial(read_psq, game, path), 0
        return
    try:
        with path.open("rb") as file:
            head = _opened(path, file).read(_CHUNK)
        encoding = declared_encoding(path, head) if _READERS.get(_suffix(path)) is _sgf else None
        decode(path, head, encoding, "replace")  # refuses what is no text
        with (
            path.open("rb") as file,
            io.TextIOWrapper(_opened(path, file), encoding or "utf-8-sig", "replace") as text,
        ):
            for entry in _READERS.get(_suffix(path), _positions)(game, path, text):
                yield entry, file.tell()
    except UsageError as error:
        yield partial(_refuse, str(error)), 0
    except _BROKEN as error:
        yield partial(_refuse, f"{path} cannot be read to its end: {getattr(error, 'strerror', None) or error}."), 0


def _suffix(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in _DECOMPRESS else path).suffix.lower()


def _opened(path: Path, file: IO[bytes]) -> Any:
    return _DECOMPRESS[path.suffix.lower()](file, "rb") if path.suffix.lower() in _DECOMPRESS else file


def _refuse(problem: str) -> GameRecord:
    raise UsageError(problem)


def _lines(text: IO[str]) -> Iterator[str]:
    return iter(partial(text.readline, MAX_GAME_BYTES), "")


def _sgf(game: Game, path: Path, text: IO[str]) -> Iterator[Entry]:
    check_sgf_holds(game)
    count = 0
    for piece in split_sgf(iter(partial(text.read, _CHUNK), "")):
        try:
            if could_be_misread(piece):
                raise ValueError("its text is not in the encoding that the file declares first, or else in UTF-8")
            for nodes in main_lines(piece):
                yield partial(sgf_record, game, f"{path}, game {(count := count + 1)}", nodes)
        except ValueError as error:
            yield partial(_refuse, f"{path}, game {(count := count + 1)} is not valid SGF: {error}.")


def _pgn(game: Game, path: Path, text: IO[str]) -> Iterator[Entry]:
    for number, each in enumerate(split_pgn(_lines(text)), 1):
        yield partial(pgn_record, game, f"{path}, game {number}", each)


def _positions(game: Game, path: Path, text: IO[str]) -> Iterator[Entry]:
    for number, line in enumerate(_lines(text), 1):
        if line.strip():
            yield partial(listed_record, game, f"{path}, line {number}", line, respell=in_own_names)


def _csv(game: Game, path: Path, text: IO[str]) -> Iterator[Entry]:
    lines = filter(str.strip, _lines(text))
    header = next(lines, "").lower()
    delimiter = max(",;\t", key=header.count)  # a spreadsheet may have saved it
    names = ["_".join(name.split()) for name in next(csv.reader([header], delimiter=delimiter))]
    if "moves" not in names:
        raise UsageError(f"{path} has no column `moves` in its first line. Write it as `zero records` does.")
    for number, row in enumerate(csv.DictReader(lines, names, restval="", delimiter=delimiter), 1):
        yield partial(_of_row, game, f"{path}, game {number}", row)


def _of_row(game: Game, where: str, row: dict[str, str]) -> GameRecord:
    typed = row.get("first_score", "").strip()
    if typed and not re.fullmatch(r"[01]([.,]0*)?|0?[.,]50*", typed):
        raise UsageError(f"{where} has the first_score {typed[:20]!r}, which is not 1, 0.5 or 0.")
    return _stored(game, where, row.get("opening", ""), row["moves"], float(typed.replace(",", ".")) if typed else None)


def _json(game: Game, path: Path, text: IO[str]) -> Iterator[Entry]:
    if len(whole := text.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MiB for JSON. Write CSV instead.")
    for number, each in enumerate(msgspec.json.decode(whole, type=list[Record]), 1):
        score = each.first_score if len(each.returns) == 2 else None
        yield partial(_stored, game, f"{path}, game {number}", each.opening, each.moves, score)


def _stored(game: Game, where: str, opening: str, moves: str, score: float | None) -> GameRecord:
    given = " ".join(word for word in opening.split() if word != "-")
    record = listed_record(game, where, f"{given} {moves}", count_plies(given))
    return record._replace(score=score)


_READERS = {".sgf": _sgf, ".sgfs": _sgf, ".pgn": _pgn, ".csv": _csv, ".json": _json}
