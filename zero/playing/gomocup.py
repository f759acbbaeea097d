"""`zero gomocup`: the brain's side of the Gomocup protocol. Its points are `X,Y` from 0, with Y from the top."""

import itertools
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from zero.errors import UsageError
from zero.games.catalog import canonical_name
from zero.games.game import State
from zero.games.game_node import GameNode
from zero.games.standards import GOMOCUP_BLOCKABLE, GOMOCUP_EXACT, GOMOCUP_RENJU, board_size, is_five_in_a_row
from zero.players.engines.gomocup import move_at, point_of
from zero.players.spec import EngineSpec
from zero.playing.clock import GameClock, with_margin
from zero.playing.competitor import Competitor
from zero.version import VERSION

_UNLIMITED = 2**31 - 1  # as `INFO time_left`
_PLANNED_MOVES = 10  # own moves to share the time among, at any stage, since most games are decided soon


class _Failure(Exception):
    """A command has failed. The message is sent to the manager."""


def answers(competitor: Competitor, lines: Iterable[str]) -> Iterator[str]:
    """The answer to each command that has one, until END."""
    brain, commands = _Brain(competitor), filter(None, (line.strip().upper() for line in lines))
    for line in itertools.takewhile(lambda line: line != "END", commands):
        name, _, argument = " ".join(line.split()).partition(" ")
        stones = list(itertools.takewhile(lambda line: line != "DONE", commands)) if name.endswith("BOARD") else []
        try:
            if answer := brain.answer(name, argument, stones):
                yield f"{answer}\n"
        except _Failure as failure:
            yield f"ERROR {failure}\n"


class _Brain:
    """The engine's state is a set of stones, not a game: a manager may set up any board, and knows no Pro opening."""

    def __init__(self, competitor: Competitor) -> None:
        agent = competitor.agent
        if not is_five_in_a_row(agent.rules):
            raise UsageError(f"The Gomocup protocol is for five in a row, and {agent.name} plays {agent.rules.name}.")
        if agent.rules.on_host:
            raise UsageError(
                f"A manager may set up any board, which needs rules in JAX. Those of {agent.rules.name} are not."
            )
        if isinstance(agent.spec, EngineSpec):
            raise UsageError(f"{agent.name} is an engine already. Give its own command to the manager.")
        self.competitor, self.agent, self.game, self.rule = competitor, agent, agent.rules, agent.rules.gomocup_rule
        self.turn_seconds: float | None = None
        self.clock: GameClock | None = None  # of the whole game
        self.stones: dict[int, bool] = {}  # by cell, whether the stone is the brain's
        self._line: list[tuple[tuple[int, int], GameNode]] = []  # the last board's stones, with the node after each
        self._start = GameNode.start(self.game)
        if not agent.spec.is_external:
            competitor.warm_up(self._node({0: False}))

    def answer(self, name: str, argument: str, stones: list[str]) -> str | None:
        size = board_size(self.game)
        match name:
            case "START" | "RECTSTART" | "RESTART":
                if name != "RESTART" and argument.replace(" ", "") not in (f"{size}", f"{size},{size}"):
                    advice = _game_for(argument.partition(",")[0], self.rule)
                    raise _Failure(f"unsupported size: {self.agent.name} plays on {size}x{size}{advice}")
                if self.stones:
                    self.competitor.next_game()
                if self.clock:
                    self.clock.reset()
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
            case "INFO":  # INFO has no answer, so an unsupported rule fails at the next move
                if found := re.fullmatch(r"(\w+) (-?[0-9]{1,18})", argument):
                    self._inform(found[1], int(found[2]))
                return None
            case "ABOUT":
                return f'name="zero", version="{VERSION} {self.agent.name}"'
        return f"UNKNOWN {name[:40]}"

    def _inform(self, key: str, number: int) -> None:
        """Times are in milliseconds. For a turn, 0 is as fast as possible, and for the match it is no limit."""
        match key:
            case "RULE":
                self.rule = number & (GOMOCUP_EXACT | GOMOCUP_RENJU | GOMOCUP_BLOCKABLE)
            case "TIMEOUT_TURN":
                self.turn_seconds = number / 1000
            case "TIMEOUT_MATCH":
                self.clock = GameClock(number / 1000) if 0 < number < _UNLIMITED else None
            case "TIME_LEFT" if number < _UNLIMITED:
                self.clock = self.clock or GameClock(number / 1000)
                self.clock.correct(number / 1000, 0)

    def _move(self, stones: dict[int, bool]) -> str:
        if self.rule != self.game.gomocup_rule:
            advice = _game_for(str(board_size(self.game)), self.rule)
            raise _Failure(f"unsupported rule {self.rule}: {self.agent.name} has rule {self.game.gomocup_rule}{advice}")
        started, node = time.monotonic(), self._node(stones)
        most_moves = (self.game.num_moves - len(stones) + 1) // 2
        limits = [] if self.turn_seconds is None else [with_margin(self.turn_seconds)]
        limits += [self.clock.allot(min(most_moves, _PLANNED_MOVES), most_moves)] if self.clock else []
        seconds = min(limits) - (time.monotonic() - started) if limits else None
        move = int(self.competitor.choose(node, seconds).move)
        self.stones = stones | {move: True}
        if self.clock:
            self.clock.spend(time.monotonic() - started)
        return point_of(self.game, move)

    def _node(self, stones: dict[int, bool]) -> GameNode:
        """The position with the brain to move. Only the stones that differ from the last board's are replayed.

        Stones come in any order, so a five on the way ends nothing: a later stone may block it, or make it six.
        """
        seat = int(2 * sum(stones.values()) < len(stones))  # with fewer stones, it is the second player
        node = self._start
        for ply, cell in enumerate(_in_turn(stones, own_first=seat == 0)):
            stone = (cell, seat if stones[cell] else 1 - seat)
            if ply == len(self._line) or self._line[ply][0] != stone:
                before = _changed(node.state, seat=np.int32(stone[1]), done=np.False_)
                self._line[ply:] = [(stone, node.after(cell, before))]
            node = self._line[ply][1]
        if node.state.done:
            raise _Failure("the game is over")
        empty, legal = ~np.isin(np.arange(self.game.num_moves), list(stones)), node.state.legal
        return replace(node, state=_changed(node.state, seat=np.int32(seat), legal=legal if seat == 0 else empty))

    def _with(self, stones: dict[int, bool], point: str, own: bool) -> dict[int, bool]:
        if (cell := self._cell(point)) in stones:
            raise _Failure(f"{point} is taken")
        return stones | {cell: own}

    def _cell(self, point: str) -> int:
        if (cell := move_at(self.game, point)) is None:
            raise _Failure(f"{point[:40]} is no point of this board")
        return cell


def _game_for(size: str, rule: int) -> str:
    """Advice on the game that has this size and rule, if there is one."""
    options = f"size={size},exact={bool(rule & GOMOCUP_EXACT)},blockable={bool(rule & GOMOCUP_BLOCKABLE)}"
    try:
        return f"; use an agent of {canonical_name(f'gomoku,{options}')}" * (not rule & GOMOCUP_RENJU)
    except UsageError:
        return ""


def _in_turn(stones: dict[int, bool], own_first: bool) -> list[int]:
    """BOARD may list its stones in any order, but a bot reads the colours from the order of the moves."""
    sides = ([cell for cell, own in stones.items() if own == side] for side in (own_first, not own_first))
    return [cell for pair in itertools.zip_longest(*sides) for cell in pair if cell is not None]


def _changed(state: State, **fields: Any) -> State:
    """A node's state holds NumPy arrays, where the annotations say JAX's."""
    return state._replace(**fields)
