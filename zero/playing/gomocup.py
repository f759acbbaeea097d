"""`zero gomocup`: the brain's side of the Gomocup protocol. Its points are `X,Y` from 0, with Y from the top."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import zero
from zero.errors import UsageError
from zero.games.game import State
from zero.games.game_node import GameNode
from zero.games.standards import board_size, is_five_in_a_row
from zero.players.engines.gomocup import move_at, point_of
from zero.players.spec import EngineSpec
from zero.playing.agent import ReadyAgent

_OTHER_RULES = 1 | 4 | 8  # bits of `INFO rule`: exactly five, renju, and caro with its blocked ends


class _Failure(Exception):
    """Its text is the answer."""


def answers(agent: ReadyAgent, lines: Iterable[str]) -> Iterator[str]:
    """One for each command that has one, until END."""
    brain, commands = _Brain(agent), filter(None, (line.strip().upper() for line in lines))
    for line in itertools.takewhile(lambda line: line != "END", commands):
        name, _, argument = " ".join(line.split()).partition(" ")
        stones = list(itertools.takewhile(lambda line: line != "DONE", commands)) if name.endswith("BOARD") else []
        try:
            if answer := brain.answer(name, argument, stones):
                yield f"{answer}\n"
        except _Failure as failure:
            yield f"ERROR {failure}\n"


class _Brain:
    """It keeps the stones, and not a game: a manager may set up any board, and knows no Pro opening."""

    def __init__(self, agent: ReadyAgent) -> None:
        if not is_five_in_a_row(agent.rules):
            raise UsageError(f"The Gomocup protocol is for five in a row, and {agent.name} plays {agent.rules.name}.")
        if agent.rules.on_host:
            raise UsageError(
                f"A manager may set up any board, which needs rules in JAX. Those of {agent.rules.name} are not."
            )
        if isinstance(agent.spec, EngineSpec):
            raise UsageError(f"{agent.name} is an engine already. Give its own command to the manager.")
        self.agent, self.game, self.rule = agent, agent.rules, 0
        self.stones: dict[int, bool] = {}  # whether the stone on each cell is its own
        if not agent.spec.is_external:
            self._move({0: False})  # so that compiling is never on a game's clock
            self.stones = {}

    def answer(self, name: str, argument: str, stones: list[str]) -> str | None:
        size = board_size(self.game)
        match name:
            case "START" | "RECTSTART" | "RESTART":
                if name != "RESTART" and argument.replace(" ", "") not in (f"{size}", f"{size},{size}"):
                    raise _Failure(f"unsupported size: {self.agent.name} plays on {size}x{size}")
                self.stones = {}
                return "OK"
            case "BEGIN":
                return self._move(self.stones)
            case "TURN":
                return self._move(self._with(self.stones, argument, own=False))
            case "BOARD":
                board: dict[int, bool] = {}
                for point, _, owner in (line.rpartition(",") for line in stones):
                    if owner.strip() not in ("1", "2"):
                        raise _Failure("a stone is X,Y,1 or X,Y,2; continuous games are not supported")
                    board = self._with(board, point, own=owner.strip() == "1")
                return self._move(board)
            case "TAKEBACK":
                if self.stones.pop(self._cell(argument), None) is None:
                    raise _Failure(f"there is no stone on {argument}")
                return "OK"
            case "INFO":  # it has no answer, so a rule that cannot be kept fails at the next move
                if found := re.fullmatch(r"RULE ([0-9]{1,9})", argument):
                    self.rule = int(found[1])
                return None
            case "ABOUT":
                return f'name="zero", version="{zero.__version__} {self.agent.name}"'
        return f"UNKNOWN {name[:40]}"

    def _move(self, stones: dict[int, bool]) -> str:
        if self.rule & _OTHER_RULES:
            raise _Failure(f"unsupported rule {self.rule}: five or more in a row win here")
        seat = int(2 * sum(stones.values()) < len(stones))  # with fewer stones, it is the second player
        node = GameNode.start(self.game)
        for cell in _in_turn(stones, own_first=seat == 0):
            node = node.after(cell, _changed(node.state, seat=np.int32(seat if stones[cell] else 1 - seat)))
            if node.state.done:
                raise _Failure("the game is over")
        empty, legal = ~np.isin(np.arange(self.game.num_moves), list(stones)), node.state.legal
        state = _changed(node.state, seat=np.int32(seat), legal=legal if seat == 0 else empty)
        move = int(self.agent.choose(replace(node, state=state)).move)
        self.stones = stones | {move: True}
        return point_of(self.game, move)

    def _with(self, stones: dict[int, bool], point: str, own: bool) -> dict[int, bool]:
        if (cell := self._cell(point)) in stones:
            raise _Failure(f"{point} is taken")
        return stones | {cell: own}

    def _cell(self, point: str) -> int:
        if (cell := move_at(self.game, point)) is None:
            raise _Failure(f"{point[:40]} is no point of this board")
        return cell


def _in_turn(stones: dict[int, bool], own_first: bool) -> list[int]:
    """BOARD may list its stones in any order, but a bot reads the colours from the order of the moves."""
    sides = ([cell for cell, own in stones.items() if own == side] for side in (own_first, not own_first))
    return [cell for pair in itertools.zip_longest(*sides) for cell in pair if cell is not None]


def _changed(state: State, **fields: Any) -> State:
    """A node's state holds NumPy arrays, where the annotations say JAX's."""
    return state._replace(**fields)
