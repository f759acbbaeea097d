"""`zero uci`: the engine's side of the Universal Chess Interface."""

import itertools
import math
import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import chess
import numpy as np

from zero.errors import UsageError
from zero.games import chess_notation
from zero.games.game_node import GameNode
from zero.players.player import Choice
from zero.players.spec import EngineSpec
from zero.players.timed import choice_of
from zero.playing.clock import with_margin
from zero.playing.command_reader import CommandReader
from zero.playing.competitor import Competitor
from zero.search.summary import ROOT
from zero.version import VERSION

_FOR_THE_NEXT_SEARCH = {"uci", "ucinewgame", "position", "go"}
_COMMANDS = {*_FOR_THE_NEXT_SEARCH, "debug", "isready", "setoption", "register", "stop", "ponderhit", "quit"}
_LIMITS = re.compile(r"\b(wtime|btime|winc|binc|movestogo|nodes|movetime) (-?[0-9]{1,18})\b")
_PLANNED_MOVES = 30  # to share the time among, if the GUI does not say
_INFO_SECONDS = 0.5
_WARM_UP = "4k3/8/8/8/8/8/4P3/4K3 b - - 0 1"


def answers(name: str, load: Callable[[], Competitor], lines: Iterable[str]) -> Iterator[str]:
    """The answer to each command that has one, until `quit`. A GUI gives `uci` only seconds, so loading comes later."""
    reader = CommandReader(lines)
    engine = _Engine(load, reader)
    while (words := _words(reader.take())) != ["quit"]:
        try:
            match words:
                case ["uci", *_]:
                    yield f"id name zero {VERSION} {name}\nid author the authors of zero\nuciok\n"
                case ["isready", *_]:
                    engine.get_ready()
                    yield "readyok\n"
                case ["ucinewgame", *_]:
                    engine.competitor.next_game()
                case ["position", *arguments]:
                    engine.set_position(arguments)
                case ["go", *arguments]:
                    yield from (f"{line}\n" for line in engine.go(arguments))
        except _BadPosition as problem:
            yield f"info string {problem}\n"


def _words(line: str | None) -> list[str]:
    """From the first known command on, as the protocol asks. The end of the input is `quit`."""
    words = list(itertools.dropwhile(lambda word: word not in _COMMANDS, ("quit" if line is None else line).split()))
    return words[:1] if words[:1] == ["quit"] else words


class _BadPosition(Exception):
    """Until the next position, the engine has no move."""


