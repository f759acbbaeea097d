"""The controller's side of the Go Text Protocol, version 2."""

from collections.abc import Sequence
from functools import cached_property
from typing import final

import numpy as np

from zero.games.batch import History
from zero.games.game import State
from zero.games.grid import go_move_names, neighbours
from zero.games.standards import board_size, is_go
from zero.players.engines.player import Engine
from zero.players.player import RESIGN

_COLOURS = ("black", "white")


@final
class GtpEngine(Engine):
    quit_command = "quit\n"

    plays = staticmethod(is_go)

    @cached_property
    def _vertices(self) -> tuple[str, ...]:
        """Each move as GTP writes it, whatever the game calls it."""
        return go_move_names(board_size(self.game))

    def move(self, state: State, history: History) -> int:
        """We score the board as it stands, while engines expect dead stones to be lifted. So an engine that passes
        is first asked to capture them; if it has no command for that, we fill their liberties for it."""
        move = self._generate("genmove", history.moves)
        if move != (points := self.game.num_moves - 1):
            return move
        if "kgs-genmove_cleanup" in self._commands:
            return self._generate("kgs-genmove_cleanup", history.moves)
        if "final_status_list" in self._commands and (picture := self.game.picture(state)) is not None:
            dead = [self._number(word) for word in self._ask("final_status_list dead", may_fail=True).split()]
            theirs = np.isin(np.arange(points), dead) & (picture.ravel() == 1 - state.seat)
            beside_dead = theirs[neighbours(board_size(self.game))].any(axis=1)
            return next(iter(np.flatnonzero(beside_dead & state.legal[:-1]).tolist()), move)
        return move

    def _generate(self, command: str, history: Sequence[int]) -> int:
        if self.board_moves is None:
            self._commands = self._ask("list_commands").split()
            self._ask(f"boardsize {board_size(self.game)}")
        if self.board_moves is None or list(history[: len(self.board_moves)]) != self.board_moves:
            self._ask("clear_board")
            self._ask(f"komi {self.game.go_komi:g}")
            self.board_moves = []
        for move in history[len(self.board_moves) :]:
            self._ask(f"play {_COLOURS[len(self.board_moves) % 2]} {self._vertices[move]}")
            self.board_moves.append(move)
        answer = self._ask(f"{command} {_COLOURS[len(history) % 2]}")
        if answer.lower() == "resign":
            return RESIGN
        self.board_moves.append(self._number(answer))
        return self.board_moves[-1]

    def _number(self, vertex: str) -> int:
        numbers = {name.lower(): number for number, name in enumerate(self._vertices)}
        if vertex.lower() not in numbers:
            raise self.process.error(f"gave the illegal move {vertex[:40]!r}, which is no point of this board.")
        return numbers[vertex.lower()]

    def _ask(self, command: str, may_fail: bool = False) -> str:
        """An answer starts with `=`, or `?` for a failure, and ends with an empty line. Banners come before it."""
        self.process.send(command + "\n")
        while not (first := self.process.read()).startswith(("=", "?")):
            pass
        text = "\n".join([first[1:], *iter(self.process.read, "")]).strip()
        if first.startswith("?") and not may_fail:
            raise self.process.error(f"refused {command!r}: {text[:200]!r}.")
        return text if first.startswith("=") else ""
