"""Files of recorded games as one endless stream. It holds no more of them in memory than are being played."""

import itertools
import re
import zlib
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from zero.errors import UsageError
from zero.games.game import Game
from zero.games.standards import is_go
from zero.playing.game_record import GameRecord
from zero.registry.identities import short_hash
from zero.trainer.records.formats import entries, is_record_file

_HELD_OUT_ONE_IN, _MOST_HELD_OUT = 20, 200
_MOST_SKIPPED_AT_FIRST = 2000
_KOMI_TOLERANCE = 1  # points
_MOST_KINDS = 12  # of problems


class RecordedGame(Struct, frozen=True):
    where: str  # for messages. Empty after the first pass, when its problems have been counted.
    moves: list[int]
    unchosen: list[int]  # the plies of setup stones and of a given opening
    score: float | None  # the first seat's points
    seed: int


class Problem(Struct):
    example: str
    count: int = 0


class Reading(Struct):
    """How far a run has read its records. The counts are of the first pass."""

    passes: int = 0  # that are complete
    file: int = 0  # in this pass's order
    entry: int = 0  # of that file
    learned: int = 0
    held_out: int = 0
    first_checksum: int | None = None  # the first game is never held out, so there is always one to learn
    test_games: list[RecordedGame] = []  # the first of those that are held out
    skipped: dict[str, Problem] = {}  # by kind
    partly_used: dict[str, Problem] = {}


class Collection:
    def __init__(self, paths: Sequence[Path]) -> None:
        """A folder stands for the record files below it."""
        found = set[Path]()
        for path in paths:
            inside = [each for each in path.rglob("*") if is_record_file(each) and not each.name.startswith(".")]
            if not (files := [each for each in (path, *inside) if each.is_file()]):
                problem = "holds no .sgf, .pgn, .psq, .csv, .json or .txt file" if path.is_dir() else "is no file"
                raise UsageError(f"--records: {path} {problem}.")
            found |= set(files)
        distinct = {each.resolve(): each for each in sorted(found)}.values()
        listed = sorted((each.name, each.stat().st_size, each) for each in distinct)
        self.files, self.sizes = [path for *_, path in listed], np.array([size for _, size, _ in listed])
        self.digest = short_hash(repr([each[:2] for each in listed]).encode())


class GameStream:
    """The games to learn from. It brings `reading` up to date with each one, and can go on from a copy of that."""

    def __init__(self, game: Game, collection: Collection, seed: int, reading: Reading) -> None:
        self._game, self._collection, self._seed, self.reading = game, collection, seed, reading
        self.share_read = 0.0  # of this pass

    def games(self) -> Generator[RecordedGame]:
        while True:
            is_whole, count = not (self.reading.file or self.reading.entry), 0
            for count, recorded in enumerate(self.rest_of_pass(), 1):  # noqa: B007
                yield recorded
            if is_whole and not count:
                raise self.no_games()
            self.reading.passes, self.reading.file = self.reading.passes + 1, 0

    def rest_of_pass(self) -> Iterator[RecordedGame]:
        reading, sizes = self.reading, self._collection.sizes
        order = np.random.default_rng([self._seed, reading.passes]).permutation(len(sizes))
        ends = np.cumsum(sizes[order])
        for number in order[reading.file :]:
            found = entries(self._game, self._collection.files[number])
            for entry, read in itertools.islice(found, reading.entry, None):
                reading.entry += 1
                self.share_read = float((ends[reading.file] - sizes[number] + read) / max(1, ends[-1]))
                try:
                    recorded = self._in_turns(entry())
                except UsageError as error:
                    self.count_problem(reading.skipped, str(error), not reading.passes)
                    if not reading.learned and sum(x.count for x in reading.skipped.values()) >= _MOST_SKIPPED_AT_FIRST:
                        raise self.no_games() from None
                    continue
                if not self._holds_out(recorded):
                    reading.learned += not reading.passes
                    yield replace(recorded, where="") if reading.passes else recorded
            reading.file, reading.entry = reading.file + 1, 0

    def no_games(self) -> UsageError:
        reasons = "".join(f"\n{line}" for line in problem_lines("Skipped", self.reading.skipped)) or " They are empty."
        return UsageError(f"The records hold no game of {self._game.name} to learn from.{reasons}")

    def count_problem(self, problems: dict[str, Problem], message: str, is_new: bool = True) -> None:
        """Messages are of one kind if their last words are, apart from numbers, moves and what they quote."""
        if is_new:
            kind = " ".join(re.sub(r"'[^']*'|\S*[\d\[/]\S*", "", message).split()[-5:])
            kind = kind if kind in problems or len(problems) < _MOST_KINDS else next(reversed(problems))
            problems.setdefault(kind, Problem(message)).count += 1

    def _holds_out(self, recorded: RecordedGame) -> bool:
        """By its moves, so that each copy of a game is held out too, also a mirrored one or one without its passes."""
        game, reading = self._game, self.reading
        moves = [move for move in recorded.moves if not (is_go(game) and move == game.num_moves - 1)]
        checksum = min(zlib.crc32(each.astype("<i4").tobytes()) for each in game.symmetries.moves[:, moves])
        if reading.first_checksum is None:
            reading.first_checksum = checksum
        if checksum % _HELD_OUT_ONE_IN or checksum == reading.first_checksum:
            return False
        if not reading.passes:
            reading.held_out += 1
            reading.test_games += [recorded] * (len(reading.test_games) < _MOST_HELD_OUT)
        return True

    def _in_turns(self, record: GameRecord) -> RecordedGame:
        """In Go, the other side passes between two stones of one colour."""
        game, where, moves, unchosen, problem = self._game, record.where, list[int](), list[int](), None
        if record.fen:
            raise UsageError(f"{where} starts from a FEN, and not from the usual position.")
        try:
            for stone in itertools.islice(record.stones, game.max_plies):
                if stone.seat not in (None, len(moves) % 2):
                    if not is_go(game):
                        raise ValueError("It is out of turn")
                    unchosen.append(len(moves))
                    moves.append(game.num_moves - 1)
                unchosen += [len(moves)] * (not (stone.is_played and stone.is_chosen))
                moves.append(stone.move)
        except ValueError as error:
            problem = f"{where}: move {len(moves) + 1} cannot be followed. {error}."
        if len(moves) == len(unchosen):
            raise UsageError(problem or f"{where} has no move that a player chose.")
        if record.komi is not None and abs(record.komi - (game.go_komi or 0)) > _KOMI_TOLERANCE:
            problem = problem or f"{where} has komi {record.komi:g}, so its recorded result is left out."
        if problem:
            self.count_problem(self.reading.partly_used, problem, not self.reading.passes)
        score = None if problem or game.seats != 2 else record.score
        return RecordedGame(where, moves, unchosen, score, record.seed)


def problem_lines(what: str, problems: dict[str, Problem]) -> list[str]:
    kinds = sorted(problems.values(), key=lambda each: -each.count)
    return [f"{what} {each.count:,}{', such as' * (each.count > 1)}: {each.example}" for each in kinds]
