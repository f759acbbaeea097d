"""The board that a controller sets up. Unlike in a game of zero's, either side may move at any time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.playing.game_record import Stone
from zero.playing.go_turns import with_turn
from zero.playing.gtp.arguments import Failure


class GtpBoard:
    def __init__(self, game: Game, komi: float, stones: Sequence[Stone] = ()) -> None:
        self.komi, self._go = komi, game
        self._node = self._start = GameNode.start(game)  # `undo` goes back no further than `_start`
        set_up = [stone.seat for stone in stones if not stone.is_played]
        self._handicap = len(set_up) if len(set_up) > 1 and not any(set_up) else 0
        for stone in stones:
            self.play(self.to_move if stone.seat is None else stone.seat, stone.move)
            if not stone.is_played:
                self._start = self._node

    @property
    def to_move(self) -> int:
        return int(self._node.state.seat)

    @property
    def is_empty(self) -> bool:
        return bool((self.stones < 0).all())

    @property
    def stones(self) -> np.ndarray:
        stones = self._go.picture(self._node.state)
        assert stones is not None
        return stones

    @property
    def whites_bonus(self) -> float:
        """The komi, and as in Chinese rules a point for each handicap stone."""
        return self.komi + self._handicap

    def node(self, seat: int | None = None) -> GameNode:
        """The current position with the komi applied, and with `seat` to move if one is given."""
        go: Any = self._go
        komi = self.whites_bonus
        node = replace(self._node, state=go.with_komi(self._node.state, np.float32(komi)), komi=komi)
        return with_turn(node, self.to_move if seat is None else seat)

    def play(self, seat: int, move: int | None) -> None:
        state = self.node(seat).state
        if move is None or not state.legal[move]:
            raise Failure("illegal move")
        self._node = self._node.after(move, state)

    def give_turn(self, seat: int) -> None:
        is_start = self._node is self._start
        self._node = replace(self._node, state=self.node(seat).state)
        self._start = self._node if is_start else self._start

    def undo(self) -> None:
        if self._node is self._start or self._node.before is None:
            raise Failure("cannot undo")
        self._node = self._node.before


def most_fixed(size: int) -> int:
    return 0 if size < 7 else 4 if size == 7 or size % 2 == 0 else 9


def fixed_points(size: int, stones: int) -> list[int]:
    """The specification's handicap points: corners, then sides in pairs. An odd stone beyond four is in the centre."""
    near, middle = 3 if size >= 12 else 2, size // 2
    far = size - 1 - near
    corners = [(near, near), (far, far), (far, near), (near, far)]  # row and column
    sides = [(middle, near), (middle, far), (near, middle), (far, middle)]
    has_centre = stones > 4 and stones % 2
    cells = [*corners, *sides][: stones - has_centre] + [(middle, middle)] * has_centre
    return [row * size + column for row, column in cells]
