"""`zero gtp`: the engine's side of the Go Text Protocol, version 2."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import jax
import numpy as np

import zero
from zero.errors import UsageError
from zero.games.game import State
from zero.games.go import Go
from zero.playing.agent import ReadyAgent
from zero.playing.drawing import draw_board
from zero.playing.table import Table

_SEATS = {"b": 0, "black": 0, "w": 1, "white": 1}
_with_turn = jax.jit(Go.with_turn, static_argnums=0)


class _Failure(Exception):
    """Its text is the answer."""


def answers(agent: ReadyAgent, lines: Iterable[str]) -> Iterator[str]:
    """One for each command, until `quit`."""
    engine = _Engine(agent)
    for line in lines:
        cleaned = re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", "", line).partition("#")[0]
        if not (words := cleaned.lower().split()):
            continue
        id_ = words.pop(0) if words[0].isascii() and words[0].isdecimal() else ""
        try:
            yield f"={id_} {engine.answer(*words or [''])}\n\n"
        except _Failure as failure:
            yield f"?{id_} {failure}\n\n"
        if words[:1] == ["quit"]:
            return


class _Engine:
    def __init__(self, agent: ReadyAgent) -> None:
        if not isinstance(agent.rules, Go):
            raise UsageError(f"GTP is for Go, and {agent.name} plays {agent.rules.name}.")
        if agent.is_engine:
            raise UsageError(f"{agent.name} is an engine already. Give its own command to the controller.")
        self.agent, self.go, self.table = agent, agent.rules, Table.start(agent.rules)
        self._warm_up()
        self.commands: dict[str, tuple[int, Callable[..., str | None]]] = {  # with how many arguments each takes
            "protocol_version": (0, lambda: "2"),
            "name": (0, lambda: "zero"),
            "version": (0, lambda: f"{zero.__version__} {agent.name}"),
            "known_command": (1, lambda name: "true" if name in self.commands else "false"),
            "list_commands": (0, lambda: "\n".join(self.commands)),
            "quit": (0, lambda: None),
            "boardsize": (1, self.boardsize),
            "clear_board": (0, self.clear_board),
            "komi": (1, self.komi),
            "play": (2, self.play),
            "genmove": (1, self.genmove),
            "undo": (0, self.undo),
            "final_score": (0, lambda: self.go.score(self.table.state)),
            "showboard": (0, lambda: "\n" + draw_board(self.go, self.table.state, self.table.moves, 0)),
            "time_settings": (3, lambda *_: None),  # --sims decides how long a move takes
            "time_left": (3, lambda *_: None),
        }

    def answer(self, name: str, *arguments: str) -> str:
        if name not in self.commands:
            raise _Failure("unknown command")
        count, command = self.commands[name]
        if len(arguments) < count:
            raise _Failure("syntax error")
        return command(*arguments[:count]) or ""

    def boardsize(self, size: str) -> None:
        if _number(size, int) != self.go.size:
            raise _Failure("unacceptable size")
        self.clear_board()

    def clear_board(self) -> None:
        self.table = Table.start(self.agent.rules)

    def komi(self, points: str) -> None:
        """Search scores finished games with it, though the network still expects the komi that it was trained with."""
        self.go = replace(self.go, komi=_number(points, float))
        self._warm_up()

    def play(self, colour: str, vertex: str) -> None:
        state = self._turn_of(colour)
        if not re.fullmatch(r"pass|[a-hj-z][0-9]{1,2}", vertex):
            raise _Failure("syntax error")
        if (move := self.go.move_numbers.get(vertex)) is None or not state.legal[move]:
            raise _Failure("illegal move")
        self.table = self.table.after(move, state)

    def genmove(self, colour: str) -> str:
        state = self._turn_of(colour)
        move = int(self.agent.choose(replace(self.table, game=self.go, state=state)).move)
        self.table = self.table.after(move, state)
        return self.go.move_names[move]

    def undo(self) -> None:
        if self.table.before is None:
            raise _Failure("cannot undo")
        self.table = self.table.before

    def _turn_of(self, colour: str) -> State:
        if colour not in _SEATS:
            raise _Failure("syntax error")
        return jax.tree.map(np.asarray, _with_turn(self.agent.rules, self.table.state, np.int32(_SEATS[colour])))

    def _warm_up(self) -> None:
        """So that compiling is never on a game's clock."""
        table = self.table
        self.genmove("b")
        self.table = table


def _number(text: str, kind: type[float]) -> float:
    try:
        if math.isfinite(number := kind(text)):
            return number
    except (ValueError, OverflowError):
        pass
    raise _Failure("syntax error")
