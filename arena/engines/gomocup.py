"""The manager's side of the Gomocup protocol. Its points are `X,Y` from 0, with Y counted from the top."""

import re
from collections.abc import Sequence
from typing import final

from zero.arena.engines.player import Engine
from zero.games.game import Game, State
from zero.games.k_in_a_row import KInARow

# One second a move, no limit on the game or on memory, another program as the opponent, and five or more in a row.
_INFO = {"timeout_turn": 1000, "timeout_match": 0, "max_memory": 0, "game_type": 1, "rule": 0}
_TIME_LEFT = "INFO time_left 2147483647"  # the protocol's number for "unlimited"


def point_of(game: KInARow, move: int) -> str:
    row, column = divmod(move, game.columns)
    return f"{column},{game.rows - 1 - row}"


def move_at(game: KInARow, point: str) -> int | None:
    """None unless it is a point of the board."""
    if found := re.fullmatch(r"\s*([0-9]{1,9})\s*,\s*([0-9]{1,9})\s*", point):
        x, y = map(int, found.groups())
        if x < game.columns and y < game.rows:
            return (game.rows - 1 - y) * game.columns + x
    return None


@final
class GomocupEngine(Engine):
    game: KInARow
    farewell = "END\r\n"

    @staticmethod
    def plays(game: Game) -> bool:
        return isinstance(game, KInARow) and game.k == 5

    def move(self, state: State, history: Sequence[int]) -> int:
        if self.known and list(history[:-1]) == self.known:
            lines = [f"TURN {point_of(self.game, history[-1])}"]
        else:
            self._clear_board()
            stones = (f"{point_of(self.game, move)},{1 + (len(history) - n) % 2}" for n, move in enumerate(history))
            lines = ["BOARD", *stones, "DONE"] if history else ["BEGIN"]
        self.process.send(_TIME_LEFT + "\r\n")
        answer = self._ask(*lines)
        if answer.upper().startswith("SUGGEST"):
            answer = self._ask(f"PLAY {answer[len('SUGGEST') :].strip()}")
        if (move := move_at(self.game, answer)) is None:
            raise self.process.error(f"answered {lines[0]!r} with {answer[:200]!r}, which is no point of this board.")
        self.known = [*history, move]
        return move

    def _clear_board(self) -> None:
        if self.known is not None:
            if self._ask("RESTART").upper().startswith("OK"):
                return
            self.restart()  # RESTART is optional
        command = f"START {self.game.rows}"
        if not (answer := self._ask(command)).upper().startswith("OK"):
            raise self.process.error(f"refused {command!r}: {answer[:200]!r}.")
        self.process.send("".join(f"INFO {key} {value}\r\n" for key, value in _INFO.items()))

    def _ask(self, *lines: str) -> str:
        self.process.send("".join(line + "\r\n" for line in lines))
        while not (answer := self.process.read()) or answer.upper().startswith(("MESSAGE", "DEBUG")):
            pass
        return answer
