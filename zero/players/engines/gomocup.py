"""The manager's side of the Gomocup protocol. Its points are `X,Y` from 0, with Y counted from the top.

Some engines, such as Rapfi, print their move just before they listen again, and drop what arrives in between. So a
command that follows a move is repeated until it is answered, or else has a short deadline and a safe way round.
"""

import logging
import math
import re
from contextlib import suppress
from typing import final

from zero.games.batch import History
from zero.games.game import Game, State
from zero.games.standards import board_size, is_five_in_a_row
from zero.players.engines.player import Engine
from zero.players.engines.process import EngineError, NoAnswer

# One second a move, no limit on the game or on memory, and another program as the opponent.
_INFO = {"timeout_turn": 1000, "timeout_match": 0, "max_memory": 0, "game_type": 1}
_TIME_LEFT = "INFO time_left 2147483647"  # the protocol's number for "unlimited"
_RESTART_WAITS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds before it is sent again, or given up
_TURN_SECONDS = 3  # three times what the engine is allowed


def point_of(game: Game, move: int) -> str:
    row, column = divmod(move, size := board_size(game))
    return f"{column},{size - 1 - row}"


def move_at(game: Game, point: str) -> int | None:
    """The move at `X,Y`, or None if that is no point of the board."""
    if found := re.fullmatch(r"\s*([0-9]{1,9})\s*,\s*([0-9]{1,9})\s*", point):
        x, y, size = *map(int, found.groups()), board_size(game)
        if x < size and y < size:
            return (size - 1 - y) * size + x
    return None


@final
class GomocupEngine(Engine):
    quit_command = "END\r\n"
    plays = staticmethod(is_five_in_a_row)
    _takes_turn = _takes_restart = True  # until the command has failed once

    def move(self, state: State, history: History) -> int:
        moves = history.moves
        continues = self._takes_turn and self.board_moves and list(moves[:-1]) == self.board_moves
        if not continues or (move := self._after_turn(moves[-1])) is None:
            self._clear_board()
            stones = (f"{point_of(self.game, move)},{1 + (len(moves) - n) % 2}" for n, move in enumerate(moves))
            move = self._ask_for_move(["BOARD", *stones, "DONE"] if moves else ["BEGIN"])
        self.board_moves = [*moves, move]
        return move

    def _after_turn(self, last_move: int) -> int | None:
        """TURN cannot be repeated: there is no telling a dropped one from a long think. So if it fails, the engine
        starts again, and from then on gets whole boards."""
        try:
            return self._ask_for_move([f"TURN {point_of(self.game, last_move)}"], _TURN_SECONDS)
        except (NoAnswer, _NoMove):
            problem = f"{self.process.name} gave no move within {_TURN_SECONDS} s of TURN."
            logging.getLogger("zero").warning(f"{problem} Starting it again, and sending it whole boards from now on.")
            self._takes_turn = False
            self.restart()
            return None

    def _ask_for_move(self, lines: list[str], seconds: float = math.inf) -> int:
        self.process.send(_TIME_LEFT + "\r\n")
        answer = self._ask(*lines, seconds=seconds, skip=("OK",))  # a repeated RESTART can be answered twice
        if answer.upper().startswith("SUGGEST"):
            answer = self._ask(f"PLAY {answer[len('SUGGEST') :].strip()}")
        if (move := move_at(self.game, answer)) is None:
            raise _NoMove(
                self.process.name, f"answered {lines[0]!r} with {answer[:200]!r}, which is no point of this board."
            )
        return move

    def _clear_board(self) -> None:
        if self.board_moves is not None:
            self._takes_restart = self._takes_restart and self._answers_restart()
            if self._takes_restart:
                return
            self.restart()  # RESTART is optional
        command = f"START {board_size(self.game)}"
        if not (answer := self._ask(command)).upper().startswith("OK"):
            raise self.process.error(f"refused {command!r}: {answer[:200]!r}.")
        info = _INFO | {"rule": self.game.gomocup_rule}
        self.process.send("".join(f"INFO {key} {value}\r\n" for key, value in info.items()))

    def _answers_restart(self) -> bool:
        for seconds in _RESTART_WAITS:
            with suppress(NoAnswer):
                return self._ask("RESTART", seconds=seconds).upper().startswith("OK")
        return False

    def _ask(self, *lines: str, seconds: float = math.inf, skip: tuple[str, ...] = ()) -> str:
        self.process.send("".join(line + "\r\n" for line in lines), seconds)
        while not (answer := self.process.read()) or answer.upper().startswith(("MESSAGE", "DEBUG", *skip)):
            pass
        return answer


class _NoMove(EngineError):
    """The engine's answer was not a move."""
