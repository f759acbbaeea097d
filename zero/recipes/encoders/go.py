"""Go's input planes and tactics: liberties, ataris and eyes, worked out for the network."""

from typing import final

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.bitsets import count, pack, stack_masks
from zero.games.builtin.go import EMPTY, Board
from zero.games.game import State
from zero.games.grid import SIDES
from zero.recipes.encoders import Encoder, Tactics

_DIAGONALS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


@final
class GoEncoder(Encoder):
    kind = state_layout = "go"

    def observe(self, state: State) -> Array:
        go, size = self.game, self.game.size
        board = go.board_of(state)
        empty, in_atari = board.stones == EMPTY, board.liberties == 1
        own, theirs = sides = _sides(board, state.seat)
        # For each side, the empty points that may become its eyes.
        eye_space = [empty & ~_next_to(size, other) & _is_no_false_eye(size, other) for other in (theirs, own)]
        enclosed = ~_next_to(size, empty)

        stones = jnp.where(state.seat == 0, board.history[..., 0], board.history[::-1, :, 0])  # [2, words]
        sets = pack(jnp.stack([*eye_space, enclosed, in_atari, empty]))
        capturable = stones[::-1] & sets[3:4]  # for each side, the other's stones in atari

        def reached(by_side: Array) -> Array:
            """For each stone, how many points of its side's set its chain holds or touches."""
            wanted = jnp.where(own[None], by_side[0, :, None], by_side[1, :, None])
            return jnp.where(empty, 0, count(board.reach & wanted))

        chain, space, eyes = reached(stones), reached(sets[:2]), reached(sets[:2] & sets[2:3])
        after = [
            self._liberties_after(board, side, sets[4] | each) for side, each in zip(sides, capturable, strict=True)
        ]
        flags = (state.seat == 0, board.last_move == go.points, state.ply >= go.max_plies - size * 2)
        planes = [
            *sides,
            *(side & (board.liberties == n) for side in sides for n in (1, 2)),
            *(board.liberties == n for n in (3, 4)),
            *(empty & _next_to(size, side & in_atari) for side in sides),
            *(empty & (each.clip(min=1) == n) for each in after for n in (1, 2, 3)),
            *(chain > 1, chain > 4, eyes > 0, eyes > 1, space > 0, space > 2, space > 5),
            reached(capturable) > 0,
            jnp.asarray(_on_edge(size)),
            state.legal[:-1],
            jnp.arange(go.points) == board.last_move,
            *(jnp.full(go.points, flag) for flag in flags),
        ]
        return stack_masks(planes).reshape(size, size, -1)

    @property
    def planes(self) -> list[str]:
        sides = ("the mover", "the other side")
        eye_space = (
            "empty points that touch no enemy stone and have enemy stones on at most one of their diagonal points "
            "(none, on the edge)"
        )
        points = [
            *(f"stones of {side}" for side in sides),
            *(f"stones of {side} whose chain has {n}" for side in sides for n in ("1 liberty", "2 liberties")),
            *(f"stones whose chain has {n} liberties" for n in (3, 4)),
            *(f"empty points next to a chain of {side} that has 1 liberty" for side in sides),
            *(
                f"empty points where a stone of {side} would make a chain with {n}, counting as liberties the enemy "
                "stones beside it whose chain has 1 liberty now"
                for side in sides
                for n in ("at most 1 liberty", "2 liberties", "3 liberties")
            ),
            *(f"stones whose chain has at least {n} stones" for n in (2, 5)),
            *(f"stones whose chain touches {n} or more {eye_space}, and have no empty neighbour" for n in (1, 2)),
            *(f"stones whose chain touches {n} or more {eye_space}" for n in (1, 3, 6)),
            "stones whose chain touches an enemy chain with 1 liberty",
            "the edge",
            "legal moves",
            "the last move",
        ]
        late = self.game.max_plies - self.game.size * 2
        flags = ("the mover is Black", "the last move was a pass", f"{late} moves are played")
        return [*(f"1 on {each}" for each in points), *(f"all 1 if {each}" for each in flags)]

    def _liberties_after(self, board: Board, own: Array, free: Array) -> Array:
        """[points]: the liberties that a stone of `own` would have there, where the set `free` counts as empty."""
        beside = jax.vmap(lambda words: _next_to(self.game.size, words))(jnp.where(own[None], board.reach, 0))
        return count((beside | self.game.lone_reach) & free[:, None]) - 1


@final
class GoTactics(Tactics):
    kind = state_layout = "go"

    def candidates(self, state: State) -> Array:
        """Never fill a safe eye, and pass early only after the opponent has."""
        go, board = self.game, self.game.board_of(state)
        own, theirs = _sides(board, state.seat)
        eyes = ~_next_to(go.size, ~(own & (board.liberties > 1))) & _is_no_false_eye(go.size, theirs)
        points = state.legal[:-1] & ~eyes
        may_pass = (board.last_move == go.points) | (state.ply >= go.points * 3 // 4) | ~points.any()
        return jnp.append(points, may_pass & ~state.done)

    def adjust_values(self, state: State, values: Array, owners: Array | None) -> Array:
        """For a komi that a GTP controller has set. The network expects the game's own. The further the two differ,
        the more the value follows the lead in predicted ownership, measured against how uncertain that lead is."""
        trained_komi, komi = self.game.komi, self.game.board_of(state).komi
        if komi is None or owners is None:
            return values
        held, side = jnp.tanh(owners / 2), jnp.where(state.seat == 0, 1.0, -1.0)
        spread = 0.5 + 1.5 * jnp.sqrt((1 - held**2).sum())  # in points
        usual, now = (jnp.tanh((held.sum() - side * each) / spread) for each in (trained_komi, komi))
        trust = 1 - jnp.tanh(jnp.abs(komi - trained_komi) / spread)
        value = jnp.clip(now + trust * (values[0] - usual), -1, 1)
        return jnp.stack([value, -value])


def _sides(board: Board, seat: Array) -> tuple[Array, Array]:
    """The mover's stones, and the opponent's."""
    return board.stones == seat.astype(jnp.int8), board.stones == 1 - seat.astype(jnp.int8)


def _is_no_false_eye(size: int, enemy: Array) -> Array:
    """[points] bool: the enemy holds too few of the point's diagonals to make an eye there false."""
    diagonals = (each.astype(jnp.int32) for each in _shifted(size, enemy, _DIAGONALS))
    return sum(diagonals, jnp.asarray(_on_edge(size), jnp.int32)) < 2


def _next_to(size: int, points: Array) -> Array:
    east, west, north, south = _shifted(size, points, SIDES)
    return east | west | north | south


def _shifted(size: int, points: Array, steps: tuple[tuple[int, int], ...]) -> list[Array]:
    padded = jnp.pad(points.reshape(size, size), 1)
    return [padded[1 + up : 1 + up + size, 1 + right : 1 + right + size].ravel() for up, right in steps]


def _on_edge(size: int) -> np.ndarray:
    return np.isin(np.indices((size, size)), (0, size - 1)).any(axis=0).ravel()
