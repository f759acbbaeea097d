"""A few processes of one engine, serving any number of games."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import final

import numpy as np

from zero.games.batch import History, take
from zero.games.game import Game, State
from zero.players.digests import which
from zero.players.engines.process import EngineError, NoAnswer, Process
from zero.players.player import MOST_PROCESSES, RESIGN, Choice, Player
from zero.runtime.devices import cpu_cores


class Engine(ABC):
    """One engine process and its protocol. A request may be for any game in progress, so it resets the board."""

    quit_command: str

    def __init__(self, game: Game, start: Callable[[], Process], options: dict[str, str]) -> None:
        self.game, self._start, self.options = game, start, options
        self.board_moves: list[int] | None = None  # the moves on the engine's board; None until it has been set up
        self.process = start()

    @staticmethod
    @abstractmethod
    def plays(game: Game) -> bool: ...

    @abstractmethod
    def move(self, state: State, history: History) -> int:
        """A move's number, or RESIGN."""

    def restart(self) -> None:
        self.close()
        self.process, self.board_moves = self._start(), None

    def close(self) -> None:
        self.process.close(self.quit_command)


@final
class EnginePlayer(Player):
    stochastic = False  # no protocol says, and counting a repeated opening only once is the cautious choice
    batch_size = 1

    def __init__(
        self, protocol: type[Engine], name: str, command: list[str], options: dict[str, str], timeout: float
    ) -> None:
        if not (program := which(command[0])):
            problem = f"is missing: there is no program {command[0]!r}. Install it, or give its full path."
            raise EngineError(name, problem)
        self._protocol, self._name, self._options = protocol, name, options
        self._start = lambda: Process(name, [program, *command[1:]], timeout)
        self._engines: list[Engine] = []

    def act(self, game: Game, states: State, histories: Sequence[History], rng: np.random.Generator) -> Choice:
        while len(self._engines) < min(len(histories), cpu_cores(), MOST_PROCESSES):
            self._engines.append(self._protocol(game, self._start, self._options))
        moves = np.zeros(len(histories), np.int32)
        rows, over = iter(range(len(histories))), threading.Event()

        def serve(engine: Engine) -> None:
            try:
                while not over.is_set() and (row := next(rows, None)) is not None:
                    moves[row] = self._move(game, engine, take(states, row), histories[row], over)
            except BaseException:
                over.set()
                raise

        with ThreadPoolExecutor(len(self._engines)) as threads:
            try:
                list(threads.map(serve, self._engines))
            except BaseException:
                over.set()
                for engine in self._engines:
                    engine.close()  # wakes a thread that waits for an answer; `close` later ends any it restarted
                raise
        return Choice.of_moves(game, moves)

    def close(self) -> None:
        while self._engines:
            self._engines.pop().close()

    def _move(self, game: Game, engine: Engine, state: State, history: History, over: threading.Event) -> int:
        """An engine that falls silent gets one more try at the position, in a new process."""
        where = f"\nThe moves before it: {history.text(game)}"
        try:
            try:
                move = engine.move(state, history)
            except NoAnswer as silence:
                if over.is_set():
                    raise
                logging.getLogger("zero").warning(f"{silence} Starting it again.")
                engine.restart()
                move = engine.move(state, history)
        except EngineError as error:
            raise EngineError(self._name, error.problem + where) from None
        if move != RESIGN and not state.legal[move]:
            problem = f"played the illegal move {game.move_names[move]}. Check that its rules are those of {game.name}."
            raise EngineError(self._name, problem + where)
        return move
