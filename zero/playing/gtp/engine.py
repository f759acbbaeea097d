"""The GTP commands."""

import inspect
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from zero.errors import UsageError, ZeroError
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.games.grid import go_move_names
from zero.games.standards import board_size, is_go
from zero.players.player import RESIGN, Choice
from zero.players.spec import EngineSpec
from zero.players.timed import think
from zero.playing.clock import GameClock
from zero.playing.competitor import Competitor
from zero.playing.drawing import draw_board
from zero.playing.game_record import Stone
from zero.playing.go_referee import AreaCount, assess, chains
from zero.playing.gtp.analysis import AnalysisRequest, reports
from zero.playing.gtp.arguments import Failure, integer, move_of, number, seat_of
from zero.playing.gtp.board import GtpBoard, fixed_points, most_fixed
from zero.playing.sgf import read_sgf, sgf_record
from zero.runtime.console import tell
from zero.search.puct import Search
from zero.version import VERSION

Answer = str | Iterator[str]  # an analysis answers line by line

_NEEDED = ("with_turn", "with_komi")  # methods that `Go` has, beyond those of a Game
_IDLE_SECONDS = 0.02


class Engine:
    def __init__(self, competitor: Competitor, is_interrupted: Callable[[], bool]) -> None:
        """`is_interrupted` says whether another command has come."""
        self._competitor, self._is_interrupted, agent = competitor, is_interrupted, competitor.agent
        self._go, self._size = _checked_game(competitor), board_size(agent.rules)
        self._vertices, self._board = go_move_names(self._size), GtpBoard(self._go, self._go.go_komi or 0)
        self._clocks: dict[int, GameClock] = {}  # by seat
        self._has_no_limit = self._is_japanese = False
        self._commands: dict[str, Callable[..., Answer | None]] = {
            "protocol_version": lambda: "2",
            "name": lambda: "zero",
            "version": lambda: f"{VERSION} {agent.name}",
            "known_command": lambda name: "true" if name.lower() in self._commands else "false",
            "list_commands": lambda: "\n".join(self._commands),
            "quit": lambda: None,
            "boardsize": self.boardsize,
            "clear_board": self.clear_board,
            "komi": self.komi,
            "fixed_handicap": self.fixed_handicap,
            "place_free_handicap": self.place_free_handicap,
            "set_free_handicap": self.set_free_handicap,
            "loadsgf": self.loadsgf,
            "play": lambda colour, vertex: self._board.play(seat_of(colour), move_of(vertex, self._size)),
            "genmove": lambda colour: self.genmove(colour, cleans_up=False),
            "kgs-genmove_cleanup": lambda colour: self.genmove(colour, cleans_up=True),
            "undo": lambda: self._board.undo(),
            "time_settings": self.time_settings,
            "kgs-time_settings": self.kgs_time_settings,
            "time_left": self.time_left,
            "final_score": lambda: self._count().score,
            "final_status_list": self.final_status_list,
            "showboard": self.showboard,
        }
        if agent.anytime:
            self._commands |= {"lz-analyze": self.lz_analyze, "lz-genmove_analyze": self.lz_genmove_analyze}
        competitor.warm_up(GtpBoard(self._go, self._board.komi, [Stone(0, 0)]).node())

    def answer(self, name: str, arguments: Sequence[str]) -> Answer:
        """Arguments beyond those that a command takes are ignored."""
        if (command := self._commands.get(name)) is None:
            raise Failure("unknown command")
        kinds = [each.kind for each in inspect.signature(command).parameters.values()]
        takes_more = inspect.Parameter.VAR_POSITIONAL in kinds
        if len(arguments) < len(kinds) - takes_more:
            raise Failure("syntax error")
        return command(*arguments[: None if takes_more else len(kinds)]) or ""

    # Setting up.

    def boardsize(self, size: str) -> None:
        if integer(size) != self._size:
            raise Failure("unacceptable size")
        self.clear_board()

    def clear_board(self) -> None:
        """Start a new game, with a new seed for the opening."""
        if self._board.node().moves:
            self._competitor.next_game()
        self._board = GtpBoard(self._go, self._board.komi)
        for clock in self._clocks.values():
            clock.reset()

    def komi(self, points: str) -> None:
        self._board.komi = number(points)

    def fixed_handicap(self, stones: str) -> str:
        return self._place_handicap(fixed_points(self._size, self._handicap(stones, most_fixed(self._size))))

    def place_free_handicap(self, stones: str) -> str:
        """Place the fixed points, then the agent's own moves. The specification allows fewer stones than asked."""
        count = self._handicap(stones, self._size**2 - 1)
        points = fixed_points(self._size, min(count, most_fixed(self._size)))
        board = GtpBoard(self._go, self._board.komi, [Stone(0, point) for point in points])
        while len(points) < count:
            if (move := int(self._competitor.choose(board.node(0), 0).move)) not in range(self._size**2):
                break
            board.play(0, move)
            points.append(move)
        return self._place_handicap(points)

    def set_free_handicap(self, *vertices: str) -> None:
        points = [move_of(vertex, self._size) for vertex in vertices]
        if not self._board.is_empty:
            raise Failure("board not empty")
        distinct = {point for point in points if point is not None and point < self._size**2}
        if not 2 <= len(distinct) == len(points) < self._size**2:
            raise Failure("bad vertex list")
        self._place_handicap(sorted(distinct))

    def loadsgf(self, *words: str) -> None:
        """Load the position before the move of that number, or else the last one. A file's name may have spaces."""
        if not words:
            raise Failure("syntax error")
        has_number = len(words) > 1 and words[-1].isdecimal()
        path, before = Path(" ".join(words[: -1 if has_number else None])), integer(words[-1]) if has_number else None
        try:
            record = sgf_record(self._go, *read_sgf(self._go, path)[0])
            stones = list(record.stones)
            played = [index for index, stone in enumerate(stones) if stone.is_played]
            later = [] if before is None else played[max(0, before - 1) :]
            komi = self._board.komi if record.komi is None else record.komi
            board = GtpBoard(self._go, komi, stones[: later[0] if later else None])
        except (ZeroError, OSError, ValueError, Failure) as error:
            tell(f"loadsgf: {error}")
            raise Failure("cannot load file") from None
        if (seat := stones[later[0]].seat if later else record.to_move) is not None:
            board.give_turn(seat)
        self._board = board

    def _handicap(self, stones: str, most: int) -> int:
        count = integer(stones)
        if not self._board.is_empty:
            raise Failure("board not empty")
        if not 2 <= count <= most:
            raise Failure("invalid number of stones")
        return count

    def _place_handicap(self, points: Sequence[int]) -> str:
        self._board = GtpBoard(self._go, self._board.komi, [Stone(0, point, is_played=False) for point in points])
        return " ".join(self._vertices[point] for point in points)

    # Time.

    def time_settings(self, main: str, period: str, stones: str) -> None:
        seconds, overtime, count = number(main, least=0), number(period, least=0), integer(stones)
        self._has_no_limit = (overtime > 0 and count == 0) or seconds == overtime == 0
        self._is_japanese = False
        clock = GameClock(seconds, overtime, count if overtime else 0)
        self._clocks = {} if self._has_no_limit else {seat: replace(clock) for seat in (0, 1)}

    def kgs_time_settings(self, system: str, *numbers: str) -> None:
        match system.lower(), *numbers:
            case "none", *_:
                self.time_settings("0", "1", "0")
            case "absolute", main, *_:
                self.time_settings(main, "0", "0")
            case "canadian", main, period, stones, *_:
                self.time_settings(main, period, stones)
            case "byoyomi", main, period, periods, *_:
                self.time_settings(main, period if integer(periods) else "0", "1")
                self._is_japanese = True
            case _:
                raise Failure("syntax error")

    def time_left(self, colour: str, seconds: str, stones: str) -> None:
        """Correct a clock. In Japanese byo-yomi, `stones` counts periods."""
        seat, left, count = seat_of(colour), number(seconds), integer(stones)
        if not self._has_no_limit:
            clock = self._clocks.setdefault(seat, GameClock(left))
            clock.correct(left, min(count, 1) if self._is_japanese else count, step=1)

    # Moves and analysis.

    def genmove(self, colour: str, cleans_up: bool) -> str:
        seat, started = seat_of(colour), time.monotonic()
        choice = self._competitor.choose(self._board.node(seat), self._seconds(seat), cleans_up)
        return self._make(seat, choice, started)

    def lz_analyze(self, *arguments: str) -> Iterator[str]:
        request = AnalysisRequest.parse(arguments, self._board.to_move)
        return reports(self._ponder(self._competitor.search(self._board.node(request.seat))), request, self._vertices)

    def lz_genmove_analyze(self, *arguments: str) -> Iterator[str]:
        return self._analysed_move(AnalysisRequest.parse(arguments, self._board.to_move), time.monotonic())

    def _analysed_move(self, request: AnalysisRequest, started: float) -> Iterator[str]:
        choices = list[Choice]()

        def searches() -> Iterator[Search]:
            node, seconds = self._board.node(request.seat), self._seconds(request.seat)
            choices.append((yield from self._competitor.deliberate(node, seconds, is_watched=True)))

        yield from reports(searches(), request, self._vertices)
        yield f"play {self._make(request.seat, choices[0], started)}"

    def _ponder(self, search: Search) -> Iterator[Search]:
        """Yield the search until the next command comes, even after it has stopped growing."""
        growing = think(search, math.inf)
        while True:
            if next(growing, None) is None:
                time.sleep(_IDLE_SECONDS)
            yield search
            if self._is_interrupted():
                return

    def _seconds(self, seat: int) -> float | None:
        """The time for the next move, if there is a clock. Games end with about a third of the board empty."""
        empty = int((self._board.stones < 0).sum())
        moves = max(6, (empty - self._size**2 / 3) / 2.5)
        return self._clocks[seat].allot(moves, empty) if seat in self._clocks else None

    def _make(self, seat: int, choice: Choice, started: float) -> str:
        if (move := int(choice.move)) != RESIGN:
            self._board.play(seat, move)
        if seat in self._clocks:
            self._clocks[seat].spend(time.monotonic() - started)
        return "resign" if move == RESIGN else self._vertices[move]

    # The end.

    def final_status_list(self, status: str) -> str:
        """A line for each chain. Stones in seki count as alive, as area scoring has them."""
        if (status := status.lower()) not in ("alive", "dead", "seki"):
            raise Failure("syntax error")
        dead = self._count().dead
        found = (
            chain for _, chain in chains(self._board.stones) if status == ("dead" if dead[chain].any() else "alive")
        )
        return "\n".join(" ".join(self._vertices[point] for point in np.flatnonzero(chain)) for chain in found)

    def _count(self) -> AreaCount:
        return assess(self._board.stones, self._board.whites_bonus).count

    def showboard(self) -> str:
        return "\n" + draw_board(self._board.node(), 0)


def _checked_game(competitor: Competitor) -> Game:
    agent, game = competitor.agent, competitor.agent.rules
    if not is_go(game):
        raise UsageError(f"GTP is for Go, and {agent.name} plays {game.name}.")
    missing = [name for name in _NEEDED if not hasattr(game, name)]
    if missing := missing + ["picture"] * (game.picture(GameNode.start(game).state) is None):
        raise UsageError(f"To be a GTP engine, {game.name} needs {', '.join(missing)}, as the built-in Go has.")
    if isinstance(agent.spec, EngineSpec):
        raise UsageError(f"{agent.name} is an engine already. Give its own command to the controller.")
    return game
