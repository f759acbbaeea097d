"""A few processes of one engine, serving any number of games."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, final

import numpy as np

from zero.agents.players import RESIGN, Choice, Player
from zero.agents.tables import take
from zero.arena.engines.process import EngineError, Process, find_program
from zero.devices import cpu_cores
from zero.games.game import Game, State

_MOST_PROCESSES = 8


class Engine(ABC):
    """One conversation in one protocol. It may be asked about any game, so it sets the board up whenever it must."""

    farewell: str

    def __init__(self, game: Any, start: Callable[[], Process]) -> None:
        self.game, self._start = game, start
        self.known: list[int] | None = None  # the moves on the engine's board; None until it has been set up
        self.process = start()

    @staticmethod
    @abstractmethod
    def plays(game: Game) -> bool: ...

    @abstractmethod
    def move(self, state: State, history: Sequence[int]) -> int:
        """A move's number, or RESIGN."""

    def restart(self) -> None:
        self.close()
        self.process = self._start()

    def close(self) -> None:
        self.process.close(self.farewell)


@final
class EnginePlayer(Player):
    stochastic = False  # it may be, but assuming not can only widen an interval
    batch_size = 1

    def __init__(self, protocol: type[Engine], name: str, command: list[str], timeout: float) -> None:
        program = find_program(name, command)
        self._protocol, self._name = protocol, name
        self._start = lambda: Process(name, program, timeout)
        self._engines: list[Engine] = []

    def act(self, game: Game, states: State, histories: Sequence[Sequence[int]], rng: np.random.Generator) -> Choice:
        while len(self._engines) < min(len(histories), cpu_cores(), _MOST_PROCESSES):
            self._engines.append(self._protocol(game, self._start))
        moves = np.zeros(len(histories), np.int32)
        rows, over = iter(range(len(histories))), threading.Event()

        def serve(engine: Engine) -> None:
            try:
                while not over.is_set() and (row := next(rows, None)) is not None:
                    moves[row] = self._legal(game, engine, take(states, row), histories[row])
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
        policy = moves[:, None] == np.arange(game.num_moves)
        return Choice(moves, np.full(len(moves), np.nan), policy.astype(np.float32))

    def close(self) -> None:
        while self._engines:
            self._engines.pop().close()

    def _legal(self, game: Game, engine: Engine, state: State, history: Sequence[int]) -> int:
        move = engine.move(state, history)
        if move != RESIGN and not state.legal[move]:
            before = " ".join(game.move_names[each] for each in history) or "-"
            problem = f"played the illegal move {game.move_names[move]}. Check that its rules are those of {game.name}."
            raise EngineError(self._name, f"{problem}\nThe moves before it: {before}")
        return move
