"""The controller's side of the Go Text Protocol, version 2."""

from collections.abc import Sequence
from typing import final

import numpy as np

from zero.agents.players import RESIGN
from zero.arena.engines.player import Engine
from zero.games.game import Game, State
from zero.games.go import Go

_COLOURS = ("black", "white")


@final
class GtpEngine(Engine):
    game: Go
    farewell = "quit\n"

    @staticmethod
    def plays(game: Game) -> bool:
        return isinstance(game, Go)

    def move(self, state: State, history: Sequence[int]) -> int:
        """We score the board as it stands, while engines expect dead stones to be lifted. So an engine that passes
        is first asked to capture them; if it has no command for that, we fill their liberties for it."""
        move = self._generate("genmove", history)
        if move != self.game.points:
            return move
        if "kgs-genmove_cleanup" in self._commands:
            return self._generate("kgs-genmove_cleanup", history)
        if "final_status_list" in self._commands:
            dead = [self._number(word) for word in self._ask("final_status_list dead", may_fail=True).split()]
            theirs = np.isin(np.arange(self.game.points), dead) & (state.board.stones == 1 - state.seat)
            return next(
                iter(np.flatnonzero(theirs[self.game.neighbours].any(axis=1) & state.legal[:-1]).tolist()), move
            )
        return move

    def _generate(self, command: str, history: Sequence[int]) -> int:
        if self.known is None:
            self._commands = self._ask("list_commands").split()
            self._ask(f"boardsize {self.game.size}")
        if self.known is None or list(history[: len(self.known)]) != self.known:
            self._ask("clear_board")
            self._ask(f"komi {self.game.komi:g}")
            self.known = []
        for move in history[len(self.known) :]:
            self._ask(f"play {_COLOURS[len(self.known) % 2]} {self.game.move_names[move]}")
            self.known.append(move)
        answer = self._ask(f"{command} {_COLOURS[len(history) % 2]}")
        if answer.lower() == "resign":
            return RESIGN
        self.known.append(self._number(answer))
        return self.known[-1]

    def _number(self, vertex: str) -> int:
        if vertex.lower() not in self.game.move_numbers:
            raise self.process.error(f"gave the illegal move {vertex[:40]!r}, which is no point of this board.")
        return self.game.move_numbers[vertex.lower()]

    def _ask(self, command: str, may_fail: bool = False) -> str:
        """An answer starts with `=`, or `?` for a failure, and ends with an empty line. Banners come before it."""
        self.process.send(command + "\n")
        while not (first := self.process.read()).startswith(("=", "?")):
            pass
        text = "\n".join([first[1:], *iter(self.process.read, "")]).strip()
        if first.startswith("?") and not may_fail:
            raise self.process.error(f"refused {command!r}: {text[:200]!r}.")
        return text if first.startswith("=") else ""