class _Engine:
    def __init__(self, load: Callable[[], Competitor], reader: CommandReader) -> None:
        self._load, self._reader = load, reader
        self._board: chess.Board | None = chess.Board()
        self._reached: GameNode | None = None  # the last position, as far as our rules went on

    @cached_property
    def competitor(self) -> Competitor:
        agent = (competitor := self._load()).agent
        if agent.rules.chess_variant != "chess":
            raise UsageError(f"UCI is for pgx:chess and openspiel:chess, and {agent.name} plays {agent.rules.name}.")
        if isinstance(agent.spec, EngineSpec):
            raise UsageError(f"{agent.name} is an engine already. Give its own command to the GUI.")
        if not agent.spec.is_external:
            competitor.warm_up(GameNode.start(agent.rules, fen=_WARM_UP))
        return competitor

    def get_ready(self) -> None:
        self.competitor  # noqa: B018

    def set_position(self, words: list[str]) -> None:
        self._board, game = None, self.competitor.agent.rules
        start = list(itertools.takewhile(lambda word: word != "moves", words))
        try:
            board = chess_notation.board_at(" ".join(start[1:]), "That") if start[:1] == ["fen"] else chess.Board()
        except UsageError as error:
            raise _BadPosition(error) from None
        for word in words[len(start) + 1 :]:
            if (move := chess_notation.legal_move(game, board, word)) is None:
                raise _BadPosition(f"{word[:20]!r} is not legal in {board.fen()}.")
            board.push(move)
        self._board = board

    def go(self, words: list[str]) -> Iterator[str]:
        started, board, game = time.monotonic(), self._board, self.competitor.agent.rules
        is_endless, legal = "infinite" in words or "ponder" in words, list(board.legal_moves) if board else []
        asked = words[words.index("searchmoves") :] if "searchmoves" in words else []
        allowed, is_stopped = [move for move in legal if move.uci() in asked] or legal, False
        best = allowed[0].uci() if allowed else "0000"
        if board and allowed and not (node := self._node(board)).state.done:
            moves = {chess_notation.number(game, board, move): move for move in allowed}
            node = replace(node, state=node.state._replace(legal=np.isin(np.arange(game.num_moves), list(moves))))  # type: ignore[arg-type]
            limits = {key: int(number) for key, number in _LIMITS.findall(" ".join(words))}
            choice, is_stopped = yield from self._search(node, board, limits, is_endless, started)
            yield _info(node, board, choice, started)
            best = moves[int(choice.move)].uci()
        while is_endless and not is_stopped:
            is_stopped = yield from self._heed(is_endless)
        yield f"bestmove {best}"

    def _search(
        self, node: GameNode, board: chess.Board, limits: dict[str, int], is_endless: bool, started: float
    ) -> Generator[str, None, tuple[Choice, bool]]:
        """Returns the choice, and whether the GUI has stopped the search."""
        seconds, told = math.inf if is_endless else _seconds(limits, board.turn), time.monotonic()
        steps = self.competitor.deliberate(node, None if seconds is None else seconds - (told - started))
        try:
            while (search := next(steps)).root.visits <= limits.get("nodes", math.inf):
                if self._reader.is_waiting() and (yield from self._heed(is_endless)):
                    return choice_of(search), True
                if time.monotonic() - told > _INFO_SECONDS:
                    told = time.monotonic()
                    yield _info(node, board, choice_of(search), started)
            return choice_of(search), False
        except StopIteration as end:
            return end.value, False

    def _heed(self, is_endless: bool) -> Generator[str, None, bool]:
        """Deals with the next command during a search, and returns whether that ends it.

        A script may send all its commands at once. Those for the next search wait, unless this one has no end.
        """
        command = "".join(_words(line := self._reader.peek())[:1])
        if line is None or command in _FOR_THE_NEXT_SEARCH:
            return is_endless
        if command != "quit":
            self._reader.take()
        if command == "isready":
            yield "readyok"
        return command in ("stop", "ponderhit", "quit")

    def _node(self, board: chess.Board) -> GameNode:
        """Our rules end a game at a draw that players must claim. If the GUI goes on, the board counts as a new one."""
        game, earlier = self.competitor.agent.rules, board.root()
        fen, moves = chess_notation.start_of(earlier), []
        for move in board.move_stack:
            moves.append(chess_notation.number(game, earlier, move))
            earlier.push(move)
        node = self._reached if self._reached and self._reached.fen == fen else GameNode.start(game, fen=fen)
        self._reached = node = node.toward(moves)
        if not node.state.done:
            return node
        earlier.halfmove_clock = 0
        return GameNode.start(game, fen=earlier.fen())


def _seconds(limits: dict[str, int], turn: chess.Color) -> float | None:
    """For this move, or None for the agent's usual search."""
    side, times = "w" if turn == chess.WHITE else "b", [math.inf] * ("nodes" in limits)
    if "movetime" in limits:
        times.append(with_margin(limits["movetime"] / 1000))
    if f"{side}time" in limits:
        left, moves = with_margin(limits[f"{side}time"] / 1000), max(1, limits.get("movestogo") or _PLANNED_MOVES)
        times.append(min(left / moves + limits.get(f"{side}inc", 0) / 1000, left / min(moves, 2)))
    return min(times, default=None)


def _info(node: GameNode, board: chess.Board, choice: Choice, started: float) -> str:
    """The score is in the centipawns at which Elo's formula gives the agent's expected result."""
    tree, game, board, line = choice.tree, node.game, board.copy(stack=False), list[str]()
    searched = [int(tree.move[each]) for each in tree.main_line(int(choice.move))] if tree else []
    for number in searched or [int(choice.move)]:
        if (move := chess_notation.legal_move(game, board, str(number))) is None:  # a learned model knows no rules
            break
        line.append(move.uci())
        board.push(move)
    nodes = sum(int(tree.visits[each]) for each in tree.children(ROOT)) if tree else 1
    value = np.clip(choice.value, -0.999, 0.999)
    score = "" if np.isnan(value) else f" score cp {400 * math.log10((1 + value) / (1 - value)):z.0f}"
    elapsed = 1000 * (time.monotonic() - started)
    return f"info depth {len(line)}{score} nodes {nodes} time {elapsed:.0f} pv {' '.join(line)}"
