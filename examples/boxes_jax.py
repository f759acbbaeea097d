"""Dots and boxes in JAX: the twin of boxes.py.

zero train examples/boxes_jax.py:Boxes
"""

from dataclasses import dataclass
from functools import cached_property

import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.display import pick
from zero.games.game import Game, State


@dataclass(frozen=True)
class Boxes(Game):
    size: int = 3
    seats: int = 2

    rules_note = "Draw a line, by its name. Whoever closes a box scores it, and draws again. The most boxes win."

    @cached_property
    def move_names(self) -> tuple[str, ...]:
        across = [f"h{row}{column}" for row in range(self.size + 1) for column in range(self.size)]
        down = [f"v{row}{column}" for row in range(self.size) for column in range(self.size + 1)]
        return (*across, *down)

    @property
    def max_plies(self) -> int:
        return len(self.move_names)

    def init(self, key: Array) -> State:
        drawn, scores = jnp.zeros(self.max_plies, bool), jnp.zeros(self.seats, int)
        return State(seat=0, legal=~drawn, rewards=jnp.zeros(self.seats), done=False, ply=0, board=(drawn, scores))

    def play(self, state: State, move: Array, key: Array) -> State:
        before, scores = state.board
        drawn = before.at[move].set(True)
        closed = (self.walls(drawn) == 4).sum() - (self.walls(before) == 4).sum()
        scores = scores.at[state.seat].add(closed)
        places = jnp.sign(scores[:, None] - scores[None]).sum(axis=1) / (self.seats - 1)
        return state._replace(
            seat=jnp.where(closed > 0, state.seat, (state.seat + 1) % self.seats),
            legal=~drawn,
            rewards=jnp.where(drawn.all(), places, 0),
            done=drawn.all(),
            board=(drawn, scores),
        )

    def observe(self, state: State) -> Array:
        drawn, scores = state.board
        walls = self.walls(drawn)
        return jnp.concatenate([drawn, walls == 2, walls == 3, jnp.roll(scores, -state.seat) / 4])

    def describe(self, state: State, seat: int) -> str:
        """With `pick` in place of an `if` for each line, an exported page can show this too."""

        def line(name: str, drawn: str) -> str:
            return pick((name, drawn), state.board[0][self.move_names.index(name)])

        rows, dots = [], range(self.size + 1)
        for r in dots:
            rows.append(" + " + "".join(f"{line(f'h{r}{c}', '---')} + " for c in dots[:-1]))
            if r < self.size:
                rows.append("   ".join(line(f"v{r}{c}", " | ") for c in dots))
        return "\n".join([*rows, f"Boxes: {self.summary(state)}. You are seat {seat}."])

    def summary(self, state: State) -> str:
        return ", ".join(f"seat {seat} has {score}" for seat, score in enumerate(state.board[1]))

    def walls(self, drawn: Array) -> Array:
        """How many sides each box has."""
        sides = [
            [self.move_names.index(name) for name in (f"h{r}{c}", f"h{r + 1}{c}", f"v{r}{c}", f"v{r}{c + 1}")]
            for r in range(self.size)
            for c in range(self.size)
        ]
        return drawn[np.array(sides)].sum(axis=1)
