"""`zero gtp`: the engine's side of the Go Text Protocol, version 2."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import jax
import numpy as np

import zero
from zero.errors import UsageError
from zero.games.game import State
from zero.games.game_node import GameNode
from zero.games.grid import go_move_names
from zero.games.standards import board_size, is_go
from zero.players.spec import EngineSpec
from zero.playing.agent import ReadyAgent
from zero.playing.drawing import draw_board

_SEATS = {"b": 0, "black": 0, "w": 1, "white": 1}
_with_turn = jax.jit(lambda game, state, seat: game.with_turn(state, seat), static_argnums=0)
_NEEDED = ("with_turn", "with_komi", "score")  # methods that `Go` has, beyond those of a Game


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
        if not is_go(agent.rules):
            raise UsageError(f"GTP is for Go, and {agent.name} plays {agent.rules.name}.")
        if missing := [name for name in _NEEDED if not hasattr(agent.rules, name)]:
            raise UsageError(
                f"To be a GTP engine, {agent.rules.name} needs {', '.join(missing)}, as the built-in Go has."
            )
        if isinstance(agent.spec, EngineSpec):
            raise UsageError(f"{agent.name} is an engine already. Give its own command to the controller.")
        self.agent, self.node = agent, GameNode.start(agent.rules)
        self.go: Any = agent.rules  # at the controller's komi
        self.vertices = go_move_names(board_size(self.go))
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
            "final_score": (0, lambda: self.go.score(self.node.state)),
            "showboard": (0, lambda: "\n" + draw_board(self.go, self.node.state, self.node.moves, 0)),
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
        if _number(size, int) != board_size(self.go):
            raise _Failure("unacceptable size")
        self.clear_board()

    def clear_board(self) -> None:
        self.node = GameNode.start(self.agent.rules)

    def komi(self, points: str) -> None:
        """Search scores finished games with it, though the network still expects the komi that it was trained with."""
        if (komi := _number(points, float)) != self.go.go_komi:
            self.go = self.go.with_komi(komi)
            self._warm_up()

    def play(self, colour: str, vertex: str) -> None:
        state = self._turn_of(colour)
        if not re.fullmatch(r"pass|[a-hj-z][0-9]{1,2}", vertex):
            raise _Failure("syntax error")
        numbers = {name.lower(): number for number, name in enumerate(self.vertices)}
        if (move := numbers.get(vertex)) is None or not state.legal[move]:
            raise _Failure("illegal move")
        self.node = self.node.after(move, state)

    def genmove(self, colour: str) -> str:
        state = self._turn_of(colour)
        move = int(self.agent.choose(replace(self.node, game=self.go, state=state)).move)
        self.node = self.node.after(move, state)
        return self.vertices[move]

    def undo(self) -> None:
        if self.node.before is None:
            raise _Failure("cannot undo")
        self.node = self.node.before

    def _turn_of(self, colour: str) -> State:
        if colour not in _SEATS:
            raise _Failure("syntax error")
        return jax.tree.map(np.asarray, _with_turn(self.agent.rules, self.node.state, np.int32(_SEATS[colour])))

    def _warm_up(self) -> None:
        """So that compiling is never on a game's clock."""
        node = self.node
        self.genmove("b")
        self.node = node


def _number(text: str, kind: type[float]) -> float:
    try:
        if math.isfinite(number := kind(text)):
            return number
    except (ValueError, OverflowError):
        pass
    raise _Failure("syntax error")
